import subprocess
import sys
from pathlib import Path

SCRIPT = """
import sys
from array import array
from numba.core.dispatcher import Dispatcher
from two_views import CAMERA, pair
from geo_perception import robust
from geo_perception.nodes.robust.rehearsal import rehearse

def loaded():
    modules = [module for name, module in sys.modules.items() if name.startswith("geo_perception.robust")]
    kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)]
    return {(kernel.__name__, str(signature)) for kernel in kernels for signature in kernel.signatures}

rehearse()
before = loaded()
sizes = [(4, 0), (6, 0), (8, 0), (0, 100), (100, 500), (5000, 5000)]
for scene in [pair(0, *size) for size in sizes] + [pair(0, planar=0.9), pair(0, baseline=0)]:
    for options in ({}, {"scores": array("d", scene.true), "budget_s": 1e-4}):
        robust.find_homography(scene.x1, scene.x2, **options)
        robust.find_fundamental(scene.x1, scene.x2, **options)
        robust.find_essential(scene.x1, scene.x2, CAMERA, **options)
assert before and loaded() == before, loaded() - before
"""


def test_nothing_is_left_to_compile_after_the_rehearsal():
    """In a process of its own, as other tests load kernels too."""
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=Path(__file__).parents[1], check=True)
