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
    from operator import itemgetter
    from types import GenericAlias

    Any = NoReturn = Self = object

    class Literal:
        __class_getitem__ = classmethod(GenericAlias)

    def get_args(literal):
        return literal.__args__

    class _Fields(tuple):
        """What a `namedtuple` can do. That one compiles code for each class, a tenth of a hook."""

        __slots__ = ()

        def __new__(cls, /, *values, **named):
            for field in cls._fields[len(values) :]:
                if field not in named and field not in cls._field_defaults:
                    raise TypeError(f"{cls.__name__}() lacks the argument {field!r}")
                values += (named.pop(field) if field in named else cls._field_defaults[field],)
            if named or len(values) > len(cls._fields):
                raise TypeError(f"{cls.__name__}() takes each of {cls._fields} once, and no more")
            return tuple.__new__(cls, values)

        _make = classmethod(tuple.__new__)

        def _replace(self, /, **named):
            changed = self._make(map(named.pop, self._fields, self))
            if named:
                raise ValueError(f"{type(self).__name__} has no fields {list(named)}")
            return changed

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            fields = ", ".join(f"{field}={value!r}" for field, value in self._asdict().items())
            return f"{type(self).__name__}({fields})"

    class _NamedTupleMaker(type):
        """Turns a class statement into a tuple with those fields, and the statement's methods."""

        def __new__(cls, name, bases, body):
            fields = tuple(body["__annotations__"])
            body["_field_defaults"] = {field: body[field] for field in fields if field in body}
            body |= {field: property(itemgetter(index)) for index, field in enumerate(fields)}
            body |= {"_fields": fields, "__match_args__": fields, "__slots__": ()}
            return type(name, (_Fields,), body)

    NamedTuple = type.__new__(_NamedTupleMaker, "NamedTuple", (), {})
