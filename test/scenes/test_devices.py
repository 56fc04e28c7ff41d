import os
import subprocess
import sys
import threading
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.geometry import ErpGrid
from geo_perception.scenes import demo_rig, scene_for
from geo_perception.scenes.job import new_job
from geo_perception.scenes.raycast import cast, survey

RAYS = ErpGrid(32, 64).rays
needs_numba_cuda = pytest.mark.skipif(not find_spec("numba_cuda"), reason="numba-cuda is not installed")


@pytest.fixture(scope="module")
def scene():
    return scene_for(demo_rig(), 0)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="there is no CPU affinity here")
@pytest.mark.parametrize(("omp", "cores", "most"), [("1", 2, 0), ("1,1", 2, 0), ("8", 1, 0), ("", 1, 0), ("8", 2, 2)])
def test_threads_keep_within_the_affinity_and_omp_num_threads(scene, monkeypatch, omp, cores, most):
    monkeypatch.setenv("GEO_PERCEPTION_RENDERER", "cpu")
    expected, allowed, started = cast(scene, np.zeros(3), RAYS), os.sched_getaffinity(0), set()
    monkeypatch.setenv("OMP_NUM_THREADS", omp)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    threading.setprofile(lambda *_: started.add(threading.get_ident()))
    try:
        light, range_m = cast(scene, np.zeros(3), RAYS)
    finally:
        threading.setprofile(None)
        os.sched_setaffinity(0, allowed)
    assert len(started) <= most
    assert bool(started) == (most > 0 and len(allowed) > 1)
    assert np.array_equal(light, expected[0])
    assert np.array_equal(range_m, expected[1])


def test_an_unknown_renderer_is_refused(scene, monkeypatch):
    monkeypatch.setenv("GEO_PERCEPTION_RENDERER", "gpu")
    with pytest.raises(InputError, match="choose one of auto, cpu, cuda"):
        cast(scene, np.zeros(3), RAYS)


def test_cuda_on_demand_draws_as_the_cpu_does_or_says_what_it_lacks(scene, monkeypatch):
    from numba import cuda

    monkeypatch.setenv("GEO_PERCEPTION_RENDERER", "cpu")
    light = cast(scene, np.zeros(3), RAYS)[0]
    monkeypatch.setenv("GEO_PERCEPTION_RENDERER", "cuda")
    if cuda.is_available():
        assert np.isclose(cast(scene, np.zeros(3), RAYS)[0], light, 0.01, 1e-3).mean() > 0.99
    else:
        with pytest.raises(InputError, match="needs an NVIDIA GPU"):
            cast(scene, np.zeros(3), RAYS)


@needs_numba_cuda
def test_every_pass_compiles_to_ptx(scene, monkeypatch):
    from numba import cuda, int64, typeof

    from geo_perception.scenes.cuda import PASSES

    # Numba asks the GPU for its architecture whenever a kernel calls a function.
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: SimpleNamespace(compute_capability=(8, 7)))
    job = new_job(scene, np.zeros(3), RAYS, shaded=True, normals=True)
    for kernel, _ in PASSES:
        ptx, _ = cuda.compile_ptx(kernel.py_func, (typeof(job), int64, int64), cc=(8, 7))
        assert ptx.count(".entry") == 1
        assert ".extern" not in ptx  # nothing is left that only the CPU's runtime has


SIMULATE = """
import sys
import numpy as np
from geo_perception.scenes import Scene, devices
from geo_perception.scenes.raycast import survey

def refuse(job):
    raise AssertionError("this image was to be drawn with CUDA")

given = np.load(sys.argv[1])
scene = Scene(given["primitives"], given["world"], given["atlas"])
geometry = survey(scene, (0.1, 0, 0), given["rays"], shaded=False)  # after the check against the CPU
devices.draw_band = refuse
np.savez(sys.argv[2], unshaded=geometry.range, **vars(survey(scene, (0.1, 0, 0), given["rays"])))
"""


@needs_numba_cuda
def test_the_cuda_simulator_draws_what_the_cpu_does(scene, tmp_path):
    rays = RAYS[6:26:2, ::6].copy()  # neither side is a multiple of the block
    rays[:2, :3] = np.nan
    np.savez(tmp_path / "given.npz", rays=rays, **vars(scene))
    simulated = {"NUMBA_ENABLE_CUDASIM": "1", "NUMBA_DISABLE_JIT": "1", "GEO_PERCEPTION_RENDERER": "auto"}
    command = [sys.executable, "-c", SIMULATE, tmp_path / "given.npz", tmp_path / "drawn.npz"]
    subprocess.run(command, env={**os.environ, **simulated}, check=True, timeout=600)
    (tmp_path / "given.npz").unlink()  # 100 MB
    drawn, expected = np.load(tmp_path / "drawn.npz"), survey(scene, (0.1, 0, 0), rays)
    for name, array in {**vars(expected), "unshaded": expected.range}.items():
        np.testing.assert_allclose(drawn[name], array, rtol=2e-3, atol=1e-4, err_msg=name)
