import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch

from geo_perception.evaluation.range_metrics import relative_error
from geo_perception.omni import OmniDepth, OmniOptions
from geo_perception.omni.model import student_network
from geo_perception.runtime import open_runner
from geo_perception.runtime.engine import EngineError
from geo_perception.runtime.export import onnx_graph

NETWORK = student_network(4, OmniOptions("fast"))
GPU = torch.cuda.is_available()


@pytest.fixture(scope="module")
def reference(ring):
    return OmniDepth(ring, preset="fast", backend="onnxruntime")


@pytest.mark.parametrize(
    "backend", ["openvino", "torch", pytest.param("tensorrt", marks=pytest.mark.skipif(not GPU, reason="no GPU"))]
)
def test_back_ends_agree_with_onnx_runtime(reference, ring, room, backend):
    estimator = OmniDepth(ring, preset="fast", backend=backend)
    assert estimator.backend == backend
    for images in (room.images, [None, *room.images[1:]]):
        got, want = estimator(images), reference(images)
        assert np.nanquantile(relative_error(got.range, want.range), 0.9) < 0.02
        assert np.mean(np.isnan(got.range) != np.isnan(want.range)) < 0.02
        assert np.abs(got.confidence - want.confidence).mean() < 0.02
        assert np.abs(got.panorama.astype(int) - want.panorama).mean() < 1


@pytest.mark.parametrize("precision", ["float32", "float16"])
def test_the_graph_is_valid_and_samples_only_in_4d_float32(precision):
    content = onnx_graph(NETWORK, precision)
    graph = onnx.load_from_string(content)
    onnx.checker.check_model(graph, full_check=True)
    types = {value.name: value.type.tensor_type for value in graph.graph.value_info}
    grids = [types[node.input[1]] for node in graph.graph.node if node.op_type == "GridSample"]
    assert {(grid.elem_type, len(grid.shape.dim)) for grid in grids} == {(onnx.TensorProto.FLOAT, 4)}
    assert b"site-packages" not in content


def test_a_warm_start_on_a_cpu_never_imports_torch():
    open_runner(NETWORK, "openvino")
    script = (
        "import sys; from geo_perception.omni import OmniDepth; from geo_perception.scenes import demo_rig;"
        "OmniDepth(demo_rig(), preset='fast', backend='openvino'); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_openvino_is_told_not_to_report_usage():
    script = "import geo_perception, openvino_telemetry; print(openvino_telemetry.Telemetry.opted_out_by_env())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True, env={}).strip() == "True"


@pytest.mark.skipif(GPU, reason="there is a GPU")
def test_tensorrt_without_a_gpu_says_so():
    with pytest.raises(EngineError, match="finds no GPU"):
        open_runner(NETWORK, "tensorrt")
