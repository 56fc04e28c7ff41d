"""Choosing a back end. Each is imported only when it is chosen."""

import ctypes
import logging
from pkgutil import resolve_name

from geo_perception.runtime.engine import EngineError, tensorrt_installed
from geo_perception.runtime.network import Network, Runner

logger = logging.getLogger(__name__)

_RUNNERS = {
    "openvino": "cpu:OpenVinoRunner",
    "onnxruntime": "cpu:OnnxRuntimeRunner",
    "torch": "torch_runner:TorchRunner",
    "tensorrt": "tensorrt_runner:TensorRtRunner",
}
BACKENDS = ("auto", *_RUNNERS)


def has_gpu() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")  # without the driver, don't spend seconds importing torch to ask
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def open_runner(network: Network, backend: str = "auto", threads: int = 0) -> Runner:
    """A runner that has run once, so that its first real input is as fast as any other."""
    if backend == "auto":
        return _fastest(network, threads)
    runner: Runner = resolve_name(f"{__package__}.{_RUNNERS[backend]}")(network, threads)
    runner(*network.example.values())
    logger.info("Running %s with %s on the %s, in %s", network.name, runner.name, runner.device, runner.precision)
    return runner


def _fastest(network: Network, threads: int) -> Runner:
    if not has_gpu():
        return open_runner(network, "openvino", threads)
    if tensorrt_installed():
        try:
            return open_runner(network, "tensorrt", threads)
        except (EngineError, ImportError) as error:
            logger.warning("Not using TensorRT: %s", error)
    return open_runner(network, "torch", threads)
