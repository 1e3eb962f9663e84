"""`typing.NamedTuple`, less the code that it compiles for each class.

A commit's hook defines some seventy of them, which would take a tenth of its time.
"""

from typing import TYPE_CHECKING

__all__ = ["NamedTuple"]

if TYPE_CHECKING:
    from typing import NamedTuple
else:
    from collections import _tuplegetter  # what a named tuple's fields are

    def _made(kind, values, named):
        values, positions = [*values], kind._positions
        try:
            for name in named:
                values[positions[name]] = named[name]
        except KeyError as error:
            raise TypeError(f"{kind.__name__} has no field {error}") from None
        return tuple.__new__(kind, values)

    class NamedTuple(tuple):
        def __init_subclass__(cls):
            cls._fields = cls.__match_args__ = fields = tuple(cls.__annotations__)
            cls._positions = {name: position for position, name in enumerate(fields)}
            cls._field_defaults = {name: vars(cls)[name] for name in fields if name in vars(cls)}
            cls._defaults = tuple(map(cls._field_defaults.get, fields))
            cls._required = fields[: len(fields) - len(cls._field_defaults)]
            for position, name in enumerate(fields):
                setattr(cls, name, _tuplegetter(position, None))

        def __new__(cls, /, *values, **named):
            given = len(values)
            if not named and len(cls._required) <= given <= len(cls._fields):
                return tuple.__new__(cls, values + cls._defaults[given:])
            if given > len(cls._fields) or not named.keys().isdisjoint(cls._fields[:given]):
                raise TypeError(f"{cls.__name__} is given too many values")
            for name in cls._required[given:]:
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
