"""`geo-perception evaluate`: results against the truth."""

import click

from geo_perception.cli.lazy import LazyGroup

COMMANDS = {
    "mesh": ("evaluate_mesh:mesh", "Score a mesh or cloud against the true surface."),
    "omni": ("evaluate_omni:omni", "Score 360° range on an OmniMVS test split."),
}


@click.group(cls=LazyGroup, table=COMMANDS)
def evaluate() -> None:
    """Score results against the truth."""
