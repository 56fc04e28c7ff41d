import numpy as np
import pytest

from geo_perception.geometry import ErpGrid
from geo_perception.io import load_camera, load_rig
from geo_perception.io.folders import rig_frames


@pytest.mark.parametrize(
    "file", ["omnimvs_itbt/config.yaml", "omnimvs_sunny/config.yaml", "kaist_sphere/calibration.json"]
)
def test_real_rigs_match_their_reference_poses_and_maps(real_data, file):
    path = real_data / "omni" / file
    rig, reference = load_rig(path), np.load(path.parent / "rig.npz")
    for index, (camera, pose) in enumerate(zip(rig.cameras, rig.rig_from_camera, strict=True)):
        np.testing.assert_allclose(pose, reference[f"T_rig_cam_{index}"], atol=1e-9)
        rays, expected = ErpGrid(320, 640).rays @ pose[:3, :3], reference[f"erp_map_{index}"]
        pixels, seen = camera.project(rays), np.isfinite(expected[..., 0])
        np.testing.assert_allclose(pixels[seen], expected[seen], atol=1e-3)
        # The reference's field of view is drawn in whole pixels, and ours is exact.
        extra = np.isfinite(pixels[..., 0]) & ~seen
        assert (np.arccos(rays[extra, 2]) > camera.max_angle - np.radians(0.5)).all()
    frames = rig_frames(path.parent, rig)
    assert len(frames) == len(reference["frames"])
    assert all(all(frame.paths) for frame in frames)


def test_every_sample_calibration_loads_and_sees_its_own_image(real_data):
    paths = sorted((real_data / "omni" / "calibrations").glob("*/*"))
    assert paths
    for path in paths:
        is_rig = path.parent.name in ("kalibr", "basalt", "omnimvs")
        for camera in load_rig(path).cameras if is_rig else [load_camera(path)]:
            pixels = np.random.default_rng(0).uniform(0.3, 0.7, (100, 2)) * (camera.width, camera.height)
            np.testing.assert_allclose(camera.project(camera.unproject(pixels)), pixels, atol=1e-3, err_msg=path.name)


@pytest.mark.parametrize("file", ["basalt/ds_tumvi.json", "basalt/eucm_tumvi.json", "kalibr/omni_radtan_tumvi.yaml"])
def test_four_calibrations_of_one_stereo_pair_agree(real_data, file):
    folder = real_data / "omni" / "calibrations"
    rig, other = load_rig(folder / file), load_rig(folder / "kalibr/equidistant_tumvi.yaml")
    np.testing.assert_allclose(rig.rig_from_camera, other.rig_from_camera, atol=0.005)
    rays = ErpGrid(32, 64).rays
    rays = rays[rays[..., 2] > 0.3]
    np.testing.assert_allclose(rig.cameras[0].project(rays), other.cameras[0].project(rays), atol=1)


def test_the_drone_whose_two_pose_sources_disagree_comes_out_as_a_ring_facing_outwards(real_data):
    rig = load_rig(real_data / "omni/calibrations/kalibr/omni_radtan_quad.yaml")
    outwards = rig.centres / np.linalg.norm(rig.centres, axis=1, keepdims=True)
    assert ((rig.rig_from_camera[:, :3, 2] * outwards).sum(1) > 0.95).all()
