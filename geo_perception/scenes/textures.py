"""The texture atlas: procedural noise, grids and patterns, then photographs, with mip levels."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from geo_perception.arrays import Array, ByteArray

SIZE = 256
NOISE, GRIDS, PATTERNS = range(48), range(48, 96), range(96, 288)
FIRST_PHOTO = PATTERNS.stop


def noise(rng: np.random.Generator, stretch: float = 1.0) -> Array:
    """Seamless 1/f noise around 0.5."""
    f = np.hypot(np.fft.fftfreq(SIZE)[:, None] * stretch, np.fft.rfftfreq(SIZE)[None]) + 1 / SIZE
    field = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(SIZE, SIZE))) / f ** rng.uniform(0.9, 2.0))
    return 0.5 + 0.16 * (field - field.mean()) / field.std()


def cells(rng: np.random.Generator, stagger: bool = False) -> tuple[Array, Array]:
    """Bars between the cells of a grid (or of stripes), and a random shade for each cell."""
    nx, ny = rng.choice([2, 4, 4, 8, 8], 2)
    y, x = np.mgrid[:SIZE, :SIZE] / SIZE
    y, x = y * ny, x * nx + stagger * 0.5 * np.floor(y * ny)
    width = np.exp(rng.uniform(np.log(0.04), np.log(0.45)))
    style = rng.random()
    bars = ((x % 1 < width) & (style < 0.85)) | ((y % 1 < width) & (style > 0.3))
    return bars, rng.normal(size=(ny, nx))[y.astype(int), x.astype(int) % nx]


def pattern(rng: np.random.Generator) -> Array:
    """Tiles, bricks, windows, wood grain, or scattered shapes and lettering."""
    style = rng.random()
    if style < 0.5:
        bars, shade = cells(rng, rng.random() < 0.3)
        grey = np.where(bars, rng.uniform(0.1, 0.8), rng.uniform(0.3, 0.6) + shade * rng.uniform(0, 0.35) ** 2)
        return (grey + (noise(rng) - 0.5) * rng.uniform(0, 0.4))[..., None].repeat(3, 2)
    if style < 0.62:
        return noise(rng, rng.choice([0.08, 12]))[..., None].repeat(3, 2)
    image = np.full((SIZE, SIZE, 3), 128, np.uint8)
    for _ in range(int(np.exp(rng.uniform(1, 6)))):
        colour = np.clip(rng.uniform(20, 235) + rng.normal(0, 22, 3), 0, 255).tolist()
        x, y = rng.integers(0, SIZE, 2).tolist()
        w, h = np.exp(rng.uniform(0.7, 4, 2)).astype(int).tolist()
        shape = rng.integers(4) if style < 0.85 else 0
        if shape == 0:
            cv2.rectangle(image, (x - w, y - h), (x + w, y + h), colour, -1)
        elif shape == 1:
            cv2.ellipse(image, (x, y), (w, h), rng.uniform(0, 180), 0, 360, colour, -1)
        elif shape == 2:
            cv2.line(image, (x, y), rng.integers(0, SIZE, 2).tolist(), colour, 1 + w // 12)
        else:
            cv2.putText(image, "".join(map(chr, rng.integers(65, 91, 6))), (x - 40, y), 0, 0.3 + w / 40, colour, 2)
    return image / 255


def pack(image: Array) -> Array:
    """RGB in 0..1 -> one int32 per texel, all mip levels end to end."""
    level: Array = image.astype(np.float32)
    words = []
    for _ in range(8):
        rgb = (level.clip(0, 1) * 255 + 0.5).astype(np.int32).reshape(-1, 3)
        words.append(rgb[:, 0] | rgb[:, 1] << 8 | rgb[:, 2] << 16)
        level = cv2.resize(level, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.concatenate(words)


def build_atlas(photos: Sequence[ByteArray] = (), seed: int = 0) -> Array:
    """(textures, texels) int32. `photos` are RGB or grey; another `seed` gives other procedural textures."""
    rng = np.random.default_rng(seed)
    rows = [pack(noise(rng)[..., None].repeat(3, 2)) for _ in NOISE]
    rows += [pack(cells(rng)[0][..., None].repeat(3, 2)) for _ in GRIDS]
    rows += [pack(pattern(rng)) for _ in PATTERNS]
    for photo in photos:
        image = np.atleast_3d(cv2.resize(photo, (SIZE, SIZE), interpolation=cv2.INTER_AREA)) * np.full(3, 1 / 255)
        rows.append(pack(image * np.clip(0.48 / (image.mean() + 1e-3), 0.6, 1.5)))
    return np.stack(rows)


@cache
def procedural_atlas() -> Array:
    return build_atlas()
