"""The names from `typing` that the hook process uses, without the cost of importing `typing`.

That import and its `NamedTuple` classes would add a fifth to a handler's hook. A type checker gets
the real names, and so does any program that has loaded `typing` already. A module that defines a
`NamedTuple` with this one needs `from __future__ import annotations`.
"""

import sys

__all__ = ["TYPE_CHECKING", "Any", "Literal", "NamedTuple", "NoReturn", "Self", "get_args"]

TYPE_CHECKING = False

if TYPE_CHECKING or "typing" in sys.modules:
    from typing import Any, Literal, NamedTuple, NoReturn, Self, get_args
else:
    from collections import namedtuple
    from types import GenericAlias

    Any = NoReturn = Self = object

    class Literal:
        __class_getitem__ = classmethod(GenericAlias)

    def get_args(literal):
        return literal.__args__

    class _NamedTupleMaker(type):
        """Turns a class statement into a `namedtuple`, with the statement's methods."""

        def __new__(cls, name, bases, body):
            fields = body["__annotations__"]
            defaults = [body[field] for field in fields if field in body]
            made = namedtuple(name, fields, defaults=defaults)
            for key in body.keys() - fields.keys():
                setattr(made, key, body[key])
            return made

    NamedTuple = type.__new__(_NamedTupleMaker, "NamedTuple", (), {})
