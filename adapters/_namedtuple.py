"""`typing.NamedTuple` without `typing`, whose import would add a sixth to every hook run."""

from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:

    class _FromAnnotations(type):
        def __new__(cls, name, bases, namespace):
            if not bases:
                return super().__new__(cls, name, bases, namespace)
            fields = type(name, (), namespace).__annotations__
            defaults = [namespace[field] for field in fields if field in namespace]
            made = namedtuple(name, fields, defaults=defaults, module=namespace["__module__"])
            made.__doc__, made.__annotations__ = namespace["__doc__"], fields
            return made

    NamedTuple = _FromAnnotations("NamedTuple", (), {})
