"""The TensorRT back end. torch owns the buffers and the stream."""

from typing import Any

import torch
from torch import Tensor

from geo_perception.arrays import Array
from geo_perception.runtime.cpu import OnnxRuntimeRunner
from geo_perception.runtime.cuda_graph import CudaGraph
from geo_perception.runtime.engine import EngineError, cached_engine, tensorrt
from geo_perception.runtime.network import Network, Precision


class TensorRtRunner:
    name, device = "tensorrt", "cuda"

    def __init__(self, network: Network, threads: int = 0) -> None:
        if not torch.cuda.is_available():
            raise EngineError("the tensorrt back end needs a GPU and a CUDA build of torch, and torch finds no GPU")
        self.precision: Precision = "float16"
        gpu = f"{torch.cuda.get_device_name()} {torch.cuda.get_device_capability()}"
        example = network.example.values()
        self.engine = cached_engine(network, gpu, lambda new: verify(network, _record(network, new)(*example)))
        self._graph = _record(network, self.engine)

    def __call__(self, *inputs: Array | Tensor) -> Array:
        return self._graph(*inputs)


def verify(network: Network, output: Array) -> None:
    """Refuse an engine whose output for the network's example is not the reference's."""
    if not network.agree(output, OnnxRuntimeRunner(network)(*network.example.values())):
        raise EngineError("the new TensorRT engine disagrees with the ONNX reference; use the torch back end")


def _record(network: Network, serialised: bytes) -> CudaGraph:
    return CudaGraph(_Execution(serialised, list(network.example)), network.example.values())


class _Execution:
    def __init__(self, serialised: bytes, names: list[str]) -> None:
        trt, log = tensorrt()
        self._runtime = trt.Runtime(log)  # each of these three must outlive the next
        self._engine = self._runtime.deserialize_cuda_engine(serialised)
        self._context: Any = None if self._engine is None else self._engine.create_execution_context()
        if self._context is None:
            raise EngineError(f"TensorRT {trt.__version__} can't run its engine on this GPU; its log is above")
        self._names = [*names, "output"]
        self._output = torch.empty(tuple(self._engine.get_tensor_shape("output")), device="cuda")

    def __call__(self, *inputs: Tensor) -> Tensor:
        for name, tensor in zip(self._names, (*inputs, self._output), strict=True):
            self._context.set_tensor_address(name, tensor.data_ptr())
        if not self._context.execute_async_v3(torch.cuda.current_stream().cuda_stream):
            raise EngineError("TensorRT could not run the engine; its log is above")
        return self._output
