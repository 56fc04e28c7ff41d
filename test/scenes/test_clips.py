import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from geo_perception.errors import InputError
from geo_perception.geometry import LINK_FROM_OPTICAL, Camera, ErpGrid, Pinhole, invert
from geo_perception.scenes import KINDS, Clip, demo_rig, scene_for
from geo_perception.scenes.raycast import cast

CAMERA = Camera("camera", Pinhole(90, 90, 59.5, 44.5, (-0.1, 0.02, 0, 0)), 120, 90)
SPHERE = ErpGrid(32, 64)


@pytest.fixture(scope="module")
def hall():
    return scene_for(CAMERA, 1, "hall")


def reprojected(camera, view, other):
    """For each pixel of `view`: its point's range from `other`, and a look-up of any of `other`'s maps there."""
    rays = camera.unproject(np.stack(np.meshgrid(np.arange(camera.width), np.arange(camera.height)), -1))
    move = invert(other.world_from_camera) @ view.world_from_camera
    depth = np.where(np.isfinite(view.depth), view.depth, np.nan)
    points = rays / rays[..., 2:] * depth[..., None] @ move[:3, :3].T + move[:3, 3]
    pixels = camera.project(points)
    seen, maps = np.isfinite(pixels[..., 0]), np.nan_to_num(pixels).astype(np.float32)

    def there(image):
        return cv2.remap(image.astype(np.float32), maps, None, cv2.INTER_LINEAR)[seen]

    return seen, np.linalg.norm(points[seen], axis=1), there


@pytest.mark.parametrize("motion", ["walk", "orbit", "rotation"])
def test_a_frame_reprojects_into_the_next(hall, motion):
    first, second = (frame.views[0] for frame in Clip(hall, CAMERA, frames=2, rate_hz=2, motion=motion))
    seen, range_m, there = reprojected(CAMERA, first, second)
    turn = second.world_from_camera[:3, :3].T @ first.world_from_camera[:3, :3]
    assert seen.mean() > 0.5
    assert np.median(np.abs(there(second.range) / range_m - 1)) < 5e-4
    assert np.median(np.abs(there(second.normals) - first.normals[seen] @ turn.T)) < 1e-5
    moved = np.abs(there(second.image) - first.image[seen]).mean()
    assert moved < 0.5 * np.abs(second.image - first.image.astype(float))[seen].mean()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("motion", "speed", "most_m_s2"), [("walk", 0.5, 2), ("walk", 3, 60), ("orbit", 0.5, 2)])
def test_paths_are_smooth_and_keep_clear_of_everything(kind, motion, speed, most_m_s2):
    options = {"frames": 400, "motion": motion, "speed_m_s": speed, "clearance_m": 0.25, "movers": 2}
    clip = Clip(scene_for(CAMERA, 2, kind), CAMERA, **options)
    positions, turns = clip.world_from_body[:, :3, 3], Rotation.from_matrix(clip.world_from_body[:, :3, :3])
    velocities, spins = 30 * np.diff(positions, axis=0), 30 * (turns[:-1].inv() * turns[1:]).as_rotvec()
    speeds = np.linalg.norm(velocities, axis=1)
    assert 0.3 * speed < speeds.mean() < speeds.max() <= speed * 1.001
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() < most_m_s2 / 30
    assert np.linalg.norm(np.diff(spins, axis=0), axis=1).max() < 0.5
    for stamp, position in zip(clip.stamps[::8], positions[::8], strict=True):
        assert cast(clip.scene_at(stamp), position, SPHERE.rays, shaded=False)[1].min() >= 0.25


def test_an_orbit_faces_one_point(hall):
    poses = Clip(hall, CAMERA, motion="orbit", rate_hz=10).world_from_body
    across = np.eye(3) - poses[:, :3, :1] * poses[:, None, :3, 0]  # takes away what lies along each line of sight
    target = np.linalg.solve(across.sum(0), (across @ poses[:, :3, 3:]).sum(0))
    assert np.abs(across @ (target - poses[:, :3, 3:])).max() < 1e-6
    assert np.ptp(np.linalg.norm(target - poses[:, :3, 3:], axis=1)) < 1e-6


def test_a_rotation_stays_in_place_and_a_still_clip_repeats_its_frame(hall):
    turning = Clip(hall, CAMERA, motion="rotation", rate_hz=10).world_from_body
    assert not turning[:, :3, 3].any()
    assert np.ptp(turning[:, :3, 0], axis=0).max() > 0.2
    still = Clip(hall, CAMERA, motion="still")
    assert np.array_equal(still[0].views[0].image, still[-1].views[0].image)


def test_the_mask_holds_exactly_what_moving_objects_hide(hall):
    busy, empty = (Clip(hall, CAMERA, frames=2, rate_hz=1, motion="still", movers=count) for count in (3, 0))
    for frame in busy:
        assert np.array_equal(frame.moving[0], frame.views[0].range < empty[0].views[0].range)
    assert not empty[0].moving[0].any()
    assert (busy[0].moving[0] != busy[1].moving[0]).mean() > 0.01


def test_blur_is_the_mean_light_over_the_exposure_and_leaves_the_truth_sharp(hall):
    sharp = [frame.views[0] for frame in Clip(hall, CAMERA, frames=5, rate_hz=50, motion="orbit", speed_m_s=3)]
    blurred = Clip(hall, CAMERA, frames=2, rate_hz=25, motion="orbit", speed_m_s=3, shutter_s=0.1)[1].views[0]
    images = np.array([view.image for view in sharp]) / 255
    mean = 255 * np.mean(images**2.2, 0) ** (1 / 2.2)
    assert np.abs(blurred.image - mean)[images.max(0) < 1].max() < 1.5
    assert np.abs(blurred.image - sharp[2].image.astype(float)).mean() > 1
    assert np.array_equal(blurred.depth, sharp[2].depth)


def test_the_exposure_drifts_within_its_stops(hall):
    steady = Clip(hall, CAMERA, motion="still")[0].views[0]
    views = [frame.views[0] for frame in Clip(hall, CAMERA, frames=6, rate_hz=1, motion="still", exposure_stops=1)]
    stops = np.array([2.2 * np.log2(np.median(view.image / steady.image.clip(1))) for view in views])
    np.testing.assert_allclose(stops, np.log2([view.gain / steady.gain for view in views]), atol=0.03)
    assert np.ptp(stops) > 0.3
    assert np.abs(stops).max() <= 1


def test_a_rigs_views_and_its_panorama_show_the_same_surfaces(hall):
    rig, grid = demo_rig(64, radius_m=0.1), ErpGrid(120, 240)
    clip = Clip(hall, rig, frames=30)
    frame, panorama = clip[29], clip.true_range(29, grid)
    for camera, mounting, view in zip(rig.cameras, rig.rig_from_camera, frame.views, strict=True):
        np.testing.assert_allclose(view.world_from_camera, frame.world_from_body @ mounting)
        rays = camera.unproject(np.stack(np.meshgrid(np.arange(64), np.arange(64)), -1))
        points = (rays * view.range[..., None])[np.isfinite(view.range)] @ mounting[:3, :3].T + mounting[:3, 3]
        found = cv2.remap(panorama, grid.project(points)[None].astype(np.float32), None, cv2.INTER_LINEAR)[0]
        assert np.median(np.abs(found / np.linalg.norm(points, axis=1) - 1)) < 2e-3


def test_a_seed_gives_the_same_frames_in_any_order_however_long_the_clip(hall):
    short, long, other = (Clip(hall, CAMERA, frames=n, seed=seed) for n, seed in ((3, 1), (2000, 1), (3, 2)))
    frame = long[2]
    assert (len(long), frame.stamp) == (2000, 2 / 30)
    assert np.array_equal(frame.views[0].image, list(short)[2].views[0].image)
    np.testing.assert_allclose(frame.views[0].world_from_camera, frame.world_from_body @ LINK_FROM_OPTICAL)
    assert not np.allclose(short.world_from_body, other.world_from_body)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"motion": "fly"}, "choose one of walk"), ({"frames": 0}, "frames is 0"), ({"clearance_m": 9}, "needs over 9")],
)
def test_bad_options_are_refused(hall, options, cause):
    with pytest.raises(InputError, match=cause):
        Clip(hall, CAMERA, **options)
