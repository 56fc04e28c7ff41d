import pytest
import torch

from geo_perception.omni import OmniOptions
from geo_perception.omni.model import student_network
from geo_perception.runtime import Network, open_runner
from geo_perception.runtime.engine import EngineError, build_engine, cached_engine, tensorrt_installed
from geo_perception.runtime.tensorrt_runner import verify

pytestmark = pytest.mark.skipif(not tensorrt_installed(), reason="TensorRT is not installed")


def tiny(fingerprint, gain):
    class Scale(torch.nn.Module):
        def forward(self, x):
            return gain * x

    return Network("tiny", fingerprint, Scale, {"x": torch.ones(4).numpy()}, torch.allclose)


def test_an_engine_is_built_once_for_each_graph_and_gpu(tmp_path, monkeypatch):
    monkeypatch.setenv("GEO_PERCEPTION_CACHE", str(tmp_path))
    built = []
    first = cached_engine(tiny("a", 2), "one GPU", built.append)
    assert cached_engine(tiny("a", 2), "one GPU", built.append) == first
    assert built == [first]
    cached_engine(tiny("a", 2), "another GPU", built.append)
    cached_engine(tiny("b", 3), "one GPU", built.append)
    assert len(built) == 3


def test_an_engine_that_fails_its_check_is_not_kept(tmp_path, monkeypatch):
    def refuse(engine):
        raise EngineError("wrong")

    monkeypatch.setenv("GEO_PERCEPTION_CACHE", str(tmp_path))
    with pytest.raises(EngineError, match="wrong"):
        cached_engine(tiny("a", 2), "a GPU", refuse)
    assert not list(tmp_path.glob("*.engine*"))


def test_the_check_passes_a_right_answer_and_refuses_one_that_is_five_per_cent_off():
    network = student_network(4, OmniOptions("fast"))
    output = open_runner(network, "openvino")(*network.example.values())
    verify(network, output)
    with pytest.raises(EngineError, match="disagrees"):
        verify(network, 1.05 * output)


def test_a_graph_that_tensorrt_cannot_read_is_named():
    with pytest.raises(EngineError, match="can't read the graph"):
        build_engine(b"not a graph")
