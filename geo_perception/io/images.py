"""Image files: pictures as 8-bit grey (H, W) or RGB (H, W, 3), and depth as it is stored."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageSequence, UnidentifiedImageError

from geo_perception.arrays import Array, ByteArray
from geo_perception.atomic import write_bytes
from geo_perception.errors import InputError

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"})
MAX_PIXELS = 64_000_000
MAX_FILE_BYTES = 512 * 2**20
_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "TIFF", "WEBP")
_SENSOR_BITS = (10, 12, 14, 16)
_DEPTH_TYPES = {"F": np.float32, "I;16": np.uint16, "I;16B": np.uint16, "I": np.uint16}  # "I": a PNG in Pillow 9


def read_image(path: Path | str) -> ByteArray:
    """The pixels as the sensor laid them out: EXIF rotation is ignored, and so is alpha."""
    return np.require(image_from_bytes(_content(Path(path)), str(path)), requirements="W")


def image_from_bytes(data: bytes, name: str) -> ByteArray:
    """An image file's content, possibly read-only. Errors call it `name`."""
    with _decoding(name):
        return to_uint8(_decode(data))


def read_depth_image(path: Path) -> Array:
    """The first page with one deep channel, as stored: float32 or uint16 (H, W). A TIFF's preview is passed over."""
    data = _content(path)
    with _decoding(str(path)):
        for page in ImageSequence.Iterator(Image.open(BytesIO(data), formats=_FORMATS)):
            if page.mode in _DEPTH_TYPES:
                return np.array(_vetted(page)).astype(_DEPTH_TYPES[page.mode])
    raise InputError(
        f"{path} holds only an 8-bit or colour picture, a thumbnail and not depth; many programs keep only a TIFF's "
        "first page, so use the file as it was published"
    )


def to_uint8(array: Array) -> ByteArray:
    """Keep the top 8 bits of the fewest of 10, 12, 14 or 16 that hold the brightest pixel; 8-bit input is unchanged."""
    if array.dtype == np.uint8:
        return array
    if (array.dtype.kind, array.dtype.itemsize) != ("u", 2):
        raise InputError(f"the pixels are {array.dtype.name}; expected unsigned 8 or 16 bits")
    brightest = int(array.max(initial=0))
    bits = next(bits for bits in _SENSOR_BITS if brightest < 1 << bits)
    return (array >> (bits - 8)).astype(np.uint8)


def write_image(path: Path | str, image: ByteArray) -> None:
    """Write grey or RGB in the format that the suffix names. Readers never see a part of the file."""
    write_bytes(Path(path), image_to_bytes(image, Path(path)))


def image_to_bytes(image: ByteArray, path: Path) -> bytes:
    """Grey or RGB as the content of a file of this name."""
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise InputError(f"{path} has no image suffix; expected one of {', '.join(sorted(IMAGE_SUFFIXES))}")
    written, encoded = cv2.imencode(path.suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image)
    if not written:
        raise InputError(f"{path} can't hold an image of shape {image.shape}; use .png")
    return encoded.tobytes()


def _content(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}") from None


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    """Turn whatever a bad file makes the decoders raise into an InputError."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")
            yield
    except UnidentifiedImageError:
        raise InputError(f"{name} is not an image; expected one of {', '.join(_FORMATS)}") from None
    except (OSError, SyntaxError, ValueError, TypeError, LookupError, Image.DecompressionBombError, cv2.error) as error:
        raise InputError(f"{name} can't be read: {' '.join(str(error).split())}") from None


def _vetted(page: Image.Image) -> Image.Image:
    if page.width * page.height > MAX_PIXELS:
        raise InputError(f"it is {page.width}x{page.height}; the limit is {MAX_PIXELS // 10**6} megapixels")
    return page


def _decode(data: bytes) -> Array:
    """Pillow vets the file, as OpenCV prints its complaints and pads a cut JPEG; only OpenCV keeps 16-bit colour."""
    image = Image.open(BytesIO(data), formats=_FORMATS)
    grey = Image.getmodebase(_vetted(image).mode) == "L"
    if image.format in ("JPEG", "MPO"):
        return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
    if image.format == "PNG":
        image.verify()  # checksums only, which is quick
    elif not any(tile[0].startswith("ppm") for tile in image.tile):  # Pillow takes seconds over a deep PNM
        image.load()
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION | (cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise InputError("its data is corrupt")
    return pixels if grey else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
