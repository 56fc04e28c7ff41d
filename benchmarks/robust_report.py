"""Quality against time as a Markdown table and a picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

KINDS = {"E": "Essential matrix, AUC@10°", "F": "Fundamental matrix, AUC@10°", "H": "Homography, AUC@10 px"}
DEFAULT = "default"
CAPTION = (
    "Up and to the left is better. Dashed lines use match scores. Our dots are time budgets, our stars have none. "
    "A peer's dots are its iteration limits, from 100 in steps of ten times."
)
_STAR: dict[str, Any] = {"marker": "*", "markersize": 14, "zorder": 4}
_LOOKS = {  # name, colour, marker
    "ours": ("geo_perception", "#d62728", "o"),
    "ours-paper": ("geo_perception, paper's search", "black", "*"),
    "cv-ransac": ("OpenCV RANSAC", "#8c8c8c", "v"),
    "cv-magsac": ("OpenCV MAGSAC", "#009e73", "^"),
    "cv-accurate": ("OpenCV ACCURATE", "#56b4e9", "<"),
    "poselib": ("PoseLib", "#1f4fb4", "s"),
    "superansac": ("SupeRANSAC", "#9467bd", "D"),
    "gcransac": ("GC-RANSAC", "#e69f00", "P"),
    "colmap": ("COLMAP", "#8c564b", "X"),
}


@dataclass(frozen=True)
class Result:
    method: str
    budget: str
    kind: str
    auc: float
    mean_ms: float
    ratio: float  # of its time to PoseLib's, given scores and 100 iterations


def table(results: Sequence[Result]) -> str:
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for r in results:
        rows.setdefault((r.method, r.budget), {})[r.kind] = f"{r.auc:.1f} | {r.mean_ms:.2f} | {r.ratio:.2f}"
    lines = ["Method | Budget | " + " | ".join(f"{kind} AUC@10 | ms | x PoseLib" for kind in KINDS)]
    lines.append(" | ".join(["---"] * (2 + 3 * len(KINDS))))
    for (method, budget), cells in rows.items():
        lines.append(" | ".join([_label(method), budget, *(cells.get(kind, "- | - | -") for kind in KINDS)]))
    return "\n".join(f"| {line} |" for line in lines)


def draw(results: Sequence[Result], path: Path) -> None:
    figure = Figure(figsize=(14, 6), layout="constrained")
    for axes, kind in zip(figure.subplots(1, len(KINDS)), KINDS, strict=True):
        _panel(axes, [result for result in results if result.kind == kind])
        axes.set(title=KINDS[kind], xlabel="Mean CPU time for a pair, ms")
    lines = {str(line.get_label()): line for axes in figure.axes for line in axes.get_legend_handles_labels()[0]}
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=6, frameon=False, handlelength=3.5)
    figure.suptitle(CAPTION, fontsize=10, color="#444444")
    figure.savefig(path, dpi=110)


def _panel(axes: Axes, results: Sequence[Result]) -> None:
    for method in dict.fromkeys(result.method for result in results):
        own = [result for result in results if result.method == method]
        style = _style(method)
        axes.plot([r.mean_ms for r in own], [r.auc for r in own], label=_label(method), **style)
        for r in own:
            if r.budget == DEFAULT:
                axes.plot(r.mean_ms, r.auc, **style | _STAR)
    axes.set_xscale("log")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.grid(alpha=0.25)


def _label(method: str) -> str:
    return _LOOKS[method.removesuffix("+score")][0] + (" + scores" if method.endswith("+score") else "")


def _style(method: str) -> dict[str, Any]:
    _, colour, marker = _LOOKS[method.removesuffix("+score")]
    style = {"color": colour, "marker": marker, "markersize": 5, "linewidth": 1.2}
    if method.startswith("ours"):
        style |= {"linewidth": 2, "zorder": 3}
    return style | ({"linestyle": "--", "markerfacecolor": "white"} if method.endswith("+score") else {})
