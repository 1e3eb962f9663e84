"""The names of `typing` that a hook needs, without loading it.

To load it, and to compile the code that its NamedTuple writes for each of some seventy classes,
would take a seventh of a commit. The type checker sees the real ones.
"""

__all__ = ["TYPE_CHECKING", "Any", "BinaryIO", "NamedTuple", "TextIO", "TypeVar"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO, NamedTuple, TextIO, TypeVar
else:
    from collections import _tuplegetter  # what a named tuple's fields are

    Any = BinaryIO = TextIO = object
    _new = tuple.__new__

    def TypeVar(name):
        return object

    def _made(kind, values, named):
        values, positions = [*values], kind._positions
        try:
            for name in named:
                values[positions[name]] = named[name]
        except KeyError as error:
            raise TypeError(f"{kind.__name__} has no field {error}") from None
        return _new(kind, values)

    class NamedTuple(tuple):
        def __init_subclass__(cls):
            cls._fields = cls.__match_args__ = fields = tuple(cls.__annotations__)
            cls._positions = {name: position for position, name in enumerate(fields)}
            cls._field_defaults = {name: vars(cls)[name] for name in fields if name in vars(cls)}
            cls._defaults = tuple(map(cls._field_defaults.get, fields))
            cls._counts = range(len(fields) - len(cls._field_defaults), len(fields) + 1)
            for position, name in enumerate(fields):
                setattr(cls, name, _tuplegetter(position, None))

        def __new__(cls, /, *values, **named):
            given = len(values)
            if not named and given in cls._counts:
                return _new(cls, values + cls._defaults[given:])
            if given > len(cls._fields) or not named.keys().isdisjoint(cls._fields[:given]):
                raise TypeError(f"{cls.__name__} is given too many values")
            for name in cls._fields[given : cls._counts.start]:
                if name not in named:
                    raise TypeError(f"{cls.__name__} lacks {name}")
            return _made(cls, values + cls._defaults[given:], named)

        def _replace(self, /, **named):
            return _made(type(self), self, named)

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            listed = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
            return f"{type(self).__name__}({listed})"
