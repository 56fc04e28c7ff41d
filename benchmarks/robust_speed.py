"""Time against the number of matches, start-up, the batch call and the service, on made-up matches, half of them wrong.

Needs poselib; the service's part needs the `ros` extra and ./interfaces.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import click
import numpy as np
from robust_cases import Problem
from robust_methods import FINDERS, PEERS, ours

from geo_perception.nodes.robust.rehearsal import CAMERA, SIZE, made_up_matches, rehearse
from geo_perception.robust import find_batch

COUNTS = (100, 300, 1000, 3000, 10_000, 30_000, 100_000)
USUAL_COUNT, BATCH = 2000, 64
FIRST_CALL = """
import time
started = time.perf_counter()
import numpy as np
from geo_perception.robust import find_homography
x = np.random.default_rng(0).uniform(0, 640, (200, 2))
assert find_homography(x, x + 25).model is not None
print(time.perf_counter() - started)
"""


def problem(kind: str, count: int, seed: int = 0) -> Problem:
    x1, x2 = made_up_matches(count, kind == "H", seed)
    return Problem(kind, x1, x2, np.zeros(count), (list(SIZE),) * 2, (CAMERA, CAMERA) if kind == "E" else ())


def elapsed_ms(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def medians_ms(works: Sequence[Callable[[], object]], runs: int) -> list[float]:
    """They take turns, so that all meet the same load on the machine."""
    return list(np.median([[elapsed_ms(work) for work in works] for _ in range(runs + 1)][1:], axis=0))


def scaling(runs: int) -> None:
    print("| Matches | " + " | ".join(f"{kind}, ms | PoseLib, ms" for kind in FINDERS) + " |\n" + "| --- " * 7 + "|")
    estimators = ours, PEERS["poselib"].at(1000)
    for count in COUNTS:
        problems = [problem(kind, count) for kind in FINDERS]
        times = medians_ms([partial(estimator, p) for p in problems for estimator in estimators], runs)
        print(f"| {count} | " + " | ".join(f"{ms:.2f}" for ms in times) + " |", flush=True)


def start_up(runs: int) -> None:
    seconds = [float(subprocess.check_output([sys.executable, "-c", FIRST_CALL])) for _ in range(runs)]
    print(f"Import and first call in a new process, with a warm cache: {np.median(seconds):.2f} s")


def batch(runs: int) -> None:
    for kind, find in FINDERS.items():
        problems = [(p.x1, p.x2, *p.cameras) for p in (problem(kind, USUAL_COUNT, seed) for seed in range(BATCH))]
        one, every = medians_ms([partial(find_batch, find, problems, threads) for threads in (1, 0)], runs)
        print(f"{kind}, {BATCH} pairs: {one:.0f} ms on one thread, {one / every:.2f}x as fast on {os.cpu_count()}")


def service(runs: int) -> None:
    from geo_perception_interfaces.srv import EstimateGeometry

    names = {"E": "ESSENTIAL", "F": "FUNDAMENTAL", "H": "HOMOGRAPHY"}
    print(f"| {USUAL_COUNT} matches | Library, ms | Service, ms | Added, ms |\n" + "| --- " * 4 + "|")
    with _served(EstimateGeometry) as call:
        for kind, name in names.items():
            p = problem(kind, USUAL_COUNT)
            ask = partial(call, getattr(EstimateGeometry.Request, name), p)
            library, served = medians_ms([partial(ours, p), ask], 20 * runs)
            print(f"| {kind} | {library:.2f} | {served:.2f} | {served - library:.2f} |", flush=True)


@contextmanager
def _served(service_type: Any) -> Iterator[Callable[[int, Problem], None]]:
    """The node, and a whole call to it: from NumPy arrays to the response."""
    import rclpy
    from rclpy.executors import SingleThreadedExecutor

    rclpy.init(args=[])
    node, executor = rclpy.create_node("benchmark"), SingleThreadedExecutor()
    executor.add_node(node)
    client = node.create_client(service_type, "estimate_geometry")

    def call(kind: int, p: Problem) -> None:
        request = service_type.Request(kind=kind)
        for field, values in ((request.points1, p.x1), (request.points2, p.x2), (request.camera1, CAMERA)):
            field.frombytes(values.tobytes())
        future, deadline = client.call_async(request), time.monotonic() + 10
        while not future.done() and time.monotonic() < deadline:  # spin_until_future_complete slows with each call
            executor.spin_once(1)
        if not (future.done() and future.result().found):
            raise click.ClickException(f"the service gave no model: {future.result()}")

    with subprocess.Popen([sys.executable, "-m", "geo_perception.nodes.robust_estimator"]) as process:
        try:
            if not client.wait_for_service(120):
                raise click.ClickException("the service did not appear")
            yield call
        finally:
            process.terminate()
            rclpy.shutdown()


PARTS = {"scaling": scaling, "start-up": start_up, "batch": batch, "service": service}


@click.command(context_settings={"show_default": True})
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--runs", default=5, type=click.IntRange(1), help="Each figure is their median; the service makes 20x")
def main(parts: tuple[str, ...], runs: int) -> None:
    if "service" in (parts or PARTS):
        import rclpy  # noqa: F401  # pip's ROS wheels start Python again here, so do it before any work
    rehearse()
    for name in parts or PARTS:
        PARTS[name](runs)
        print()


if __name__ == "__main__":
    main()
