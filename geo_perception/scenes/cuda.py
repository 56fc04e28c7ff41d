"""The passes on a GPU, with a thread for each tile or pixel. Import it only where numba-cuda is installed."""

import warnings
from typing import Any

from numba import cuda

from geo_perception.arrays import Array
from geo_perception.scenes.job import RESULTS, SCRATCH, Job
from geo_perception.scenes.passes import find_hits, gather_light, list_casters, list_visible

BLOCK = 8  # threads a side: a block of pixels is one tile, so its threads walk the same lists

warnings.filterwarnings("ignore", ".*Grid size .* GPU under-utilization")  # a small image is no mistake


def on_grid(step: Any) -> Any:
    def run(job: Job, height: int, width: int) -> None:
        x, y = cuda.grid(2)  # type: ignore[call-arg, var-annotated]
        if y < height and x < width:
            step(job, y, x)

    return cuda.jit(run)


# Each with the array whose first two sides are its grid. The last two are needed only for light.
PASSES = (
    (on_grid(list_visible), "visible"),
    (on_grid(find_hits), "rays"),
    (on_grid(list_casters), "visible"),
    (on_grid(gather_light), "rays"),
)


class CudaDrawer:
    def __init__(self) -> None:
        self._atlas: tuple[Array | None, Any] = None, None  # the last one used, which is 100 MB, stays on the device

    def __call__(self, job: Job) -> None:
        if not job.rays.size:
            return
        if (atlas := self._atlas)[0] is not job.atlas:
            atlas = self._atlas = job.atlas, cuda.to_device(job.atlas)
        there = Job._make(
            atlas[1] if name == "atlas" else cuda.to_device(array, copy=name not in SCRATCH)
            for name, array in job._asdict().items()
        )
        for kernel, grid in PASSES if len(job.subpixels) else PASSES[:2]:
            height, width = getattr(job, grid).shape[:2]
            kernel[(-(-width // BLOCK), -(-height // BLOCK)), (BLOCK, BLOCK)](there, height, width)
        for name in RESULTS:
            if getattr(job, name).size:
                getattr(there, name).copy_to_host(getattr(job, name))
