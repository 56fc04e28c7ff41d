"""A range estimate beside its truth, as one HTML file that works offline."""

from pathlib import Path

import numpy as np

from geo_perception.arrays import ByteArray, FloatArray
from geo_perception.evaluation.pages import data_url, write_page
from geo_perception.evaluation.range_metrics import RangeScore, relative_error
from geo_perception.omni import OmniResult
from geo_perception.omni.preview import colour_range
from geo_perception.scenes import RigFrame

WORST_ERROR = 0.25  # where the error picture saturates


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
    write_page(
        path,
        "report.html",
        caption=caption,
        score=score,
        legend=zip(legend, (f"#{bytes(colour).hex()}" for colour in colours), strict=True),
        cameras=[data_url(image) for image in frame.images],
        panoramas={title: data_url(picture) for title, picture in panoramas.items()},
    )
