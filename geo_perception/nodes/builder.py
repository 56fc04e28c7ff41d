"""The message builder for rclpy's classes."""

import array
from functools import cache
from importlib import import_module
from typing import Any

from geo_perception.arrays import Array
from geo_perception.io.messages import MessageBuilder


@cache
def _type_named(name: str) -> Any:
    package, _, kind = name.split("/")
    return getattr(import_module(f"{package}.msg"), kind)


def _pack(values: Array) -> Any:
    """rclpy takes an `array.array` as it is, and any other sequence one element at a time."""
    packed = array.array(values.dtype.char)
    packed.frombytes(values.view("B").data)
    return packed


BUILD = MessageBuilder(_type_named, _pack)
