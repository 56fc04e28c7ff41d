"""The teacher: the student with a deeper CNN stream, a frozen DINO stream, deformable cross-attention and more steps.

Everything that it adds starts at zero, so a new teacher begins as good as the student that it is grown from.
"""

from pathlib import Path

import torch
from torch import Tensor, nn

from geo_perception.omni.network.dino import Dino
from geo_perception.omni.network.encoder import Encoder, Features, Views
from geo_perception.omni.network.layers import conv, precision_of
from geo_perception.omni.network.student import Student
from geo_perception.omni.network.update import HEADS, HIDDEN, ViewFusion, sample_heads

SEMANTIC = 32
POINTS = ((1, 0), (0, 1), (-1, 0), (0, -1))  # where each head's samples start, around the projected point
REACH = 0.04  # of those, as a share of half the view


def silent(layer: nn.Conv2d) -> nn.Conv2d:
    """The last layer of a branch that is to change nothing until it is trained."""
    for p in layer.parameters():
        nn.init.zeros_(p)
    return layer


class DualEncoder(Encoder):
    def __init__(self, dino: Dino) -> None:
        super().__init__()
        self.dino = dino
        self.layout = nn.Sequential(conv(dino.channels, 96, 1), conv(96, 48))
        self.objects = nn.Sequential(conv(48 + SEMANTIC, 64), silent(nn.Conv2d(64, SEMANTIC, 1)))
        self.detail = nn.Sequential(conv(32, 48), conv(48, 48), silent(nn.Conv2d(48, 32, 1)))

    def forward(self, views: Views) -> Features:
        cnn = super().forward(views)
        layout = self.layout(self.dino(views.images * views.masks))
        layout = nn.functional.interpolate(layout, cnn.semantic.shape[2:], mode="bilinear")
        objects = self.objects(torch.cat([layout, cnn.semantic.to(layout.dtype)], 1))
        match, context = (self.detail(precision_of(self, torch.cat([cnn.match, cnn.context], 1))) * cnn.mask).chunk(
            2, 1
        )
        return cnn._replace(match=cnn.match + match, context=cnn.context + context, semantic=cnn.semantic + objects)


class CrossAttention(ViewFusion):
    """Each head samples several points in every camera, and takes those that answer its query best."""

    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Conv2d(HIDDEN, SEMANTIC, 1)
        self.reach = silent(nn.Conv2d(HIDDEN, len(POINTS) * HEADS * 2, 1))
        self.answer = silent(nn.Conv2d(SEMANTIC, SEMANTIC, 1))
        with torch.no_grad():
            assert self.reach.bias is not None
            self.reach.bias.copy_(torch.tensor(POINTS)[:, None].expand(-1, HEADS, -1).flatten())

    def gather(self, hidden: Tensor, semantic: Tensor, grid: Tensor, weight: Tensor) -> Tensor:
        shifts = REACH * self.reach(hidden).float().unflatten(1, (len(POINTS), HEADS, 2)).movedim(3, -1)
        values = torch.cat([sample_heads(semantic, grid, shift) for shift in shifts.unbind(1)], 1)
        query = self.query(hidden).float().unflatten(1, (1, HEADS, -1))
        prior = torch.log(weight + 1e-6).repeat(1, len(POINTS), 1, 1, 1)[:, :, None]
        attention = ((values * query).mean(3, keepdim=True) + prior).softmax(1)
        found = (values * attention).sum(1).flatten(1, 2) * weight.sum(1)
        return super().gather(hidden, semantic, grid, weight) + self.answer(precision_of(self, found))


class Teacher(Student):
    role = "teacher"

    def __init__(self, dino: str, iterations: int = 5) -> None:
        super().__init__(iterations)
        self.encoder = DualEncoder(Dino(dino))
        self.update.fuse = CrossAttention()
        self.config = {**self.config, "dino": dino}


def grown(student: Student, dino: str) -> Teacher:
    """A folder is named by its absolute path, so that the teacher loads from anywhere."""
    teacher = Teacher(str(Path(dino).resolve()) if Path(dino).is_dir() else dino)
    teacher.load_state_dict(student.state_dict(), strict=False)
    return teacher.eval()
