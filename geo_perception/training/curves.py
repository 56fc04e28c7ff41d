"""A run's losses, as a table and as a picture."""

import json
from pathlib import Path

from matplotlib.figure import Figure

from geo_perception.atomic import atomic_write, write_text


def write_curves(folder: Path, history: list[dict[str, float]]) -> None:
    write_text(folder / "losses.json", json.dumps(history, indent=1))
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="Step", ylabel="Loss", yscale="log")
    for name in sorted({name for row in history for name in row} - {"step", "minutes"}):
        axes.plot(*zip(*((row["step"], row[name]) for row in history if name in row), strict=True), ".-", label=name)
    axes.grid(which="both", alpha=0.3)
    figure.legend(loc="outside right upper")
    with atomic_write(folder / "losses.png") as stream:
        figure.savefig(stream, format="png")
