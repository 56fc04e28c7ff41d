import numpy as np
import torch

from geo_perception.geometry import ErpGrid
from geo_perception.omni.network import PACKAGED_WEIGHTS
from geo_perception.omni.network.deployed import load_student
from geo_perception.omni.network.guard import Guard
from geo_perception.scenes.rig_views import procedural_atlas
from geo_perception.training.guard import fit_guard, loss_of
from geo_perception.training.guard_examples import guard_examples
from geo_perception.training.views import random_views


def test_rendered_views_agree_with_their_truth_and_later_variants_have_intruders():
    student, errors, intruded = load_student(PACKAGED_WEIGHTS), [], []
    for seed in range(2000, 2004):
        clean, crowded = random_views(seed, procedural_atlas(), 4, ErpGrid(96, 192), 2)
        refined = student(clean.images[None], clean.masks[None], clean.offsets[None]).refined
        errors.append((refined.inverse - clean.inverse).abs()[refined.baseline > 0.5].median())
        intruded.append(clean.inverse.max() <= 1 < crowded.inverse.max())
    assert np.median(errors) < 0.04
    assert sum(intruded) >= 3


def test_fitting_lowers_the_guards_loss():
    arrays = guard_examples(2001, procedural_atlas(), PACKAGED_WEIGHTS, "fast")
    examples = {name: torch.from_numpy(array) for name, array in arrays.items()}
    assert loss_of(fit_guard([examples], 40), examples) < 0.6 * loss_of(Guard().eval(), examples)
