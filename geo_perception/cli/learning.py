"""`geo-perception train`, `distill` and `adapt`. They import torch only once their options are good."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from geo_perception.cli.flags import flags_for, out_folder
from geo_perception.cli.rig_input import open_recording, rig_input
from geo_perception.errors import InputError
from geo_perception.omni.network import DEFAULT_DINO, PACKAGED_WEIGHTS
from geo_perception.runtime.cache import fingerprint
from geo_perception.training.options import RigOptions, TrainOptions

if TYPE_CHECKING:
    from geo_perception.training.rig_batches import Source

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

start_flag = click.option(
    "--weights", "start", type=FILE, default=PACKAGED_WEIGHTS, help="To start from  [default: the packaged student]"
)


def lesson_flags(command: Callable[..., None]) -> Callable[..., None]:
    flags = (
        start_flag,
        click.option("--textures", type=FOLDER, help="Photographs for the rendered scenes"),
        click.option(
            "--dataset", type=FOLDER, multiple=True, help="Train on this OmniMVS data set instead; repeatable"
        ),
        flags_for(RigOptions),
        flags_for(TrainOptions),
    )
    for flag in reversed(flags):
        command = flag(command)
    return command


def options_in(settings: dict[str, Any], kind: Any) -> Any:
    return kind(**{item.name: settings[item.name] for item in fields(kind) if item.name in settings})


def prepare_torch(seed: int) -> None:
    """Refuse a torch that is too old, and seed the layers that start untrained."""
    import torch

    if not hasattr(torch.optim, "Muon"):
        raise InputError("training needs torch 2.9 or newer; install this package's `train` extra")
    torch.manual_seed(seed)


def lessons(
    start: Path, textures: Path | None, dataset: Sequence[Path], options: RigOptions
) -> tuple["Source", dict[str, Any]]:
    """Where scenes come from, and what a checkpoint must know of that and of the starting weights."""
    from geo_perception.io.omnimvs import open_dataset
    from geo_perception.io.textures import read_textures
    from geo_perception.scenes.textures import build_atlas
    from geo_perception.training.recorded import published
    from geo_perception.training.rig_batches import rendered

    if textures and dataset:
        raise InputError("--textures is for rendered scenes, and --dataset replaces those; give only one")
    recipe = {"start": fingerprint(start.read_bytes())}
    if datasets := [open_dataset(folder, "train") for folder in dataset]:
        return partial(published, datasets), {**recipe, "data": ", ".join(each.name for each in datasets)}
    photos = read_textures(textures) if textures else []
    source = partial(rendered, build_atlas(photos), options.intruder_share)
    return source, {**recipe, "data": f"rendered with {len(photos)} photographs"}


@click.group()
def train() -> None:
    """Train a network."""


@train.command("omni")
@click.option("--network", "role", type=click.Choice(["teacher", "student"]), default="teacher", show_default=True)
@click.option("--dino", help=f"A new teacher's DINO: a name on the Hub, or a folder  [default: {DEFAULT_DINO}]")
@out_folder("out/train")
@lesson_flags
def train_omni(
    role: str, dino: str | None, out: Path, start: Path, textures: Path | None, dataset: Sequence[Path], **settings: Any
) -> None:
    """Train the rig's teacher, or its student directly. The same command resumes a run that was stopped."""
    schedule, options = options_in(settings, TrainOptions), options_in(settings, RigOptions)
    prepare_torch(schedule.seed)
    from geo_perception.omni.network.storage import load_network
    from geo_perception.omni.network.teacher import grown
    from geo_perception.training import trainer
    from geo_perception.training.rig_task import RigTask

    source, recipe = lessons(start, textures, dataset, options)
    network = load_network(start)
    if (role, network.role) == ("teacher", "student"):
        network = grown(network, dino or DEFAULT_DINO)
    elif role != network.role:
        raise InputError(f"{start} is a teacher; `distill omni --teacher` makes a student of it")
    elif dino and dino != network.config.get("dino"):
        raise InputError("--dino is for a new teacher, which starts from a student")
    trainer.train(RigTask(network, source, options, {**recipe, "network": network.config}), schedule, out)


@click.group()
def distill() -> None:
    """Teach a student from a teacher."""


@distill.command("omni")
@click.option("--teacher", type=FILE, required=True, help="The weights that `train omni` wrote")
@out_folder("out/distill")
@lesson_flags
def distill_omni(
    teacher: Path, out: Path, start: Path, textures: Path | None, dataset: Sequence[Path], **settings: Any
) -> None:
    """Teach the rig's MobileNet student a teacher's features and output. The same command resumes a stopped run."""
    schedule, options = options_in(settings, TrainOptions), options_in(settings, RigOptions)
    prepare_torch(schedule.seed)
    from geo_perception.omni.network.storage import load_network
    from geo_perception.training import trainer
    from geo_perception.training.distillation import Distillation

    source, recipe = lessons(start, textures, dataset, options)
    networks = load_network(start, "student"), load_network(teacher, "teacher")
    recipe["teacher"] = fingerprint(teacher.read_bytes())
    trainer.train(Distillation(*networks, source, options, recipe), schedule, out)


@click.command(context_settings={"default_map": {"minutes": 15.0, "rate": 2e-4}})
@rig_input
@out_folder("out/adapt")
@start_flag
@flags_for(RigOptions, "height", "batch")
@flags_for(TrainOptions)
def adapt(folder: Path, calibration: Path, masks: Path | None, out: Path, start: Path, **settings: Any) -> None:
    """Fine-tune the student on a rig's own frames, with no truth. INPUT holds one folder of images for each camera.

    The last fifth of the frames is held out, and weights are written only if they do better there.
    """
    schedule = options_in(settings, TrainOptions)
    options = options_in({**settings, "half_size_share": 0.0}, RigOptions)
    rig, frames = open_recording(folder, calibration, masks)
    prepare_torch(schedule.seed)
    from geo_perception.omni.network.storage import load_network
    from geo_perception.training import trainer
    from geo_perception.training.adaptation import Adaptation

    source, recipe = lessons(start, None, (), options)
    recipe |= {
        "input": str(folder.resolve()),
        "frames": len(frames),
        "calibration": fingerprint(calibration.read_bytes()),
    }
    trainer.train(Adaptation(load_network(start, "student"), rig, frames, source, options, recipe), schedule, out)
