import json
import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml

from geo_perception.errors import InputError
from geo_perception.geometry import (
    DoubleSphere,
    ExtendedUnified,
    FieldOfView,
    KannalaBrandt,
    Mei,
    OCamCalib,
    Pinhole,
    WoodScape,
)
from geo_perception.io import load_camera, load_rig
from geo_perception.io.calibration import camera_from_info
from geo_perception.io.images import write_image

F = [300.0, 310.0, 320.0, 240.0]
D = [-0.1, 0.02, 0.001, -0.002]
K = np.array([[300.0, 0, 320], [0, 310, 240], [0, 0, 1]])
# Camera 1 stands 0.1 m to the right of camera 0 and looks to the right.
CAM0_FROM_CAM1 = np.array([[0, 0, 1, 0.1], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]])
IMU_FROM_CAM0 = np.array([[0, -1, 0, 0.3], [1, 0, 0, 0.2], [0, 0, 1, 0.1], [0, 0, 0, 1]])
IMU_FROM_CAMERAS = [IMU_FROM_CAM0, IMU_FROM_CAM0 @ CAM0_FROM_CAM1]
CHAIN = {"T_cn_cnm1": [None, np.linalg.inv(CAM0_FROM_CAM1)]}
IMU = {"T_cam_imu": np.linalg.inv(IMU_FROM_CAMERAS)}


@pytest.fixture
def saved(tmp_path):
    def saved(document, dump=yaml.safe_dump, name="calibration"):
        (tmp_path / name).write_text(dump(document))
        return tmp_path / name

    return saved


def assert_is_the_pair(rig):
    np.testing.assert_allclose(rig.centres, [[0, 0.05, 0], [0, -0.05, 0]], atol=1e-9)
    np.testing.assert_allclose(rig.rig_from_camera[:, :3, 2], [[1, 0, 0], [0, -1, 0]], atol=1e-9)


def kalibr_camera(model="pinhole", own=(), distortion="equidistant", coefficients=D):
    lens = {"camera_model": model, "intrinsics": [*own, *F], "distortion_model": distortion}
    return {**lens, "distortion_coeffs": coefficients, "resolution": [640, 480], "rostopic": "/image"}


def camchain(poses):
    return {
        f"cam{i}": kalibr_camera() | {key: pair[i].tolist() for key, pair in poses.items() if pair[i] is not None}
        for i in range(2)
    }


@pytest.mark.parametrize(
    ("entry", "lens"),
    [
        (kalibr_camera(), KannalaBrandt(*F, D)),
        (kalibr_camera("pinhole", [], "radtan"), Pinhole(*F, D)),
        (kalibr_camera("pinhole", [], "fov", [0.9]), FieldOfView(*F, 0.9)),
        (kalibr_camera("omni", [1.7], "radtan"), Mei(*F, 1.7, D)),
        (kalibr_camera("omni", [1.7], "none", []), Mei(*F, 1.7)),
        (kalibr_camera("eucm", [0.6, 1.1], "none", []), ExtendedUnified(*F, alpha=0.6, beta=1.1)),
        (kalibr_camera("ds", [-0.2, 0.6], "none", []), DoubleSphere(*F, xi=-0.2, alpha=0.6)),
    ],
)
def test_kalibr_lenses(saved, entry, lens):
    camera = load_camera(saved({"cam0": entry}))
    assert (camera.name, camera.lens, camera.width, camera.height, camera.topic) == ("cam0", lens, 640, 480, "/image")


@pytest.mark.parametrize("poses", [CHAIN, IMU, CHAIN | IMU, {"T_imu_cam": IMU_FROM_CAMERAS}])
def test_kalibr_poses_come_from_either_source(saved, caplog, poses):
    rig = load_rig(saved(camchain(poses)))
    assert_is_the_pair(rig)
    assert rig.body_from_rig is None
    assert not caplog.records


def test_kalibr_imu_poses_that_the_chain_shows_to_be_inverted_are_read_so_with_a_warning(saved, caplog):
    assert_is_the_pair(load_rig(saved(camchain(CHAIN | {"T_cam_imu": IMU_FROM_CAMERAS}))))
    assert "other way round" in caplog.text


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (camchain({"T_cn_cnm1": [None, CAM0_FROM_CAM1]} | IMU), "cam1 in different places"),
        (camchain({"T_cam_imu": [np.eye(4), None]}), "cam1 has no pose"),
        (camchain({}), "no camera poses"),
        ({"cam0": kalibr_camera("fancy")}, "cam0.camera_model is 'fancy'"),
        ({"cam0": kalibr_camera("omni", [1.7])}, "cam0: distortion_model is 'equidistant'"),
        ({"cam0": kalibr_camera("omni")}, "cam0: intrinsics has 4 numbers; expected 5"),
        ({"cam0": kalibr_camera("ds", [0, 0.5], "none")}, "not zero"),
        ({"cam0": {"camera_model": "ds"}}, "intrinsics is missing"),
    ],
)
def test_kalibr_mistakes_are_named(saved, document, cause):
    with pytest.raises(InputError, match=cause):
        load_rig(saved(document))


def named(keys, values):
    return dict(zip(keys.split(), values, strict=True))


@pytest.mark.parametrize(
    ("model", "own", "lens"),
    [
        ("ds", {"xi": -0.2, "alpha": 0.6}, DoubleSphere(*F, -0.2, 0.6)),
        ("eucm", {"alpha": 0.6, "beta": 1.1}, ExtendedUnified(*F, 0.6, 1.1)),
        ("ucm", {"alpha": 0.6}, ExtendedUnified(*F, 0.6, 1)),
        ("fov", {"w": 0.9}, FieldOfView(*F, 0.9)),
        ("kb4", named("k1 k2 k3 k4", D), KannalaBrandt(*F, D)),
        ("pinhole", {}, Pinhole(*F)),
        ("pinhole-radtan8", named("k1 k2 p1 p2 k3 k4 k5 k6 rpmax", [*D, *D, 3]), Pinhole(*F, D + D)),
    ],
)
def test_basalt(saved, model, own, lens):
    poses = [[0, 0, 0, 0, 0, 0, 1], [0.1, 0, 0, 0, 0.5**0.5, 0, 0.5**0.5]]
    root = {
        "T_imu_cam": [named("px py pz qx qy qz qw", pose) for pose in poses],
        "intrinsics": [{"camera_type": model, "intrinsics": named("fx fy cx cy", F) | own}] * 2,
        "resolution": [[640, 480]] * 2,
    }
    rig = load_rig(saved({"value0": root}, json.dumps))
    assert_is_the_pair(rig)
    assert rig.cameras[1].lens == lens
    assert rig.cameras[1].max_angle == (np.arctan(3) if "rpmax" in own else np.pi)


def test_omnimvs_has_z_forward_and_masks_what_is_white(saved, tmp_path, caplog):
    lens = {"poly": [3, -150, 0, 2e-3], "center": [240, 320], "affine": [1, 0.01, 0.02], "image_size": [480, 640]}
    cameras = [
        {**lens, "cam_id": 1, "max_fov": 220, "invalid_mask": "there.png", "pose": [0] * 6},
        {**lens, "img_dir": "side", "invalid_mask": "gone.png", "pose": [0, np.pi / 2, 0, 0.1, 0, 0]},
    ]
    write_image(tmp_path / "there.png", np.array([[255, 0, 0, 0]] * 3, np.uint8))
    rig = load_rig(saved({"cameras": cameras}))
    assert_is_the_pair(rig)
    first, second = rig.cameras
    assert (first.name, second.name, first.width, first.max_angle) == ("cam1", "side", 640, np.radians(110))
    assert first.lens == OCamCalib(cx=320, cy=240, poly=(-150, 0, 2e-3), affine=(1, 0.01, 0.02))
    assert (first.mask.mean(), second.mask) == (0.75, None)
    assert ["gone.png" in message for message in caplog.messages] == [True]


def test_a_folder_of_woodscape_files_is_a_rig_in_the_vehicles_frame(saved, tmp_path):
    intrinsic = named(
        "k1 k2 k3 k4 cx_offset cy_offset aspect_ratio width height", [150, -3, 4, -1, 2, -3, 1.1, 640, 480]
    )
    for name, quaternion, y in [("1_FV.json", [1, -1, 1, -1], 0.05), ("0_MVR.json", [0, -1, 1, 0], -0.05)]:
        extrinsic = {"quaternion": quaternion, "translation": [2, y, 1]}
        saved({"intrinsic": intrinsic, "extrinsic": extrinsic}, json.dumps, name)
    rig = load_rig(tmp_path)
    assert_is_the_pair(rig)
    assert [camera.name for camera in rig.cameras] == ["FV", "MVR"]
    assert rig.cameras[0].lens == WoodScape(321.5, 236.5, (150, -3, 4, -1), fy=1.1)
    np.testing.assert_allclose(rig.body_from_rig[:3, 3], [2, 0, 1])


def file_storage(path, **fields):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in {"image_width": 640, "image_height": 480, **fields}.items():
        storage.write(key, np.array(value, float) if isinstance(value, list) else value)
    storage.release()
    return path


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_an_opencv_stereo_file_is_a_rig(tmp_path, suffix):
    pose = np.linalg.inv(CAM0_FROM_CAM1)
    lenses = {"M1": K, "D1": [[*D, 0]], "M2": K, "D2": [[*D, 0.01]]}
    rig = load_rig(file_storage(tmp_path / f"a.{suffix}", **lenses, R=pose[:3, :3].tolist(), T=pose[:3, 3:].tolist()))
    assert_is_the_pair(rig)
    assert rig.cameras[1].lens == Pinhole(*F, [*D, 0.01])


@pytest.mark.parametrize(
    ("fields", "lens"),
    [
        ({"distortion_model": "fisheye"}, KannalaBrandt(*F, D)),
        ({"distortion_model": "radtan"}, Pinhole(*F, D)),
        ({"fisheye_model": 1}, KannalaBrandt(*F, D)),
        ({"xi": 1.5}, Mei(*F, 1.5, D)),
        ({"xi": [[1.5]]}, Mei(*F, 1.5, D)),
    ],
)
def test_an_opencv_file_may_say_which_model_it_means(tmp_path, fields, lens):
    assert load_camera(file_storage(tmp_path / "a.yml", K=K, D=[D], **fields)).lens == lens


def test_four_opencv_coefficients_are_never_guessed_silently(tmp_path, caplog):
    with pytest.raises(InputError, match="add the line `distortion_model: fisheye`"):
        load_camera(file_storage(tmp_path / "a.yml", K=K, D=[D]))
    assert isinstance(load_camera(file_storage(tmp_path / "a.yml", K=K, D=[[0, 0, 0.03, 0]])).lens, KannalaBrandt)
    assert "reading it as OpenCV's fisheye" in caplog.text


def camodocal(model, **groups):
    return {"model_type": model, "image_width": 640, "image_height": 480} | {
        f"{group}_parameters": named(*pair) for group, pair in groups.items()
    }


@pytest.mark.parametrize(
    ("document", "lens"),
    [
        (camodocal("PINHOLE", projection=("fx fy cx cy", F), distortion=("k1 k2 p1 p2", D)), Pinhole(*F, D)),
        (camodocal("KANNALA_BRANDT", projection=("mu mv u0 v0 k2 k3 k4 k5", F + D)), KannalaBrandt(*F, D)),
        (
            camodocal("MEI", projection=("gamma1 gamma2 u0 v0", F), distortion=("k1 k2 p1 p2", D), mirror=("xi", [2])),
            Mei(*F, 2, D),
        ),
    ],
)
def test_camodocal(saved, document, lens):
    assert load_camera(saved(document)).lens == lens


def test_camodocal_applies_scaramuzzas_affine_to_column_and_row(saved):
    groups = {"poly": ("p0 p1 p2 p3 p4", [-100, 0, 0, 0, 0]), "affine": ("ac ad ae cx cy", [1.1, 0.2, 0.3, 320, 240])}
    pixel = load_camera(saved(camodocal("scaramuzza", **groups))).project([10, 20, 100])
    np.testing.assert_allclose(pixel, [320 + 11 + 4, 240 + 3 + 20], atol=1e-3)


@pytest.mark.parametrize(
    ("model", "coefficients", "lens"),
    [("plumb_bob", [*D, 0.1], Pinhole(*F, [*D, 0.1])), ("equidistant", [*D, 0], KannalaBrandt(*F, D))],
)
def test_ros_camera_info_as_a_file_and_as_a_message(saved, model, coefficients, lens):
    matrices = {"camera_matrix": {"data": K.ravel().tolist()}, "distortion_coefficients": {"data": coefficients}}
    assert (
        load_camera(saved({"image_width": 640, "image_height": 480, "distortion_model": model, **matrices})).lens
        == lens
    )
    assert camera_from_info("cam", camera_info(distortion_model=model, d=coefficients)).lens == lens


def camera_info(roi=(0, 0, 0, 0), **changes):
    fields = {
        "width": 640,
        "height": 480,
        "k": K.ravel(),
        "d": [],
        "distortion_model": "",
        "binning_x": 0,
        "binning_y": 0,
    }
    return SimpleNamespace(**fields | changes, roi=SimpleNamespace(**named("x_offset y_offset width height", roi)))


def test_camera_info_is_cropped_and_then_binned():
    camera = camera_from_info("cam", camera_info((100, 40, 401, 300), binning_x=2, binning_y=3))
    assert (camera.width, camera.height) == (200, 100)
    np.testing.assert_allclose(camera.unproject([0, 0]), Pinhole(*F).unproject([100.5, 41]))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"k": [0] * 9}, "not calibrated"), ({"distortion_model": "new"}, "'new'"), ({"k": K.T.ravel()}, "transposed")],
)
def test_unusable_camera_info_is_refused(changes, cause):
    with pytest.raises(InputError, match=f"camera_info of left.*{cause}"):
        camera_from_info("left", camera_info(**changes))


BAD_FILES = {
    "empty": b" \n",
    "binary": b"\x89PNG\0\0",
    "known format": b"some words",
    "line 2 is not valid YAML": b"a: 1\n b: 2",
    "spaces, not tabs": b"a:\n  b: [1]\n\tc: 2",
    "can't be parsed": b'a: "\\U99999999"',
    "not valid JSON": b'{"value0": ',
    "a appears twice": b'{"a": 1, "a": 2}',
    "nested more than": b"[" * 100_000,
    "nested too deeply": b'{"a":' * 100_000,
    "aliases": b"a: &a [1]\nb: [" + b"*a, " * 200 + b"]",
    "larger than 1 MB": b"#" * 2**21,
    "document type": b"<!DOCTYPE a []><a/>",
    "OCamCalib writes 5": b"3 -100 0 1e-3\n",
    "count of the coefficients": b"-100 0 1e-3\n1 0\n150 200\n1 0 0\n300 400\n",
    "cam0 is a list": b"cam0: !!python/tuple [1]",
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_file_that_is_no_calibration_gets_one_line(tmp_path, cause):
    (tmp_path / "bad").write_bytes(BAD_FILES[cause])
    with pytest.raises(InputError, match=rf"^\S*bad: [^\n]*{cause}[^\n]*$"):
        load_rig(tmp_path / "bad")


def test_reading_calibrations_needs_neither_torch_nor_ros():
    code = "import sys, geo_perception.io; sys.exit(bool({'torch', 'numba', 'rclpy'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)
