"""`geo-perception evaluate mesh`: a mesh or cloud against the true surface."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from geo_perception.atomic import write_text
from geo_perception.cli.flags import Decorator, flags_for, out_folder
from geo_perception.evaluation.mesh.options import MeshOptions

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def file_flag(name: str, description: str) -> Decorator:
    return click.option(name, type=FILE, help=description)


@click.command()
@click.argument("result", type=FILE)
@click.argument("truth", type=FILE)
@out_folder("out/evaluate")
@flags_for(MeshOptions)
@file_flag("--transform", "A 4x4 matrix, as text, that takes the result to the truth")
@click.option("--images", type=click.Path(exists=True, path_type=Path), help="A *_par.txt or its folder, to align by")
@file_flag("--filled", "The truth with its holes filled; accuracy ignores the patches")
@file_flag("--dtu-mask", "A DTU scan's ObsMask*.mat, for Chamfer")
@file_flag("--dtu-plane", "A DTU scan's Plane*.mat, for Chamfer")
@file_flag("--crop", "A Tanks and Temples scene's *.json, for the F-score")
def mesh(
    result: Path,
    truth: Path,
    out: Path,
    transform: Path | None,
    images: Path | None,
    filled: Path | None,
    dtu_mask: Path | None,
    dtu_plane: Path | None,
    crop: Path | None,
    **settings: Any,
) -> None:
    """Score a mesh or cloud (PLY, OBJ or STL) against the true surface. Lengths are in the truth's unit."""
    # Imported here, so that `--help` does not wait for them.
    from geo_perception.evaluation.mesh.report import write_mesh_report
    from geo_perception.evaluation.mesh.scoring import Masks, score_mesh
    from geo_perception.io.meshes import read_mesh
    from geo_perception.io.middlebury import read_posed_images
    from geo_perception.io.regions import read_crop, read_dtu_mask, read_dtu_plane
    from geo_perception.io.similarity import read_similarity

    options = MeshOptions(**settings)
    start = read_similarity(transform) if transform else None
    views = read_posed_images(images) if images else ()
    masks = Masks(
        observed=read_dtu_mask(dtu_mask) if dtu_mask else None,
        above_table=read_dtu_plane(dtu_plane) if dtu_plane else None,
        crop=read_crop(crop) if crop else None,
        filled=read_mesh(filled) if filled else None,
    )
    evaluation = score_mesh(read_mesh(result), read_mesh(truth), options, masks, start, views)
    score, names = evaluation.score, {"result": click.format_filename(result), "truth": click.format_filename(truth)}
    write_mesh_report(out / "report.html", evaluation, *names.values())
    write_text(out / "metrics.json", json.dumps({**asdict(score), **names, "options": asdict(options)}, indent=1))
    for warning in score.warnings:
        click.echo(f"Warning: {warning}")
    chamfer = "none" if score.chamfer is None else f"{score.chamfer:.4g}"
    click.echo(
        f"Accuracy {score.accuracy:.4g}, completeness {score.completeness:.1%}, Chamfer {chamfer}, "
        f"F-score {score.f_score:.3f}, with d = {score.threshold:g}{'' if options.threshold else ' by default'}"
    )
    click.echo(f"Open {out / 'report.html'}")
