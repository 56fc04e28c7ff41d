"""A range estimate beside its truth, as one HTML file that works offline."""

import base64
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from geo_perception.arrays import Array, ByteArray, FloatArray
from geo_perception.atomic import write_text
from geo_perception.evaluation.range_metrics import RangeScore, relative_error
from geo_perception.io.images import image_to_bytes
from geo_perception.omni import OmniResult
from geo_perception.omni.preview import colour_range
from geo_perception.scenes import RigFrame

WORST_ERROR = 0.25  # where the error picture saturates


def data_url(picture: Array) -> str:
    return "data:image/png;base64," + base64.b64encode(image_to_bytes(picture, Path("picture.png"))).decode()


def colour_error(range_m: FloatArray, truth_m: FloatArray) -> ByteArray:
    """White for no error, red for WORST_ERROR and more, black for no answer."""
    error = np.minimum(relative_error(range_m, truth_m) / WORST_ERROR, 1)[..., None]
    return np.nan_to_num(255 - error * (55, 255, 255)).astype(np.uint8)


def write_range_report(
    path: Path, caption: str, frame: RigFrame, result: OmniResult, score: RangeScore, min_range_m: float
) -> None:
    ticks = min_range_m * np.array([[1, 2, 4, 8, 20, 100]])
    legend = [f"{tick:.3g} m" for tick in ticks[0]] + ["beyond reach", "too close", "unknown"]
    colours = colour_range(np.append(ticks, [[np.inf, -np.inf, np.nan]], 1), min_range_m)[0]
    panoramas = {
        "Estimated range": colour_range(result.range, min_range_m),
        "True range": colour_range(frame.range, min_range_m),
        f"Error: white is none, red is {WORST_ERROR:.0%} or more": colour_error(result.range, frame.range),
        "Confidence: white is certain": (255 * result.confidence).astype(np.uint8),
        "Panorama, stitched at the estimated range": result.panorama,
    }
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    page = pages.get_template("report.html").render(
        caption=caption,
        score=score,
        legend=zip(legend, (f"#{bytes(colour).hex()}" for colour in colours), strict=True),
        cameras=[data_url(image) for image in frame.images],
        panoramas={title: data_url(picture) for title, picture in panoramas.items()},
    )
    write_text(path, page)
