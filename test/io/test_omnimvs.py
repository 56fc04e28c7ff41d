import pickle
import shutil

import numpy as np
import pytest
from omnimvs_layout import MIN_DEPTH_M, to_world, truth_rays, write_dataset, write_truth
from PIL import Image

from geo_perception.errors import InputError
from geo_perception.geometry import ErpGrid
from geo_perception.io.omnimvs import open_dataset
from geo_perception.scenes import demo_rig, scene_for
from geo_perception.scenes.raycast import cast

GRID = ErpGrid(160, 320)
TRUTH = "omnidepth_gt_160/00701.tiff"


@pytest.fixture(scope="module")
def street():
    return scene_for(demo_rig(), 3, "street")


@pytest.fixture(scope="module")
def published(tmp_path_factory, street):
    return write_dataset(tmp_path_factory.mktemp("data") / "sunny", dict.fromkeys((1, 700, 701), street), band_deg=45)


@pytest.fixture
def folder(published, tmp_path):
    return shutil.copytree(published, tmp_path / "sunny")


@pytest.mark.parametrize("band_deg", [45, 90])
@pytest.mark.parametrize("centre", [(0, 0, 0), (0.05, 0.02, -0.2)])
def test_the_truth_is_the_range_from_our_centre_on_our_grid(tmp_path, band_deg, centre):
    room = scene_for(demo_rig(), 0)
    write_dataset(tmp_path / "omnihouse", {1: room}, width=640, band_deg=band_deg, centre=centre)
    truth = open_dataset(tmp_path / "omnihouse", "train").truth(0, GRID)
    exact = cast(room, to_world(centre), GRID.rays, shaded=False)[1]
    latitude = np.degrees(np.abs(GRID.latitudes))
    error = np.abs(truth / exact - 1)[latitude < band_deg - (10 if any(centre) else 0)]
    assert truth.dtype == np.float32
    assert np.isfinite(error).mean() > (0.9 if any(centre) else 0.999)  # a shift uncovers what was hidden
    assert np.nanquantile(error, 0.8) < 2e-4  # half a stored pixel's shift gives over 1e-3
    assert np.mean(error > 0.03) < 0.02
    assert np.isnan(truth[latitude > band_deg + (20 if any(centre) else 0.5)]).all()


def test_the_sky_is_infinite_and_specks_of_it_are_unknown(folder):
    inverse = np.full((40, 160), 0.3)
    inverse[:10], inverse[20:23, 60:63] = 1e-9, 0
    write_truth(folder / TRUTH, inverse)
    truth = open_dataset(folder, "test").truth(0, ErpGrid(80, 160))
    assert np.isposinf(truth[20:29]).all()
    assert np.isnan(truth[41, 61])
    np.testing.assert_allclose(truth[45:60], 1 / 0.3, rtol=1e-5)


@pytest.mark.parametrize("band_deg", [45, 90])
def test_the_scored_points_are_the_stored_pixels_of_the_middle_rows(folder, band_deg):
    rays = truth_rays(160, band_deg)
    inverse = np.random.default_rng(0).uniform(0.1, 2, rays.shape[:2])
    inverse[:, :20], inverse[:, 20:40] = 0, 1e-9  # the publishers score the sky unless it is exactly 0
    write_truth(folder / TRUTH, inverse)
    directions, range_m = open_dataset(folder, "test").scored_points(0)
    middle = np.s_[len(rays) // 2 - 20 : len(rays) // 2 + 20, 20:]
    np.testing.assert_allclose(directions, rays[middle].reshape(-1, 3), atol=1e-6)
    np.testing.assert_allclose(range_m, 1 / inverse[middle].ravel(), rtol=1e-6)


def test_a_16_bit_png_counts_steps_up_to_the_nearest_range(folder):
    (folder / TRUTH).unlink()
    Image.fromarray(np.full((40, 160), 13100, np.uint16)).save((folder / TRUTH).with_suffix(".png"))
    np.testing.assert_allclose(open_dataset(folder, "test").truth(0, GRID)[45:115], 5 * MIN_DEPTH_M, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "train", "test", "sizes"),
    [
        ("urban_cloudy", (1, 700), (701, 1000), (700, 300)),
        ("OmniHouse", (1, 2048), (2049, 2560), (2048, 512)),
        ("omnithings", (1, 4096, 5121, 10240), (4097, 5120), (9216, 1024)),
    ],
)
def test_the_splits_are_the_published_ones(folder, name, train, test, sizes):
    for sub in (sub for sub in folder.iterdir() if sub.is_dir()):
        first, *others = sorted(sub.iterdir())
        for path in others:
            path.unlink()
        for number in (*train[1:], *test, max(train + test) + 1):  # padded to five digits, while frame 1 has four
            shutil.copy(first, first.with_stem(f"{number:05d}"))
    folder = folder.rename(folder.with_name(name))
    splits = [open_dataset(folder, split) for split in ("train", "test")]
    assert [split.numbers for split in splits] == [train, test]
    assert tuple(split.published for split in splits) == sizes


def test_a_data_set_survives_pickling(published):
    dataset = open_dataset(published, "train")
    copy = pickle.loads(pickle.dumps(dataset))
    assert (copy.name, len(copy), copy.min_range_m) == ("sunny", 2, MIN_DEPTH_M)
    np.testing.assert_allclose(copy.rig.centres[:2], [[0.2, 0, 0], [0, -0.2, 0]], atol=1e-9)
    np.testing.assert_array_equal(copy.images(1)[2], np.asarray(Image.open(published / "cam3" / "0700.png")))
    np.testing.assert_array_equal(copy.truth(1, GRID), dataset.truth(1, GRID))


def test_an_incomplete_frame_is_left_out_with_a_warning(folder, caplog):
    (folder / "cam2" / "0001.png").unlink()
    assert open_dataset(folder, "train").numbers == (700,)
    assert "only 1 of the 700 frames" in caplog.text


LEVELS = np.random.default_rng(0).integers(0, 256, (40, 160), np.uint8)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (np.dstack([LEVELS] * 3)[::2, ::2], "thumbnail and not depth"),
        (LEVELS, "thumbnail and not depth"),
        (LEVELS.astype(np.float32), "8-bit thumbnail"),
        (LEVELS.astype(np.float32) / 255, "8-bit thumbnail"),
        (LEVELS.astype(np.uint16), "8-bit thumbnail"),
        (LEVELS.astype(np.uint16) * 257, "8-bit thumbnail"),
        (np.full((20, 80), 0.3, np.float32), "80x20; expected 160x80 or 160x40"),
        (np.full((40, 160), 7.3, np.float32), "inverse range in 1/m, not range"),
    ],
)
def test_what_is_not_inverse_range_is_refused(folder, pixels, cause):
    Image.fromarray(pixels).save(folder / TRUTH)
    with pytest.raises(InputError, match=rf"00701\.tiff.*{cause}"):
        open_dataset(folder, "test")


@pytest.mark.parametrize("kept", [0, 0.1, 0.5, 0.9])
def test_a_cut_truth_is_refused(folder, kept):
    content = (folder / TRUTH).read_bytes()
    (folder / TRUTH).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=r"00701\.tiff"):
        open_dataset(folder, "test")


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "config.yaml").unlink(), "has no config.yaml"),
        (lambda folder: edit(folder / "config.yaml", "depth: 0.5", "depth: 55"), "min_depth is '55'; expected metres"),
        (lambda folder: edit(folder / "config.yaml", "sweep_", ""), "omnimvs_sweep_min_depth is missing"),
        (lambda folder: shutil.rmtree(folder / "omnidepth_gt_160"), "has no omnidepth_gt_640"),
        (lambda folder: shutil.rmtree(folder / "cam4"), "cam4 holds no frame of sunny's test split"),
        (lambda folder: (folder / "cam4/0701.png").rename(folder / "cam4/0702.png"), "no frame .* is in all of"),
        (lambda folder: shutil.copy(folder / "cam4/0701.png", folder / "cam4/701.png"), "both the same frame"),
        (lambda folder: Image.new("L", (64, 32)).save(folder / "cam1/0701.png"), "0701.png: cam1 is 64x32"),
    ],
)
def test_a_faulty_folder_is_refused_with_the_cause(folder, damage, cause):
    damage(folder)
    with pytest.raises(InputError, match=cause):
        open_dataset(folder, "test").images(0)


def test_a_folder_must_say_which_data_set_it_is(folder):
    with pytest.raises(InputError, match="use one of omnithings, omnihouse"):
        open_dataset(folder.rename(folder.with_name("download")), "test")


def test_the_published_sunny_calibration_is_centred_on_the_truth(real_data, folder):
    shutil.copy(real_data / "omni" / "omnimvs_sunny" / "config.yaml", folder)
    dataset = open_dataset(folder, "test")
    assert dataset.min_range_m == 1.65
    np.testing.assert_allclose(dataset.rig.body_from_rig, np.eye(4), atol=1e-9)
