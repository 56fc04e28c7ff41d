import numpy as np
import pytest
from PIL import Image

from geo_perception.errors import InputError
from geo_perception.io.middlebury import read_posed_images

VIEW = "a b.png 100 2 30 0 110 20 0 0 1  0 -1 0 1 0 0 0 0 1  1 2 3"


def read(folder, text):
    Image.new("RGB", (60, 40)).save(folder / "a b.png")
    (folder / "scene_par.txt").write_bytes(text.encode())
    return read_posed_images(folder)


def test_a_point_projects_by_k_r_and_t(tmp_path):
    (view,) = read(tmp_path, f"\ufeff1\r\n\r\n{VIEW}\t\r\n")
    assert view.projection @ (1, 0, 2, 1) == pytest.approx([256, 430, 5])  # K (1, 3, 5)
    assert view.lens.project(np.array([1.0, 3, 5])) == pytest.approx([51.2, 86])
    assert view.read().shape == (40, 60, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VIEW, "number of views on the first line"),
        (f"2\n{VIEW}", "announces 2 views but lists 1"),
        ("1\na.png 1 2 3", "line 2: it has 3 values"),
        ("1\n" + VIEW.replace("110", "110,5"), "110,5"),
        ("1\n" + VIEW.replace("-1", "1"), "R is not rigid"),
        ("1\n" + VIEW.replace("30 0 110", "0 30 110"), "not a camera matrix"),
        ("1\n" + VIEW.replace("a b", "c"), "c.png is missing"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_folder_without_parameters_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds 0 files"):
        read_posed_images(tmp_path)


def test_the_real_scenes_are_read_and_the_temple_is_in_every_view(real_data):
    scenes = {path.parent.name: read_posed_images(path.parent) for path in real_data.glob("surface/*/*_par.txt")}
    assert len(scenes["templeSparseRing"]) == 16
    for view in scenes["templeSparseRing"]:
        x, y, depth = view.projection @ (-0.022, 0.102, 0.025, 1)  # the middle of its published box
        assert np.hypot(x / depth - 320, y / depth - 240) < 100
