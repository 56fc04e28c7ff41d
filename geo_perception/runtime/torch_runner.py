"""The torch back end: half precision in a CUDA graph on a GPU, and plain eager float32 on a CPU."""

import torch
from torch import Tensor

from geo_perception.arrays import Array
from geo_perception.runtime.cuda_graph import CudaGraph
from geo_perception.runtime.memory import channels_last
from geo_perception.runtime.network import Network, Precision


class TorchRunner:
    name = "torch"

    def __init__(self, network: Network, threads: int = 0) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.precision: Precision = "float16" if self.device == "cuda" else "float32"
        if threads:
            torch.set_num_threads(threads)
        self._module = network.module(self.precision).to(self.device).requires_grad_(False)
        channels_last(self._module)
        self._graph = CudaGraph(self._module, network.example.values()) if self.device == "cuda" else None

    def __call__(self, *inputs: Array | Tensor) -> Array:
        if self._graph:
            return self._graph(*inputs)
        output: Tensor = self._module(*map(torch.as_tensor, inputs))
        return output.numpy()
