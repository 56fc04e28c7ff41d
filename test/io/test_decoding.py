import array
from io import BytesIO
from types import SimpleNamespace

import numpy as np
import pytest
from image_messages import GREY_ENCODINGS, PICTURE, image_fields
from PIL import Image

from geo_perception.errors import InputError
from geo_perception.io.decoding import ENCODINGS, check_image, decode_image, split_side_by_side

GREY = PICTURE[..., 1]


def raw(encoding, padding=0, big_endian=False, **changes):
    return SimpleNamespace(**{**image_fields(encoding, padding, big_endian), **changes})


def compressed(pixels, codec, form, cut=0):
    stream = BytesIO()
    Image.fromarray(np.ascontiguousarray(pixels)).save(stream, codec, quality=95)
    return SimpleNamespace(format=form, data=array.array("B", stream.getvalue()[: -cut or None]))


def worst_error(image, truth):
    """Away from the border, where demosaicing has to guess."""
    assert (image.shape, image.dtype) == (truth.shape, np.uint8)
    return np.abs(image.astype(int) - truth)[2:-2, 2:-2].max()


@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (6, False), (3, True)])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_picture_back(encoding, padding, big_endian):
    lossy = encoding.startswith(("bayer", "yu", "uy", "nv"))
    truth = GREY if encoding in GREY_ENCODINGS else PICTURE
    assert worst_error(decode_image(raw(encoding, padding, big_endian)), truth) <= (5 if lossy else 0)


@pytest.mark.parametrize("encoding", ["mono8", "rgb8"])
def test_grey_and_rgb_are_not_copied(encoding):
    message = raw(encoding, padding=4)
    assert np.shares_memory(decode_image(message), np.frombuffer(message.data, np.uint8))


def test_a_twelve_bit_sensor_is_not_dark():
    message = raw("mono16", data=(GREY.astype("<u2") << 4).tobytes())
    assert worst_error(decode_image(message), GREY) == 0


def test_nv12_may_count_its_chroma_in_the_step():
    assert worst_error(decode_image(raw("nv12", step=GREY.shape[1] * 3 // 2)), PICTURE) <= 5


@pytest.mark.parametrize("read", [check_image, decode_image])
@pytest.mark.parametrize(
    ("encoding", "changes", "cause"),
    [
        ("rgb8", {"data": bytes(100)}, "truncated: it has 100 bytes"),
        ("nv12", {"data": GREY.tobytes()}, "truncated"),
        ("rgb8", {"step": 64}, "step of 64"),
        ("rgb8", {"height": 0}, "empty"),
        ("yuyv", {"width": 63}, "odd size"),
        ("mono8", {"encoding": "32FC1"}, "'32FC1' is unknown"),
    ],
)
def test_a_bad_image_names_its_fault(read, encoding, changes, cause):
    with pytest.raises(InputError, match=cause):
        read(SimpleNamespace(**{**image_fields(encoding), **changes}))


@pytest.mark.parametrize(
    ("pixels", "codec", "form", "truth"),
    [
        (PICTURE, "JPEG", "jpg", PICTURE),
        (PICTURE, "PNG", "rgb8; png compressed bgr8", PICTURE),
        (PICTURE[..., ::-1], "PNG", "rgb8; png compressed rgb8", PICTURE),
        (GREY, "JPEG", "mono8; jpeg compressed ", GREY),
        (GREY.astype(np.uint16) << 8, "PNG", "16UC1; png compressed ", GREY),
        (np.reshape(raw("bayer_grbg8").data, GREY.shape), "PNG", "bayer_grbg8; png compressed ", PICTURE),
    ],
)
def test_compressed_images_follow_their_format(pixels, codec, form, truth):
    assert worst_error(decode_image(compressed(pixels, codec, form)), truth) <= 6


@pytest.mark.parametrize("codec", ["JPEG", "PNG"])
@pytest.mark.parametrize("cut", [40, 10**6])
def test_a_compressed_image_that_is_cut_short_is_refused(codec, cut):
    with pytest.raises(InputError, match=r"can't be read|not an image"):
        decode_image(compressed(PICTURE, codec, codec.lower(), cut))


def test_side_by_side_images_split_from_the_left():
    left, right = split_side_by_side(np.hstack([PICTURE, 255 - PICTURE]), 2)
    assert np.array_equal(left, PICTURE)
    assert np.array_equal(right, 255 - PICTURE)
    with pytest.raises(InputError, match="64 pixels wide"):
        split_side_by_side(PICTURE, 3)


def bag_images(path):
    with pytest.importorskip("rosbags.highlevel").AnyReader([path]) as reader:
        connections = [connection for connection in reader.connections if connection.msgtype.endswith("Image")]
        return {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages(connections)}


def test_a_real_robots_compressed_images_match_its_raw_ones(real_data):
    originals = bag_images(real_data / "bags/ctu_raw.bag")
    copies = bag_images(real_data / "bags/ctu_compressed.bag")
    assert len(originals) == 4
    for topic, message in originals.items():
        original, copy = decode_image(message), decode_image(copies[f"{topic}/compressed"])
        assert np.corrcoef(original.ravel(), copy.ravel())[0, 1] > 0.98
        np.testing.assert_allclose(copy.mean((0, 1)), original.mean((0, 1)), atol=1)  # red and blue are 3.6 apart


def test_other_real_images_decode_and_compressed_depth_is_refused(real_data):
    (photo,) = bag_images(real_data / "bags/aruco_images.bag").values()
    assert decode_image(photo).shape == (960, 1280, 3)
    for message in bag_images(real_data / "bags/realsense_single_depth_color.bag").values():
        assert decode_image(message).shape[:2] == (480, 640)
    (depth,) = bag_images(real_data / "bags/ctu_compressedDepth.bag").values()
    with pytest.raises(InputError, match="holds depth"):
        decode_image(depth)
