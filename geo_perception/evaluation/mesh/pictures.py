"""Surfaces coloured by error, and the curves of their distances."""

from io import BytesIO

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter

from geo_perception.arrays import ByteArray, FloatArray
from geo_perception.evaluation.mesh.scores import holding
from geo_perception.evaluation.mesh.scoring import MeshEvaluation
from geo_perception.evaluation.mesh.splats import splat
from geo_perception.evaluation.mesh.surface import Surface
from geo_perception.geometry import pose_from_rpy

SIDE_PX = 420
IGNORED = "#6e6e76"
SIGNED = colormaps["RdYlBu_r"].with_extremes(bad=IGNORED)
UNSIGNED = LinearSegmentedColormap.from_list("unsigned", SIGNED(np.linspace(0.5, 1, 6))).with_extremes(bad=IGNORED)
_MOST_POINTS = 400_000
# From the truth's principal axes: a little off the broad side, from straight behind that, and from a narrow side.
_TURNS = [pose_from_rpy(0, np.radians(angles))[:3, :3] for angles in ((20, 25, 0), (20, 205, 0), (110, 25, 0))]


def legend(colours: Colormap) -> list[str]:
    return [f"#{bytes(colour[:3]).hex()}" for colour in colours(np.linspace(0, 1, 11), bytes=True)]


def views_of(points: FloatArray, levels: FloatArray, colours: Colormap, truth: Surface) -> list[ByteArray]:
    """Three orthographic views, framed on the truth. A level runs from 0 to 1, and NaN is ignored."""
    if len(points) > _MOST_POINTS:
        chosen = np.random.default_rng(0).integers(len(points), size=_MOST_POINTS)
        points, levels = points[chosen], levels[chosen]
    paint = colours(levels.clip(0, 1))[:, :3]
    radius = int(np.clip(round(1.7 * SIDE_PX / len(points) ** 0.5), 1, 5))
    pictures = []
    for turn in _TURNS:
        axes = (turn @ truth.axes).T
        low, high = np.percentile((truth.sketch - truth.centre) @ axes, (0.1, 99.9), axis=0)
        per_unit = 0.85 * SIDE_PX / (float((high - low)[:2].max()) or 1.0)
        seen = ((points - truth.centre) @ axes - (low + high) / 2) * per_unit
        depth, owners = splat(seen[:, :2] + SIDE_PX / 2, seen[:, 2], (SIDE_PX, SIDE_PX), radius)
        shaded = paint[owners] * _light(depth, radius + 1)[..., None]
        pictures.append((255 * np.where(owners[..., None] >= 0, shaded, 1)).astype(np.uint8))
    return pictures


def _light(depth: FloatArray, blur_px: float) -> FloatArray:
    """Darker where the surface turns away, which shows the shape without hiding the colour."""
    drawn = np.isfinite(depth)
    smooth = gaussian_filter(np.where(drawn, depth, 0), blur_px) / gaussian_filter(drawn * 1.0, blur_px).clip(1e-9)
    down, across = np.gradient(smooth)
    return 0.55 + 0.42 / np.sqrt(1 + down**2 + across**2)


def curves(evaluation: MeshEvaluation) -> bytes:
    """A PNG of accuracy and completeness against distance, and of the signed distances."""
    score, signed = evaluation.score, evaluation.vertex_distances
    figure = Figure(figsize=(13, 3.6), dpi=100)
    figure.subplots_adjust(0.055, 0.15, 0.985, 0.9, wspace=0.22)
    plots = figure.subplots(1, 3 if score.signed else 2)
    reach = max(3 * score.threshold, 1.5 * score.accuracy)
    _curve(plots[0], np.abs(signed), reach, (score.accuracy, score.percentile))
    plots[0].set(title="Accuracy", xlabel="Distance to the truth", ylabel="% of the result's vertices within it")
    back = evaluation.back.distances
    _curve(plots[1], back, max(reach, 1.5 * holding(back, 50)), (score.threshold, 100 * score.completeness))
    plots[1].set(title="Completeness", xlabel="Distance to the result", ylabel="% of the truth within it")
    if score.signed:
        counts, edges = np.histogram(signed, 81, (-reach, reach))
        plots[2].stairs(100 * counts / len(signed), edges, fill=True)
        plots[2].axvline(0, color="black", linewidth=0.7)
        plots[2].locator_params(axis="x", nbins=5)
        plots[2].set(title="Signed distance", xlabel="Inside the truth (-) or outside (+)", ylabel="% of vertices")
    content = BytesIO()
    figure.savefig(content, format="png", metadata={"Software": None})
    return content.getvalue()


def _curve(plot: Axes, distances: FloatArray, reach: float, mark: tuple[float, float]) -> None:
    steps = np.union1d(np.linspace(0, reach, 300), mark[:1])
    plot.plot(steps, 100 * np.searchsorted(np.sort(distances), steps, "right") / len(distances))
    plot.plot([mark[0], mark[0], 0], [0, mark[1], mark[1]], ":o", color="black", markevery=[1], linewidth=1)
    plot.set(xlim=(0, reach), ylim=(0, 102))
    plot.locator_params(axis="x", nbins=5)
    plot.grid(alpha=0.3)
