"""GPU work with fixed shapes, recorded once and replayed, so that a frame costs one launch."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor

from geo_perception.arrays import Array

WARM_UP_RUNS = 3  # libraries choose kernels and allocate on their first calls, which a recording can't hold


class CudaGraph:
    def __init__(self, step: Callable[..., Tensor], example: Iterable[Array]) -> None:
        """`step` queues its work on torch's current stream and returns the output tensor."""
        self._inputs = [torch.as_tensor(array, device="cuda") for array in example]
        self._step = step  # the recording points into its weights
        self._graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UP_RUNS):
                step(*self._inputs)
        stream.synchronize()
        with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
            self._output = step(*self._inputs)

    def __call__(self, *inputs: Array | Tensor) -> Array:
        for buffer, value in zip(self._inputs, inputs, strict=True):
            buffer.copy_(torch.as_tensor(value), non_blocking=True)
        self._graph.replay()
        return self._output.cpu().numpy()
