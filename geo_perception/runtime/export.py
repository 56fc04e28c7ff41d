"""A network as an ONNX graph."""

import logging
import warnings

from geo_perception.runtime.cache import cached, fingerprint
from geo_perception.runtime.network import Network, Precision

logger = logging.getLogger(__name__)

OPSET = 18  # the exporter's own; TensorRT 10.3 reads it
IR_VERSION = 9  # the exporter writes a newer one than this opset needs, and older runtimes refuse that


def onnx_graph(network: Network, precision: Precision) -> bytes:
    inputs = [(name, array.shape, array.dtype.name) for name, array in network.example.items()]
    key = fingerprint(network.fingerprint, repr((inputs, OPSET, IR_VERSION)))
    return cached(f"{network.name}-{precision}-{key}.onnx", lambda: _export(network, precision))


def _export(network: Network, precision: Precision) -> bytes:
    import torch

    module, example = network.module(precision), tuple(map(torch.from_numpy, network.example.values()))
    logger.info("Exporting %s in %s. This happens once, and takes about half a minute", network.name, precision)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it warns that torchvision is absent
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # about torch's own internals
        names = list(network.example)
        program = torch.onnx.export(
            module, example, input_names=names, output_names=["output"], opset_version=OPSET, dynamo=True, verbose=False
        )
    assert program is not None
    graph = program.model_proto
    graph.ir_version = IR_VERSION
    for item in (graph.graph, *graph.graph.node, *graph.graph.value_info, *graph.graph.input, *graph.graph.output):
        item.ClearField("metadata_props")  # stack traces, with this machine's paths
    return bytes(graph.SerializeToString())
