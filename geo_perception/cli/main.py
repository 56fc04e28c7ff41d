"""The command's entry point."""

import logging
import sys
from typing import NoReturn

import click

from geo_perception.cli.lazy import LazyGroup
from geo_perception.errors import InputError

COMMANDS = {
    "demo": ("demo:demo", "Render a scene, estimate its range and write a report."),
    "omni": ("omni:omni", "Turn a fisheye rig's images into 360° range."),
    "check-rig": ("check_rig:check_rig", "Measure how well a calibration fits its images, and refine it."),
    "evaluate": ("evaluate:evaluate", "Score results against the truth."),
    "train": ("learning:train", "Train a network."),
    "distill": ("learning:distill", "Teach a student from a teacher."),
    "adapt": ("learning:adapt", "Fine-tune the student on a rig's own frames."),
    "export": ("deploy:export", "Write the network as ONNX."),
    "build-engine": ("deploy:build_engine", "Build the network's TensorRT engine."),
}


@click.group(
    cls=LazyGroup, table=COMMANDS, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="geo_perception")
@click.pass_context
def command(ctx: click.Context) -> None:
    """Geometry for robots from cameras alone."""
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def fail(message: str) -> NoReturn:
    click.echo(f"error: {' '.join(message.splitlines())}", err=True)
    sys.exit(2)


def main() -> None:
    """Progress goes to standard output. A user's mistake is one line on standard error, and exit status 2."""
    logger = logging.getLogger("geo_perception")
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.StreamHandler(sys.stdout))
    try:
        command(prog_name="geo-perception", standalone_mode=False)
    except click.ClickException as error:
        fail(error.format_message())
    except (InputError, OSError) as error:
        fail(str(error))
    except click.Abort:
        sys.exit(130)
