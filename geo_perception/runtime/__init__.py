"""Running a network: OpenVINO or ONNX Runtime on a CPU, torch or TensorRT on a GPU."""

from geo_perception.runtime.backends import BACKENDS, open_runner
from geo_perception.runtime.network import Network, Runner

__all__ = ["BACKENDS", "Network", "Runner", "open_runner"]
