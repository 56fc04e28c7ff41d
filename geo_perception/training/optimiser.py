"""Muon for the weight matrices, which learns more from each scene than Adam does, and Adam for the rest."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from geo_perception.runtime.memory import channels_last

WEIGHT_DECAY = 0.1
MIN_MATRIX_SIDE = 8  # an output layer or a depthwise kernel gains nothing from being orthogonalised
ADAM_PACE = 0.5
MAX_GRADIENT = 0.3  # about a usual batch's norm, so that one hard scene can't outweigh ten others


def as_matrix(x: Tensor) -> Tensor:
    """A view of a channels-last kernel, or of a linear layer's weights."""
    return x.movedim(1, -1).view(len(x), -1)


class Optimiser:
    """`paces` scales the learning rate of the parameters whose names hold one of its keys."""

    def __init__(self, model: nn.Module, paces: Mapping[str, float]) -> None:
        channels_last(model)
        self._parameters = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self._matrices: dict[Tensor, Tensor] = {}  # Muon takes only two axes
        muon, adam = [], []
        for name, p in self._parameters.items():
            pace = min((pace for part, pace in paces.items() if part in name), default=1.0)
            if p.dim() > 1 and min(p.shape[:2]) >= MIN_MATRIX_SIDE:
                self._matrices[p] = as_matrix(p.data)
                muon.append({"params": [self._matrices[p]], "pace": pace})
            else:
                adam.append((p, ADAM_PACE * pace))
        by_pace = [
            {"params": [p for p, own in adam if own == pace], "pace": pace} for pace in sorted({x for _, x in adam})
        ]
        self._optimisers = (
            torch.optim.Muon(muon, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.Adam(by_pace, betas=(0.9, 0.98), fused=True),
        )

    def step(self, rate: float) -> bool:
        """Take a step and clear the gradients. Where they are not finite, change nothing and return False."""
        finite = bool(nn.utils.clip_grad_norm_(self._parameters.values(), MAX_GRADIENT).isfinite())
        for p, matrix in self._matrices.items():
            matrix.grad = None if p.grad is None else p.grad.movedim(1, -1).flatten(1)
        for optimiser in self._optimisers if finite else ():
            for group in optimiser.param_groups:
                group["lr"] = rate * group["pace"]
            optimiser.step()
        for p in self._parameters.values():
            p.grad = None
        return finite

    def state(self) -> dict[str, Tensor]:
        return {
            f"{k}.{index}.{name}": value
            for k, optimiser in enumerate(self._optimisers)
            for index, entry in optimiser.state_dict()["state"].items()
            for name, value in entry.items()
        }

    def load(self, state: Mapping[str, Tensor]) -> None:
        packed = [optimiser.state_dict() for optimiser in self._optimisers]
        for key, value in state.items():
            k, index, name = key.split(".")
            packed[int(k)]["state"].setdefault(int(index), {})[name] = value
        for optimiser, whole in zip(self._optimisers, packed, strict=True):
            optimiser.load_state_dict(whole)
        # A fused step reads a parameter and its moments in memory order, and files hold them in another.
        for p, entry in self._optimisers[1].state.items():
            entry.update({name: torch.empty_like(p).copy_(x) for name, x in entry.items() if x.shape == p.shape})
