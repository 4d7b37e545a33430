"""The hook process's `NamedTuple` does what the real one does."""

import subprocess
import sys

USES = """
from __future__ import annotations
import copy, pickle, sys
if sys.argv[1] == "real":
    import typing
else:
    sys.modules.pop("typing", None)
from hookseal.formats.light_typing import NamedTuple

class Point(NamedTuple):
    '''A place.'''
    x: int
    y: int = 2
    @property
    def sum(self):
        return self.x + self.y

print(NamedTuple.__module__)
point = Point(1)
match point:
    case Point(x, y):
        print(x, y, Point.__doc__)
for use in (
    "point", "Point(y=3, x=4)", "Point(3, y=None)", "point.sum", "point == (1, 2)", "hash(point)",
    "point._replace(y=5)", "point._asdict()", "Point._make([5, 6])", "Point._fields",
    "Point._field_defaults", "copy.deepcopy(point)", "pickle.loads(pickle.dumps(point))",
    "Point()", "Point(1, 2, 3)", "Point(1, x=1)", "Point(1, z=1)", "point.z",
    "setattr(point, 'x', 0)", "setattr(point, 'z', 0)",
):
    try:
        print(use, repr(eval(use)))
    except Exception as error:
        print(use, type(error))
try:
    point._replace(z=1)
except (TypeError, ValueError):
    print("refused")
"""


def test_the_light_named_tuple_behaves_like_the_real_one():
    real, light = (
        subprocess.check_output([sys.executable, "-c", USES, kind], text=True).splitlines()
        for kind in ("real", "light")
    )
    assert (real[0], light[0]) == ("typing", "hookseal.formats.light_typing")
    assert light[1:] == real[1:]
