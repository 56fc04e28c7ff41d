"""What the back ends need to know of a network, and what they give back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

from geo_perception.arrays import Array

if TYPE_CHECKING:
    from torch import nn

Precision = Literal["float32", "float16", "bfloat16"]


@dataclass(frozen=True, eq=False)
class Network:
    """A module with fixed input shapes and one float32 output.

    Its weights' precision decides that of its convolutions; it keeps everything else in float32 by itself.
    """

    name: str
    fingerprint: str  # changes whenever the weights or the definition do
    build: Callable[[], "nn.Module"]  # called only when needed, as importing torch takes seconds
    example: Mapping[str, Array]  # one realistic input, by name, in the order of the arguments
    agree: Callable[[Array, Array], bool]  # whether two outputs differ by no more than rounding explains

    def module(self, precision: Precision) -> "nn.Module":
        import torch

        return self.build().to(getattr(torch, precision)).eval()


class Runner(Protocol):
    name: str
    precision: Precision
    device: str  # "cuda" runners also take tensors that are there already

    def __call__(self, *inputs: Any) -> Array:
        """The output, in memory that the caller may keep."""
