"""Building and caching TensorRT engines."""

import importlib
import logging
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import Any

from geo_perception.errors import InputError
from geo_perception.runtime.cache import cached, fingerprint
from geo_perception.runtime.export import onnx_graph
from geo_perception.runtime.network import Network

logger = logging.getLogger(__name__)

# TensorRT proper (JetPack, PyPI), then TensorRT for RTX, which has the same interface and builds without a GPU.
_MODULES = ("tensorrt", "tensorrt_rtx_bindings")


class EngineError(InputError):
    """TensorRT is missing, or can't build or run the network on this machine."""


def tensorrt_installed() -> bool:
    return any(map(find_spec, _MODULES))


@cache
def tensorrt() -> tuple[Any, Any]:
    """The module and its logger, which must outlive everything made with it."""
    if not tensorrt_installed():
        raise EngineError('TensorRT is not installed; use the one in JetPack, or pip install ".[tensorrt]"')
    trt = importlib.import_module(next(filter(find_spec, _MODULES)))
    return trt, trt.Logger(trt.Logger.ERROR)


def build_engine(graph: bytes) -> bytes:
    """A strongly typed engine: the precisions are the ONNX graph's own."""
    trt, log = tensorrt()
    logger.info("Building an engine with TensorRT %s. This happens once, and can take minutes", trt.__version__)
    builder = trt.Builder(log)
    definition = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(definition, log)
    if not parser.parse(graph):
        raise EngineError(f"TensorRT {trt.__version__} can't read the graph: {parser.get_error(0).desc()}")
    engine = builder.build_serialized_network(definition, builder.create_builder_config())
    if engine is None:
        raise EngineError(f"TensorRT {trt.__version__} could not build the engine; its log is above")
    return bytes(engine)


def cached_engine(network: Network, gpu: str, check: Callable[[bytes], None]) -> bytes:
    """The half-precision engine for this graph, TensorRT and GPU. A new one is kept only if `check` lets it pass."""
    trt, graph = tensorrt()[0], onnx_graph(network, "float16")

    def build() -> bytes:
        engine = build_engine(graph)
        check(engine)
        return engine

    return cached(f"{network.name}-{fingerprint(graph, trt.__name__, trt.__version__, gpu)}.engine", build)
