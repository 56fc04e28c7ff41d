"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def out_folder(default: str) -> Decorator:
    kind = click.Path(file_okay=False, path_type=Path)
    return click.option("--out", type=kind, default=default, show_default=True, help="The folder to write into")


def flags_for(options: Any, *only: str) -> Decorator:
    """One flag for each `setting` of a dataclass, or for those named. `min_range_m` becomes `--min-range`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for item in reversed([item for item in fields(options) if not only or item.name in only]):
            choices = item.metadata["choices"]
            command = click.option(
                "--" + item.name.removesuffix("_m").replace("_", "-"),
                item.name,
                type=click.Choice(choices, case_sensitive=False) if choices else type(item.default),
                metavar="METRES" if item.name.endswith("_m") else None,
                default=item.default,
                show_default=item.default != "",
                help=item.metadata["description"],
            )(command)
        return command

    return decorate
