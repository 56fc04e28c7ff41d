"""The CPU back ends. Neither imports torch once the graph is cached."""

import numpy as np

from geo_perception.arrays import Array
from geo_perception.runtime.export import onnx_graph
from geo_perception.runtime.network import Network, Precision


class OpenVinoRunner:
    """Convolutions run in bfloat16 where the processor has instructions for it."""

    name, device = "openvino", "cpu"

    def __init__(self, network: Network, threads: int = 0) -> None:
        import openvino

        core = openvino.Core()
        native = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self.precision: Precision = "bfloat16" if native else "float32"
        settings = {
            # Keep the graph's own precisions: left to itself, OpenVINO rounds the sampling grids too.
            "INFERENCE_PRECISION_HINT": "dynamic" if native else "f32",
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,  # a robot's other nodes share these cores
        }
        model = core.read_model(onnx_graph(network, self.precision))
        self._request = core.compile_model(model, "CPU", settings).create_infer_request()

    def __call__(self, *inputs: Array) -> Array:
        return np.asarray(self._request.infer(inputs, share_inputs=True)[0])


class OnnxRuntimeRunner:
    """Plain float32: the reference that the other back ends are checked against."""

    name, device = "onnxruntime", "cpu"

    def __init__(self, network: Network, threads: int = 0) -> None:
        import onnxruntime

        self.precision: Precision = "float32"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        graph, self._names = onnx_graph(network, self.precision), list(network.example)
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def __call__(self, *inputs: Array) -> Array:
        return np.asarray(self._session.run(None, dict(zip(self._names, inputs, strict=True)))[0])
