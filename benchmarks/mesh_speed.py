"""The time of the whole `evaluate mesh` command on a million points: `python benchmarks/mesh_speed.py`."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import trimesh

SIDE = 1000  # vertices along each of a ring's two directions
NOISE_MM = 0.1
CASES = (
    "result_cloud.ply true_cloud.ply",
    "result_cloud.ply true_mesh.ply",
    "result_mesh.ply true_mesh.ply",
    "result_mesh.ply true_mesh.ply --align icp",
    "result_mesh.stl true_mesh.ply",
    "result_mesh.obj true_mesh.ply",
)


def ring(side: int, noise_mm: float) -> trimesh.Trimesh:
    """A bumpy ring 220 mm across. With noise, it is also 0.3 mm too fat and lacks a twentieth of its length."""
    count = side * side
    around, across = (2 * np.pi / side * index for index in np.divmod(np.arange(count), side))
    around = around * (0.95 if noise_mm else 1)
    radius = 30 + 4 * np.sin(5 * around) * np.cos(3 * across)
    if noise_mm:
        radius += np.random.default_rng(0).normal(0.3, noise_mm, count)
    reach = 76 + radius * np.cos(across)
    vertices = np.column_stack([reach * np.cos(around), reach * np.sin(around), radius * np.sin(across)])
    here = np.arange(count - side if noise_mm else count)
    beside = here // side * side + (here + 1) % side
    faces = np.column_stack([here, here + side, beside + side, here, beside + side, beside]).reshape(-1, 3) % count
    return trimesh.Trimesh(vertices, faces, process=False)


def timed(folder: Path, result: str, truth: str, *flags: str) -> str:
    files = [str(folder / name) for name in (result, truth)]
    line = [sys.executable, "-m", "geo_perception.cli", "evaluate", "mesh", *files, *flags, "--out", str(folder)]
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(line, check=True, stdout=subprocess.DEVNULL)
    wall_s, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    accuracy = json.loads((folder / "metrics.json").read_text())["accuracy"]
    memory = f"{after.ru_maxrss >> 10} MB at most so far"
    case = " ".join([result, truth, *flags])
    return f"{case}: {cpu_s:.1f} CPU s, {wall_s:.1f} s wall, {memory}, accuracy {accuracy:.3f} mm"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for role, noise_mm in (("result", NOISE_MM), ("true", 0)):
            shape = ring(SIDE, noise_mm)
            shape.export(folder / f"{role}_mesh.ply")
            trimesh.PointCloud(shape.vertices).export(folder / f"{role}_cloud.ply")
            if noise_mm:
                shape.export(folder / "result_mesh.obj")
                shape.export(folder / "result_mesh.stl")
        ring(20, 0).export(folder / "tiny.ply")
        print(timed(folder, "tiny.ply", "tiny.ply"), "(compiles the kernels, if they are not cached)", flush=True)
        for case in CASES:
            print(timed(folder, *case.split()), flush=True)


if __name__ == "__main__":
    main()
