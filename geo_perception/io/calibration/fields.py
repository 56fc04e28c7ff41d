"""Typed access to a parsed file, with errors that name the field."""

import math
import re
import reprlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeVar

import numpy as np

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError

T = TypeVar("T")

_MAX_MAGNITUDE = 1e30  # far beyond any calibration, and products of such numbers don't overflow
_MAX_NUMBERS = 64


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put `where` in front of the message of any InputError, and keep it to one line."""
    try:
        yield
    except InputError as error:
        raise InputError(" ".join(f"{where}: {error}".splitlines())) from None


@dataclass(frozen=True)
class Field:
    """A value and its place in the file. Scalars stay text until read, and keys match in any letter case."""

    value: Any
    place: str = ""

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def __getitem__(self, key: str) -> "Field":
        return self.first(key)

    def get(self, *keys: str) -> "Field | None":
        """The first of these keys that is present and not blank."""
        present = self.names()
        for key in keys:
            matches = [key] if key in present else [name for name in present if name.lower() == key.lower()]
            if matches and self.value[matches[0]] not in (None, "", "~", "null"):
                return Field(self.value[matches[0]], self._place_of(matches[0]))
        return None

    def first(self, *keys: str) -> "Field":
        """As `get`, for a field that must be there under one of its spellings."""
        found = self.get(*keys)
        if found is None:
            raise InputError(f"the field {self._place_of(keys[0])} is missing")
        return found

    def names(self) -> list[str]:
        if not isinstance(self.value, dict):
            raise self.unexpected("named fields")
        return list(self.value)

    def allow_only(self, known: Collection[str]) -> None:
        seen = set()
        for name in self.names():
            if name.lower() not in known:
                close = get_close_matches(name.lower(), known, n=1)
                advice = f"did you mean {close[0]}?" if close else f"expected {', '.join(known)}"
                raise InputError(f"the field {self._place_of(name[:60])} is unknown; {advice}")
            if name.lower() in seen:
                raise InputError(f"the field {self._place_of(name)} appears twice")
            seen.add(name.lower())

    def entries(self) -> list["Field"]:
        if not isinstance(self.value, list):
            raise self.unexpected("a list")
        return [Field(entry, f"{self.place}[{index}]") for index, entry in enumerate(self.value)]

    def text(self) -> str:
        if not isinstance(self.value, str) or re.search(r"[\x00-\x1f\ud800-\udfff]", self.value.strip()):
            raise self.unexpected("one line of text")
        return self.value.strip()

    def choice(self, options: Mapping[str, T]) -> T:
        """The option that the text names. Letter case doesn't matter, nor - against _."""
        for name, option in options.items():
            if name.replace("-", "_") == self.text().lower().replace("-", "_"):
                return option
        raise self.unexpected(f"one of {', '.join(options)}")

    def number(self) -> float:
        try:
            number = float(self.text().replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            number = math.nan
        if not abs(number) < _MAX_MAGNITUDE:
            raise self.unexpected("a finite number")
        return number

    def integer(self) -> int:
        if not self.number().is_integer():
            raise self.unexpected("a whole number")
        return int(self.number())

    def numbers(self, *counts: int) -> tuple[float, ...]:
        """A list, a list of rows, or an OpenCV or ROS matrix, flattened. It must have one of the given lengths."""
        is_matrix = isinstance(self.value, dict) and "data" in self
        numbers: list[float] = []
        for entry in (self["data"] if is_matrix else self).entries():
            numbers += [cell.number() for cell in (entry.entries() if isinstance(entry.value, list) else [entry])]
            if len(numbers) > _MAX_NUMBERS:
                raise InputError(f"{self.place} has more than {_MAX_NUMBERS} numbers")
        if counts and len(numbers) not in counts:
            raise InputError(f"{self.place} has {len(numbers)} numbers; expected {' or '.join(map(str, counts))}")
        return tuple(numbers)

    def numbers_at(self, keys: str) -> list[float]:
        """The numbers under these keys, which are separated by spaces."""
        return [self[key].number() for key in keys.split()]

    def size(self) -> tuple[int, int]:
        first, second = self.numbers(2)
        if not (first.is_integer() and second.is_integer()):
            raise self.unexpected("two whole numbers")
        return int(first), int(second)

    def transform(self) -> FloatArray:
        """A 4x4 matrix, whose last row may be left out."""
        return np.reshape((*self.numbers(16, 12), 0, 0, 0, 1)[:16], (4, 4))

    def unexpected(self, expected: str) -> InputError:
        shown = reprlib.repr(self.value) if not isinstance(self.value, list | dict) else "a list or group"
        return InputError(f"{self.place or 'the content'} is {shown}; expected {expected}")

    def _place_of(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place else key
