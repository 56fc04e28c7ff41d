"""Endless batches for the rig network, from the renderer or from a published data set."""

import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Iterator

import cv2
import torch
from torch.utils.data import IterableDataset, default_collate, get_worker_info

from geo_perception.arrays import Array
from geo_perception.geometry import ErpGrid
from geo_perception.scenes.stage import Dice
from geo_perception.training.options import RigOptions
from geo_perception.training.views import UNITS_M, Example, Shot, expose, render_shot, vary, with_body

USUAL_SLOTS = 4  # rigs of two and three cameras leave some empty
LARGE_RIG_SHARE = 0.08  # of steps, which have 6 or 8
POOL, LARGE_RIG_POOL = 64, 12  # shots of each size that are kept for reuse

Source = Callable[[Dice, int, ErpGrid], Shot]  # a new shot, of up to so many cameras where there is a choice


def rendered(atlas: Array, intruder_share: float, dice: Dice, slots: int, grid: ErpGrid) -> Shot:
    shot = render_shot(dice, atlas, slots, grid, dice.log(*UNITS_M), dice.chance(intruder_share))
    return with_body(dice, shot) if dice.chance(intruder_share / 2) else shot


class RigBatches(IterableDataset[Example]):
    def __init__(
        self, source: Source, options: RigOptions, seed: str, record: Callable[[Shot], Example] = expose
    ) -> None:
        self.source, self.options, self.seed, self.record = source, options, seed, record

    def __iter__(self) -> Iterator[Example]:
        if worker := get_worker_info():
            cv2.setNumThreads(0)
        dice, options = Dice(f"{self.seed} {worker and worker.id}"), self.options
        sizes = Dice(worker.id if worker else 0)  # the same in every process, so that none waits for another
        torch.manual_seed(dice.getrandbits(32))
        pools: dict[tuple[int, int], deque[Shot]] = {}
        draws: dict[tuple[int, int], Iterator[int]] = defaultdict(itertools.count)
        grids = {halving: ErpGrid(options.height // halving, 2 * options.height // halving) for halving in (1, 2)}
        while True:
            halving = 2 if sizes.chance(options.half_size_share) else 1
            slots = sizes.choice((6, 6, 8)) if sizes.chance(LARGE_RIG_SHARE) else USUAL_SLOTS
            kept = POOL if slots == USUAL_SLOTS else LARGE_RIG_POOL
            pool, examples = pools.setdefault((halving, slots), deque(maxlen=kept)), []
            for _ in range(max(options.batch * halving * USUAL_SLOTS // slots, 1)):
                if next(draws[halving, slots]) % options.reuse == 0 or len(pool) < min(2 * options.reuse, kept):
                    pool.append(self.source(dice, slots, grids[halving]))
                    shot = pool[-1]
                else:
                    shot = dice.choice(pool)
                examples.append(self.record(vary(dice, shot)))
            yield default_collate(examples)
