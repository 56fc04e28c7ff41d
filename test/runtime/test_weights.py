import numpy as np
import pytest
from safetensors.numpy import save_file

from geo_perception.errors import InputError
from geo_perception.omni.network import PACKAGED_WEIGHTS
from geo_perception.omni.network.storage import load_network, save_network
from geo_perception.runtime.weights import load_weights

VERSION_1 = {"format_version": "1", "model": "omni_student", "config": '{"iterations": 3}'}


def test_the_student_survives_saving(tmp_path):
    save_network(tmp_path / "copy.safetensors", load_network(PACKAGED_WEIGHTS))
    np.testing.assert_equal(
        *(load_weights(p, "omni_student") for p in (tmp_path / "copy.safetensors", PACKAGED_WEIGHTS))
    )
    assert PACKAGED_WEIGHTS.stat().st_size < 10e6


@pytest.mark.parametrize(
    ("metadata", "value", "message"),
    [
        ({"model": "other"}, 0, "holds other"),
        ({"format_version": "2"}, 0, "format version 2"),
        ({"config": "["}, 0, "cannot read"),
        ({"config": '{"iterations": 1000}'}, 0, "1000 iterations"),
        ({}, np.nan, "not finite"),
        ({}, 0, "does not fit"),
    ],
)
def test_other_weights_are_refused_with_the_cause(tmp_path, metadata, value, message):
    save_file({"x": np.full(2, value, np.float32)}, tmp_path / "w.safetensors", VERSION_1 | metadata)
    with pytest.raises(InputError, match=message):
        load_network(tmp_path / "w.safetensors")


def test_a_file_cut_short_is_refused(tmp_path):
    (tmp_path / "w.safetensors").write_bytes(PACKAGED_WEIGHTS.read_bytes()[:-100])
    with pytest.raises(InputError, match="cannot read"):
        load_network(tmp_path / "w.safetensors")
