"""sensor_msgs/Image and CompressedImage as arrays of bytes: grey (H, W) or RGB (H, W, 3)."""

from dataclasses import dataclass

import cv2
import numpy as np

from geo_perception.arrays import Array, ByteArray
from geo_perception.errors import InputError
from geo_perception.io.images import image_from_bytes, to_uint8
from geo_perception.io.messages import Message


@dataclass(frozen=True)
class _Encoding:
    channels: int
    to_rgb: int | None = None  # an OpenCV conversion
    sample_bytes: int = 1
    block: tuple[int, int] = (1, 1)  # the rows and columns that share their colour
    chroma_plane: bool = False  # half as many rows again, below the image


# ROS names a Bayer pattern from its first row, OpenCV from its second row and column.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2RGB,
    "bggr": cv2.COLOR_BayerRG2RGB,
    "gbrg": cv2.COLOR_BayerGR2RGB,
    "grbg": cv2.COLOR_BayerGB2RGB,
}
_PLAIN = {
    "mono": (1, None),
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    **{f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()},
}
ENCODINGS = {
    **{f"{name}{8 * size}": _Encoding(*layout, size) for name, layout in _PLAIN.items() for size in (1, 2)},
    # Types that name no colours are taken to be in OpenCV's order.
    "8UC1": _Encoding(1),
    "8UC3": _Encoding(3, cv2.COLOR_BGR2RGB),
    "8UC4": _Encoding(4, cv2.COLOR_BGRA2RGB),
    "16UC1": _Encoding(1, sample_bytes=2),
    **dict.fromkeys(("yuv422", "uyvy"), _Encoding(2, cv2.COLOR_YUV2RGB_UYVY, block=(1, 2))),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), _Encoding(2, cv2.COLOR_YUV2RGB_YUY2, block=(1, 2))),
    "nv12": _Encoding(1, cv2.COLOR_YUV2RGB_NV12, block=(2, 2), chroma_plane=True),
    "nv21": _Encoding(1, cv2.COLOR_YUV2RGB_NV21, block=(2, 2), chroma_plane=True),
}


def decode_image(message: Message) -> ByteArray:
    """The pixels of either kind of message. 8-bit grey and RGB are views of its data, not copies."""
    if hasattr(message, "format"):
        return _decompress(message)
    return _converted(to_uint8(_samples(message)), ENCODINGS[message.encoding].to_rgb)


def check_image(message: Message) -> None:
    """Raise what `decode_image` would, as far as that can be told without reading the pixels."""
    if not hasattr(message, "format"):
        _samples(message)


def split_side_by_side(image: ByteArray, cameras: int) -> list[ByteArray]:
    """Views of equal width, from the left."""
    if image.shape[1] % cameras:
        raise InputError(f"the image is {image.shape[1]} pixels wide, which is not {cameras} equal images side by side")
    return np.hsplit(image, cameras)


def _samples(message: Message) -> Array:
    """A view of the data, without each row's padding."""
    if message.encoding not in ENCODINGS:
        raise InputError(f"the encoding {message.encoding!r} is unknown; send rgb8, bgr8, mono8, Bayer or YUV images")
    encoding, height, width = ENCODINGS[message.encoding], message.height, message.width
    found = f"the {width}x{height} {message.encoding} image"
    if min(height, width) == 0:
        raise InputError(f"{found} is empty")
    if height % encoding.block[0] or width % encoding.block[1]:
        raise InputError(f"{found} has an odd size, which that encoding cannot hold")

    data = np.frombuffer(message.data, np.uint8)
    rows, step, row_bytes = height, message.step, width * encoding.channels * encoding.sample_bytes
    if encoding.chroma_plane:
        rows = height * 3 // 2
        if len(data) == step * height == width * rows:  # a driver that counts the chroma plane in `step`
            step = width
    if step < row_bytes:
        raise InputError(f"{found} has a step of {step} bytes; expected at least {row_bytes}")
    if len(data) < rows * step:
        raise InputError(f"{found} is truncated: it has {len(data)} bytes of {rows * step}")

    sample = np.dtype(f"{'>' if message.is_bigendian else '<'}u{encoding.sample_bytes}")
    strides = step, encoding.channels * sample.itemsize, sample.itemsize
    samples = np.ndarray((rows, width, encoding.channels), sample, data.data, strides=strides)
    return samples[..., 0] if encoding.channels == 1 else samples


def _decompress(message: Message) -> ByteArray:
    """image_transport's format reads like "rgb8; jpeg compressed bgr8": the original, the codec, what it was given."""
    original, _, codec = message.format.partition(";")
    if "compressedDepth" in codec:
        raise InputError(f"the format {message.format!r} holds depth; send the camera's JPEG or PNG images")
    image = image_from_bytes(bytes(message.data), f"the {message.format!r} data")
    if image.ndim == 2 and original.startswith("bayer_") and original in ENCODINGS:
        return _converted(image, ENCODINGS[original].to_rgb)
    # A codec takes what it is given for BGR.
    return _converted(image, cv2.COLOR_BGR2RGB if image.ndim == 3 and "compressed rgb" in codec else None)


def _converted(image: ByteArray, code: int | None) -> ByteArray:
    return image if code is None else np.asarray(cv2.cvtColor(image, code), np.uint8)
