import cv2
import numpy as np
import pytest
from PIL import Image

from geo_perception.errors import InputError
from geo_perception.io import images
from geo_perception.io.images import read_image, to_uint8, write_image

RGB = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
GREY = RGB[..., 0]


@pytest.mark.parametrize("name", ["caméra/é.png", "a.PNG", "a.bmp", "a.tiff", "a.pnm"])
@pytest.mark.parametrize("image", [RGB, GREY], ids=["rgb", "grey"])
def test_what_is_written_is_read_back(tmp_path, name, image):
    write_image(tmp_path / name, image)
    np.testing.assert_array_equal(np.asarray(Image.open(tmp_path / name)), image)
    np.testing.assert_array_equal(read_image(tmp_path / name), image)


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize(("suffix", "image"), [(".png", RGB), (".png", GREY), (".tif", RGB), (".pgm", GREY)])
def test_deep_images_use_the_whole_8_bit_range(tmp_path, bits, suffix, image):
    path = tmp_path / f"deep{suffix}"
    cv2.imwrite(str(path), (image[..., ::-1] if image.ndim == 3 else image).astype(np.uint16) << (bits - 8))
    np.testing.assert_array_equal(read_image(path), image)


def test_a_dark_16_bit_image_stays_dark_in_either_byte_order():
    assert to_uint8(np.array([0, 40], ">u2")).tolist() == [0, 10]


@pytest.mark.parametrize(("mode", "plain"), [("RGBA", "RGB"), ("LA", "L"), ("P", "RGB"), ("1", "L")])
def test_alpha_and_palettes_are_flattened(tmp_path, mode, plain):
    image = Image.fromarray(RGB).convert(mode)
    image.save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), np.asarray(image.convert(plain)))


def test_exif_rotation_is_ignored(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (64, 48), (200, 100, 0)).save(tmp_path / "a.jpg", exif=exif)
    np.testing.assert_allclose(read_image(tmp_path / "a.jpg"), np.full((48, 64, 3), (200, 100, 0)), atol=3)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".tif", ".ppm", ".webp"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.95])
def test_a_file_cut_short_is_refused_quietly(tmp_path, capfd, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    write_image(path, RGB)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name):
        read_image(path)
    assert capfd.readouterr().err == ""


def test_missing_float_and_oversized_images_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "a.tif"
    with pytest.raises(InputError, match="No such file"):
        read_image(path)
    cv2.imwrite(str(path), GREY.astype(np.float32))
    with pytest.raises(InputError, match="float32"):
        read_image(path)
    monkeypatch.setattr(images, "MAX_PIXELS", 100)
    with pytest.raises(InputError, match="64x48"):
        read_image(path)
