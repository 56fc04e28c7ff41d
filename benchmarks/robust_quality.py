"""Quality against time on real matches, for us and every peer, as a table and a picture.

Needs matplotlib, poselib, pycolmap, pygcransac and pysuperansac. Results are kept, so a run only fills the gaps.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")  # read at import

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import click
from robust_cases import Case, auc, load_cases
from robust_methods import PEERS, REFERENCE, Estimator, ours
from robust_report import DEFAULT, KINDS, Result, draw, table

from geo_perception.atomic import write_text

REPOSITORY = Path(__file__).resolve().parents[1]
BUDGETS_MS = (0.25, 0.5, 1)
ITERATIONS = (100, 1000, 10000)

Variant = tuple[str, str, Estimator]  # method, budget, estimator


def variants(iterations: Sequence[int]) -> Iterator[Variant]:
    for method, scored in (("ours", False), ("ours+score", True)):
        for budget_ms in BUDGETS_MS:
            yield method, f"{budget_ms} ms", partial(ours, scored=scored, budget_s=budget_ms / 1000)
        yield method, DEFAULT, partial(ours, scored=scored)
    yield "ours-paper", DEFAULT, partial(ours, method="paper")
    for method, peer in PEERS.items():
        for count in sorted(iterations):
            yield method, str(count), peer.at(count)


def measure(variant: Variant, cases: Sequence[Case]) -> Result:
    """The reference runs before each case, so that both meet the same load on the machine."""
    method, budget, estimator = variant
    for warmed in (REFERENCE, estimator):
        warmed(cases[0].problem)
    errors, own_s, reference_s = [], 0.0, 0.0
    for case in cases:
        started = time.process_time()
        REFERENCE(case.problem)
        between = time.process_time()
        model = estimator(case.problem)
        own_s += time.process_time() - between
        reference_s += between - started
        errors.append(case.error(model))
    return Result(method, budget, cases[0].problem.kind, auc(errors), 1000 * own_s / len(cases), own_s / reference_s)


def file_of(folder: Path, variant: Variant, kind: str) -> Path:
    return folder / f"{kind}_{variant[0]}_{variant[1].replace(' ', '')}.json"


def fill(folder: Path, data: Path, kind: str, iterations: Sequence[int], only: Sequence[str]) -> None:
    if not (cases := load_cases(data, kind)):
        raise click.ClickException(f"{data} has no cases for {kind}; expected pose_*.npz and homography_*.npz")
    for variant in variants(iterations):
        file = file_of(folder, variant, kind)
        if any(fnmatch(variant[0], pattern) for pattern in only) if only else not file.exists():
            result = measure(variant, cases)
            write_text(file, json.dumps(asdict(result)))
            click.echo(result, err=True)


@click.command(context_settings={"show_default": True})
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option("--iterations", type=click.IntRange(1), multiple=True, default=ITERATIONS, help="The peers' budgets")
@click.option("--only", multiple=True, help="Run these methods again, and no others: 'ours*'. 'none' only draws")
@click.option("--results", type=Path, default=REPOSITORY / "out" / "robust_quality", help="Where results are kept")
@click.option("--picture", type=Path, default=REPOSITORY / "docs" / "robust_quality.png")
def main(data: Path, iterations: tuple[int, ...], only: tuple[str, ...], results: Path, picture: Path) -> None:
    folder = results / data.resolve().name
    for kind in KINDS:
        fill(folder, data, kind, iterations, only)
    files = [file_of(folder, variant, kind) for variant in variants([*{*ITERATIONS, *iterations}]) for kind in KINDS]
    known = [Result(**json.loads(file.read_text())) for file in files if file.exists()]
    if not known:
        raise click.ClickException(f"--only matches no method, and {folder} holds no results")
    print(table(known))
    draw(known, picture)


if __name__ == "__main__":
    main()
