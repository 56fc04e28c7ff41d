"""Whether the passes run on the CPU or on a GPU, and on how many threads."""

import logging
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.util import find_spec

import numpy as np

from geo_perception.errors import InputError
from geo_perception.geometry import ErpGrid
from geo_perception.scenes.job import Job, new_job
from geo_perception.scenes.passes import draw_band
from geo_perception.scenes.scene import random_scene
from geo_perception.scenes.stage import Dice
from geo_perception.scenes.textures import procedural_atlas

logger = logging.getLogger(__name__)

VARIABLE = "GEO_PERCEPTION_RENDERER"


def draw(job: Job) -> None:
    """Fill the job's results."""
    _drawer(os.environ.get(VARIABLE) or "auto", multiprocessing.parent_process() is not None)(job)


def thread_count() -> int:
    """The cores that this process may use, and no more than OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(asked) or cores) if asked.isdecimal() else cores


def draw_on_cpu(job: Job) -> None:
    rows, threads = range(len(job.visible)), thread_count()
    if threads == 1:
        for row in rows:
            draw_band(job, row)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(partial(draw_band, job), rows))


@cache
def _drawer(wanted: str, in_worker: bool) -> Callable[[Job], None]:
    """Data workers keep to the CPU: a forked process can't use its parent's CUDA, and each would take GPU memory."""
    if wanted not in ("auto", "cpu", "cuda"):
        raise InputError(f"{VARIABLE} is {wanted!r}; choose one of auto, cpu, cuda")
    if wanted == "cpu" or (wanted == "auto" and (in_worker or not find_spec("numba_cuda"))):
        return draw_on_cpu
    try:
        if on_gpu := _checked_gpu():
            logger.info("Rendering with CUDA")
            return on_gpu
        trouble = "it needs an NVIDIA GPU and the numba-cuda package"
    except Exception as error:  # the driver, the compiler and the linker each raise their own
        trouble = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        if wanted == "auto":
            logger.warning("Rendering on the CPU, as CUDA failed (%s)", trouble)
    if wanted == "cuda":
        raise InputError(f"{VARIABLE} is cuda, but CUDA can't render: {trouble}")
    return draw_on_cpu


def _checked_gpu() -> Callable[[Job], None] | None:
    """None without a GPU. One that draws a small room otherwise than the CPU does is refused."""
    from numba import cuda

    if not cuda.is_available():
        return None
    from geo_perception.scenes.cuda import CudaDrawer

    room, on_gpu = random_scene(Dice(0), procedural_atlas(), 0.5, "room"), CudaDrawer()
    ours, theirs = (new_job(room, np.zeros(3), ErpGrid(10, 20).rays, shaded=True, normals=True) for _ in range(2))
    draw_on_cpu(ours)
    on_gpu(theirs)
    for name in ("light", "range", "normals"):
        if np.isclose(getattr(ours, name), getattr(theirs, name), 0.01, 1e-3, equal_nan=True).mean() < 0.95:
            raise RuntimeError(f"its {name} and the CPU's disagree")
    return on_gpu
