from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from geo_perception import geometry
from geo_perception.errors import InputError
from geo_perception.io import load_camera, load_rig, save_rig, with_masks
from geo_perception.io.images import write_image

EXAMPLE = Path(__file__).parents[2] / "config" / "example_rig.yaml"

# Files like this are on users' robots: it must load as it is in every later release.
VERSION_1 = """\
format_version: 1
body_frame: true
cameras:
  - name: front
    width: 400
    height: 300
    lens: {model: kannala_brandt, fx: 100, fy: 101, cx: 200, cy: 150, k: [1e-3, 0, 0, 0]}
    fov_deg: 200
    topic: /front/image_raw
    position_m: [0.2, 0, 1]
    link_rpy_deg: [0, 30, 0]
  - name: left
    width: 400
    height: 300
    lens: {model: double_sphere, fx: 90, fy: 91, cx: 200, cy: 150, xi: -0.2, alpha: 0.6}
    position_m: [0, 0.2, 1]
    optical_quaternion_xyzw: [-1, 0, 0, 1]
"""
LEFT_LENS = VERSION_1[VERSION_1.index("  - name: left\n") + 15 : VERSION_1.index("    position_m: [0, 0.2")]
HALF = np.repeat(np.array([[0, 0, 255, 255]], np.uint8), 3, 0)


@pytest.fixture
def load(tmp_path):
    def load(text=VERSION_1, **options):
        (tmp_path / "rig.yaml").write_bytes(text.encode())
        return load_rig(tmp_path / "rig.yaml", **options)

    return load


def test_version_1_means_what_it_always_has(load):
    rig = load()
    front, left = rig.cameras
    assert front.lens == geometry.KannalaBrandt(100, 101, 200, 150, (0.001, 0, 0, 0))
    assert left.lens == geometry.DoubleSphere(90, 91, 200, 150, -0.2, 0.6)
    assert (front.name, front.width, front.height, front.topic) == ("front", 400, 300, "/front/image_raw")
    assert front.max_angle == pytest.approx(np.radians(100))
    np.testing.assert_allclose(rig.rig_from_camera[:, :3, 2], [[0.75**0.5, 0, -0.5], [0, 1, 0]], atol=1e-12)
    np.testing.assert_allclose(rig.rig_from_camera[:, :3, 0], [[0, -1, 0], [1, 0, 0]], atol=1e-12)
    np.testing.assert_allclose(rig.body_from_rig[:3, 3], [0.1, 0.1, 1])


def test_the_example_faces_outwards():
    rig = load_rig(EXAMPLE)
    np.testing.assert_allclose(rig.rig_from_camera[:, :3, 2], rig.centres / 0.1, atol=1e-12)


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("    ", "\t").replace(": ", ":\t"),
        lambda text: text.replace("kannala_brandt", "Kannala-Brandt").replace("width", "Width").replace("true", "True"),
        lambda text: text.replace("400", "400.0").replace("fx: 100", "fx: '1E2'").replace("-1", "\N{MINUS SIGN}1"),
        lambda text: f"%YAML:1.0\n---\n{text}---\n",
        lambda text: text.replace("name: front", "<<: {width: 1, name: front}"),
    ],
)
def test_the_way_a_file_is_typed_or_saved_changes_nothing(load, retype):
    clean, retyped = load(), load(retype(VERSION_1))
    assert repr(retyped.cameras) == repr(clean.cameras)
    np.testing.assert_array_equal(retyped.rig_from_camera, clean.rig_from_camera)


@pytest.mark.parametrize("body_frame", [True, False])
def test_every_lens_and_mask_survives_saving(tmp_path, body_frame):
    f = (100, 101, 200, 150)
    lenses = [
        geometry.Pinhole(*f, (0.1, 1e-5, 0, 0), skew=0.01),
        geometry.KannalaBrandt(*f),
        geometry.Mei(*f, 1.5),
        geometry.ExtendedUnified(*f, 0.6, 1.1),
        geometry.DoubleSphere(*f, -0.2, 0.6),
        geometry.FieldOfView(*f, 0.9),
        geometry.OCamCalib(200, 150, (-100, 0, 3e-3), (1, 0.01, 0.02)).scaled(0.5, 0.5),
        geometry.WoodScape(200, 150, (100, -3), fy=1.01),
    ]
    cameras = [geometry.Camera(f"caméra {i}", lens, 400, 300) for i, lens in enumerate(lenses)]
    cameras[1] = replace(cameras[1], max_angle=np.pi / 2, topic="/a").masked(HALF > 0)
    poses = [geometry.pose_from_rpy([i / 10, 0, 1], [0.1, 0.2, i]) for i in range(8)]
    rig = geometry.Rig.from_poses(cameras, poses, body_frame=body_frame)
    save_rig(rig, tmp_path / "new" / "rig.yaml")
    loaded = load_rig(tmp_path / "new" / "rig.yaml")
    assert repr(loaded.cameras) == repr(rig.cameras)
    np.testing.assert_equal([camera.mask for camera in loaded.cameras], [camera.mask for camera in cameras])
    np.testing.assert_allclose(loaded.rig_from_camera, rig.rig_from_camera, atol=1e-12)
    assert loaded.body_from_rig == (pytest.approx(rig.body_from_rig) if body_frame else None)


def test_a_file_without_a_pose_joins_a_rig_with_its_pose_and_mask(load, tmp_path):
    (tmp_path / "left.txt").write_text("3 -100 0 3e-3\n1 0\n150 200\n1 0 0\n300 400\n")
    with pytest.raises(InputError, match=r"left\.txt.*`calibration` file and pose"):
        load_rig(tmp_path / "left.txt")
    write_image(tmp_path / "body.png", HALF)
    left = load(VERSION_1.replace(LEFT_LENS, "    calibration: left.txt\n    mask: body.png\n")).cameras[1]
    assert (left.name, left.lens, left.mask.mean()) == ("left", load_camera(tmp_path / "left.txt").lens, 0.5)


def test_masks_beside_the_calibration_and_in_a_folder_add_up(load, tmp_path):
    write_image(tmp_path / "front" / "mask.png", HALF)
    write_image(tmp_path / "left.png", HALF)  # a photograph, for all we know
    write_image(tmp_path / "more" / "front.png", np.repeat(np.array([[1], [1], [0]], np.uint8), 4, 1))
    front, left = load(masks=tmp_path / "more").cameras
    assert front.mask[:200, 200:].all()
    assert front.mask.sum() == 200 * 200
    assert left.mask is None


def test_a_mask_among_a_cameras_images_is_that_cameras(load, tmp_path):
    rig = load(VERSION_1.replace("name: front", "name: cam0").replace("name: left", "name: cam1"))
    for name in ("cam1/mask.png", "cam1/0.png", "cam2/0.png"):
        write_image(tmp_path / name, HALF)
    assert [camera.mask is not None for camera in with_masks(rig, tmp_path).cameras] == [True, False]


@pytest.mark.parametrize(
    ("name", "mask", "cause"),
    [("front.png", HALF * 0, "hides all"), ("front.png", HALF[:1], "4x1 but front is"), ("x.png", HALF, "no mask")],
)
def test_a_useless_mask_folder_is_refused(load, tmp_path, name, mask, cause):
    write_image(tmp_path / "masks" / name, mask)
    with pytest.raises(InputError, match=cause):
        load(masks=tmp_path / "masks")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version: 1", "version: 2", "upgrade"),
        ("format_version: 1\n", "", "format_version is missing"),
        ("fov_deg", "fov_dge", "did you mean fov_deg"),
        ("body_frame", "bodyframe", "did you mean body_frame"),
        ("alpha", "alhpa", r"cameras\[1\].lens.alhpa is unknown"),
        ("xi: -0.2, ", "", r"cameras\[1\].lens.xi is missing"),
        ("double_sphere", "triple_sphere", "triple_sphere.*one of pinhole"),
        ("fx: 100", "fx: [100]", "fx is a list"),
        ("fx: 100", "fx: .nan", "finite number"),
        ("fx: 100", "fx: 100, fx: 90", "fx appears twice"),
        ("width: 400", "width: 400.5", "whole number"),
        ("width: 400", "width: 4e9", "pixels a side"),
        ("fov_deg: 200", "fov_deg: 3.5", "degrees"),
        ("[0.2, 0, 1]", "[0,2, 0, 1]", "4 numbers; expected 3"),
        ("[0.2, 0, 1]", "[200, 0, 1]", "millimetres"),
        ("[-1, 0, 0, 1]", "[0, 0, 0, 0]", "not a rotation"),
        ("topic: /front/image_raw", "optical_quaternion_xyzw: [0, 0, 0, 1]", "exactly one"),
        ("topic: /front/image_raw", "mask: gone.png", "gone.png"),
        ("topic: /front/image_raw", "calibration: a.yaml", "give the file, or"),
        ("name: left", "name: front", "name of its own"),
        (LEFT_LENS, "    calibration: gone.yaml\n", "gone.yaml: there is no such file"),
        (LEFT_LENS, "    calibration: rig.yaml\n", "yet another file"),
    ],
)
def test_a_mistake_is_one_line_that_names_the_file_and_the_cause(load, old, new, cause):
    with pytest.raises(InputError, match=rf"^\S*rig\.yaml: [^\n]*{cause}[^\n]*$"):
        load(VERSION_1.replace(old, new))
