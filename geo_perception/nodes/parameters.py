"""The fields of an options dataclass as ROS parameters."""

from collections.abc import Sequence
from dataclasses import Field, fields
from typing import Any, TypeVar, get_args, get_origin

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from geo_perception.errors import InputError

T = TypeVar("T")

_KINDS = {bool: "true or false", int: "an integer", float: "a number", str: "a string"}


def declare_options(node: Node, options_class: Any) -> list[str]:
    """Declare each field, and give their names."""
    for item in fields(options_class):
        default = list(item.default) if isinstance(item.default, tuple) else item.default
        try:
            node.declare_parameter(item.name, default, _descriptor(item))
        except ParameterException as error:
            raise InputError(str(error.args[0])) from error
    return [item.name for item in fields(options_class)]


def read_options(node: Node, options_class: type[T]) -> T:
    items = fields(options_class)  # type: ignore[arg-type]
    return options_class(**{i.name: _as_type(i.name, node.get_parameter(i.name).value, i.type) for i in items})


def _descriptor(item: Field[Any]) -> ParameterDescriptor:
    # Dynamic typing lets `min_range_m:=1` through, which ROS would refuse for not being 1.0.
    descriptor = ParameterDescriptor(
        description=item.metadata["description"],
        additional_constraints=", ".join(item.metadata["choices"]),
        dynamic_typing=True,
    )
    if item.metadata["limits"]:
        low, high = item.metadata["limits"]
        if item.type is float:
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
        else:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    return descriptor


def _as_type(name: str, value: Any, kind: Any) -> Any:
    if get_origin(kind) is tuple:
        if isinstance(value, str) or not isinstance(value, Sequence):
            raise InputError(f"{name} is {value!r}; expected a list")
        return tuple(_as_type(f"an item of {name}", item, get_args(kind)[0]) for item in value)
    if type(value) is not kind and (type(value), kind) != (int, float):
        raise InputError(f"{name} is {value!r}; expected {_KINDS[kind]}")
    return kind(value)
