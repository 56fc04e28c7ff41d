"""Dataclass fields that carry their own description and limits, for CLI flags and ROS parameters."""

from dataclasses import field, fields
from typing import Any, TypeVar

from geo_perception.errors import InputError

T = TypeVar("T")


def setting(
    default: T, description: str, *, limits: tuple[float, float] | None = None, choices: tuple[str, ...] = ()
) -> T:
    return field(default=default, metadata={"description": description, "limits": limits, "choices": choices})


def check_settings(options: Any) -> None:
    """Refuse a dataclass whose `setting` fields lie outside their limits or choices."""
    for item in fields(options):
        value, limits, choices = getattr(options, item.name), item.metadata["limits"], item.metadata["choices"]
        if choices and value not in choices:
            raise InputError(f"{item.name} is {value!r}; choose one of {', '.join(choices)}")
        if limits and not limits[0] <= value <= limits[1]:
            raise InputError(f"{item.name} is {value}; it must be from {limits[0]} to {limits[1]}")
