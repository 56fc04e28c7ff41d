import numpy as np
import pytest

from geo_perception.geometry import ErpGrid
from geo_perception.omni.device_resampling import DeviceResampler
from geo_perception.omni.resampling import Resampler, widened_rays
from geo_perception.scenes import demo_rig

GRID = ErpGrid(160, 320)
WAVE = np.array([[9, 2, -4], [-3, 8, 5], [4, -6, 7]])
FIELDS = np.full(4, np.radians(100), np.float32)


def painted(size):
    """The images of a sky whose colour is a known function of direction."""
    rig, pixels = demo_rig(size), np.indices((size, size)).transpose(2, 1, 0)
    rays = [c.unproject(pixels) @ pose[:3, :3].T for c, pose in zip(rig.cameras, rig.rig_from_camera, strict=True)]
    return [np.nan_to_num(128.5 + 100 * np.sin(r @ WAVE)).astype(np.uint8) for r in rays]


@pytest.mark.parametrize("size", [300, 400, 901, 1300])
@pytest.mark.parametrize("make", [Resampler, lambda *a: DeviceResampler(*a, "cpu")], ids=["opencv", "torch"])
def test_every_view_shows_the_sky_in_the_rigs_axes(make, size):
    views, masks = (np.asarray(x) for x in make(demo_rig(400), GRID)(painted(size), FIELDS))
    sky = 128 + 100 * np.sin(widened_rays(GRID) @ WAVE).transpose(2, 0, 1)
    assert np.array_equal(masks[0, 0], widened_rays(GRID)[..., 0] > np.cos(FIELDS[0]))
    assert np.abs(views - sky)[masks.repeat(3, 1) > 0].mean() < 1  # half a pixel's shift would give 3


def test_detail_finer_than_the_view_is_averaged_not_aliased():
    noise = np.random.default_rng(0).integers(0, 256, (1200, 1200), np.uint8)
    views, masks = Resampler(demo_rig(1200), GRID)([noise] * 4, FIELDS)
    assert views[:, :1][masks > 0].std() < noise.std() / 5
