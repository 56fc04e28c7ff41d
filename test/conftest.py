import os
from pathlib import Path

import pytest

from geo_perception.omni import OmniDepth
from geo_perception.scenes import demo_rig, render_rig


@pytest.fixture(scope="session", autouse=True)
def graph_cache(pytestconfig):
    """Exported graphs are shared by all tests and their subprocesses, and stay out of the user's own cache."""
    os.environ.setdefault("GEO_PERCEPTION_CACHE", str(pytestconfig.cache.mkdir("graphs")))


@pytest.fixture(scope="session")
def ring():
    return demo_rig(400)


@pytest.fixture(scope="session")
def room(ring):
    """A rendered frame, with its truth at the fast preset's size."""
    return render_rig(ring, 0, 160)


@pytest.fixture(scope="session")
def fast(ring, graph_cache):
    return OmniDepth(ring, preset="fast")


@pytest.fixture(scope="session")
def real_data():
    """Other people's recordings and calibrations, which are not ours to ship."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def small_dino(tmp_path_factory):
    """Makes the folder of a real DINO architecture, small and untrained, so that no test needs the Hub."""
    import torch
    import transformers

    def make(family="dinov2"):
        torch.manual_seed(0)
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
        folder = tmp_path_factory.mktemp(family)
        transformers.AutoModel.from_config(transformers.AutoConfig.for_model(family, **sizes)).save_pretrained(folder)
        return str(folder)

    return make
