import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.io.images import write_image
from geo_perception.io.textures import read_textures
from geo_perception.scenes import demo_rig, render_rig, scene_for
from geo_perception.scenes.textures import build_atlas


def test_photos_in_sub_folders_are_read_by_name_and_other_files_are_passed_over(tmp_path):
    for level, name in enumerate(["a.PNG", "b/c.bmp", "é.tiff", ".thumbnails/d.png"]):
        write_image(tmp_path / name, np.full((30, 500), level, np.uint8))
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "._a.png").write_bytes(b"macOS")
    assert [photo.mean() for photo in read_textures(tmp_path)] == [0, 1, 2]


def test_too_many_photos_are_thinned_evenly(tmp_path, caplog):
    for level in range(9):
        write_image(tmp_path / f"{level}.png", np.full((4, 4), level, np.uint8))
    assert [photo.mean() for photo in read_textures(tmp_path, limit=3)] == [0, 3, 6]
    assert "holds 9 images; using 3" in caplog.text


def test_a_photo_shows_in_a_scene(tmp_path):
    write_image(tmp_path / "green.jpg", np.full((40, 60, 3), (0, 255, 0), np.uint8))
    rig, atlas = demo_rig(32), build_atlas(read_textures(tmp_path))
    green = []
    for scene in (scene_for(rig, 0, "clutter"), scene_for(rig, 0, "clutter", atlas)):
        pixels = np.array(render_rig(rig, scene, 8).images, float)
        green.append(np.mean(pixels[..., 1] > 2 * pixels[..., ::2].max(-1) + 5))
    assert green[1] > green[0] + 0.02


def test_a_bad_folder_is_refused_with_the_cause(tmp_path):
    with pytest.raises(InputError, match="there is no folder"):
        read_textures(tmp_path / "absent")
    with pytest.raises(InputError, match="holds no images"):
        read_textures(tmp_path)
    (tmp_path / "a.jpg").write_text("<html>")
    with pytest.raises(InputError, match=r"a\.jpg is not an image"):
        read_textures(tmp_path)
