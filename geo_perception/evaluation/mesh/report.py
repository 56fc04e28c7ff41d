"""A mesh evaluation as one HTML file that works offline."""

from pathlib import Path

import numpy as np

from geo_perception.evaluation.mesh.pictures import IGNORED, SIGNED, UNSIGNED, curves, legend, views_of
from geo_perception.evaluation.mesh.scoring import MeshEvaluation
from geo_perception.evaluation.pages import data_url, png_url, write_page

_SATURATED_THRESHOLDS = 2


def write_mesh_report(path: Path, evaluation: MeshEvaluation, result_name: str, truth_name: str) -> None:
    score, there, back, truth = evaluation.score, evaluation.there, evaluation.back, evaluation.truth
    worst = _SATURATED_THRESHOLDS * score.threshold
    low, colours = (-worst, SIGNED) if score.signed else (0.0, UNSIGNED)
    levels = np.where(evaluation.ignored, np.nan, (there.signed - low) / (worst - low))
    sides = [
        {
            "title": f"The result, by {'signed ' if score.signed else ''}distance to the truth",
            "views": map(data_url, views_of(there.points, levels, colours, truth)),
            "legend": legend(colours),
            "low": low,
            "ignored": IGNORED if evaluation.ignored.any() else None,
        },
        {
            "title": "The truth, by distance to the result",
            "views": map(data_url, views_of(back.points, back.distances / worst, UNSIGNED, truth)),
            "legend": legend(UNSIGNED),
            "low": 0.0,
            "ignored": None,
        },
    ]
    names = {"result": result_name, "truth": truth_name}
    write_page(
        path, "mesh/report.html", score=score, sides=sides, worst=worst, curves=png_url(curves(evaluation)), **names
    )
