"""The command's entry point. A subcommand is imported only when it runs, so that `--help` answers at once."""

import logging
import sys
from pkgutil import resolve_name
from typing import NoReturn

import click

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


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return resolve_name(f"{__package__}.{COMMANDS[name][0]}") if name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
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
