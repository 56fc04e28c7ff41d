import json

import numpy as np
import pytest
from scipy.io import savemat

from geo_perception.errors import InputError
from geo_perception.geometry import pose_from_rpy
from geo_perception.io.regions import read_crop, read_dtu_mask, read_dtu_plane
from geo_perception.io.similarity import read_similarity


def test_a_point_takes_the_nearest_voxel_of_a_dtu_mask(tmp_path):
    observed = np.zeros((3, 4, 5), bool)
    observed[2, 1, 0] = True
    savemat(tmp_path / "mask.mat", {"ObsMask": observed, "BB": [[-10, 0, 10], [-6, 6, 18]], "Res": 2})
    points = np.array([[-6.9, 2.9, 9.1], [-7.1, 2, 10], [-6, 2, 8.9], [-12, 2, 10], [1e30, 0, 0]])
    assert read_dtu_mask(tmp_path / "mask.mat").contains(points).tolist() == [True, False, False, False, False]
    with pytest.raises(InputError, match="no variable P"):
        read_dtu_plane(tmp_path / "mask.mat")


@pytest.mark.parametrize("content", [b"", b"not a MATLAB file" * 20])
def test_another_file_is_not_taken_for_a_mask(tmp_path, content):
    (tmp_path / "mask.mat").write_bytes(content)
    with pytest.raises(InputError, match="MATLAB"):
        read_dtu_mask(tmp_path / "mask.mat")


def test_a_crop_volume_is_its_polygon_along_its_axis(tmp_path):
    volume = {
        "orthogonal_axis": "Y",
        "axis_min": 1,
        "axis_max": 2,
        "bounding_polygon": [[0, 0, 0], [4, 0, 0], [0, 0, 2]],
    }
    (tmp_path / "crop.json").write_text(json.dumps(volume))
    points = np.array([[3, 1.5, 0.2], [0.2, 1.5, 3], [1, 2.5, 1]])
    assert read_crop(tmp_path / "crop.json").contains(points).tolist() == [True, False, False]


def test_a_similarity_is_read_and_a_transposed_one_refused(tmp_path):
    matrix = pose_from_rpy((1, 2, 3), (0.1, 0.2, 0.3)) @ np.diag([50, 50, 50, 1])
    np.savetxt(tmp_path / "a.txt", matrix, header="truth from result")
    assert np.allclose(read_similarity(tmp_path / "a.txt"), matrix)
    np.savetxt(tmp_path / "a.txt", matrix.T)
    with pytest.raises(InputError, match="transposed"):
        read_similarity(tmp_path / "a.txt")
