"""Scores check-rig on rendered rigs, whose true rotations are known, and on real ones."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import cv2
import numpy as np
from omni_accuracy import REAL_RIGS
from rig_check_cases import RIGS, recordings

from geo_perception.arrays import FloatArray
from geo_perception.cli.rig_input import open_recording
from geo_perception.evaluation.range_metrics import score_range
from geo_perception.geometry import Rig
from geo_perception.io import load_rig, save_rig
from geo_perception.io.recording import read_frames
from geo_perception.omni import OmniDepth
from geo_perception.omni.check import RigCheck, Verdict
from geo_perception.omni.check.checking import check_features, find_features
from geo_perception.omni.check.epipolar import MAX_TURN, median_error, misses
from geo_perception.omni.check.features import Detector, Features
from geo_perception.omni.check.matching import Matches, verified_matches
from geo_perception.omni.check.refinement import turned, turns_between
from geo_perception.scenes import RigFrame

FIRST_SEED = 200_000  # neither these scenes nor these rigs were used to choose the check's constants
FRAMES = 3  # in a recording
Recording = list[tuple[RigFrame, list[Features]]]


def knocked(rig: Rig, seed: int) -> Rig:
    """Each camera turned by 1° about an axis of its own."""
    axes = np.random.default_rng(seed).normal(size=(len(rig.cameras), 3))
    turns = np.radians(1) * axes / np.linalg.norm(axes, axis=1, keepdims=True)
    return replace(rig, rig_from_camera=turned(rig.rig_from_camera, turns))


def yardstick(rig: Rig, frames: list[list[Features]]) -> Matches:
    matches = verified_matches(frames)
    return matches[misses(rig.rig_from_camera, matches).within(MAX_TURN)]


def error_deg(rig: Rig, matches: Matches) -> float:
    return float(np.degrees(median_error(rig.rig_from_camera, matches)))


def rotation_errors_deg(truth: Rig, rig: Rig) -> tuple[float, float]:
    """The worst between two cameras, and that of all together, without what a line of cameras can't show."""
    turns: FloatArray = np.degrees(turns_between(truth.rig_from_camera, rig.rig_from_camera))
    common, line = turns.mean(0), truth.centres[0] / truth.radius_m
    if len(turns) == 2:
        common -= line * (common @ line)
    return float(np.linalg.norm(turns[:, None] - turns, axis=2).max()), float(np.linalg.norm(common))


def range_error_pct(rig: Rig, recording: Recording) -> float:
    """Through a rig file, as a user would."""
    with tempfile.TemporaryDirectory() as folder:
        save_rig(rig, Path(folder, "rig.yaml"))
        estimator = OmniDepth(load_rig(Path(folder, "rig.yaml")), preset="fast")
    scores = [score_range(estimator(frame.images).range, frame.range, estimator.min_range_m) for frame, _ in recording]
    return 100 * float(np.mean([score.median_rel for score in scores]))


def refinement_row(name: str, scenes: Recording, with_range: bool) -> str:
    """Fit on each recording, and measure on the next."""
    truth, parts, rows = RIGS[name], [scenes[k : k + FRAMES] for k in range(0, len(scenes), FRAMES)], []
    for seed, (fitted, unseen) in enumerate(zip(parts, parts[1:] + parts[:1], strict=True)):
        given, matches = knocked(truth, seed), yardstick(truth, [features for _, features in unseen])
        refined = check_features(given, [features for _, features in fitted]).refined or given
        rigs = given, refined, truth
        ranges = [range_error_pct(rig, unseen) if with_range else np.nan for rig in rigs]
        rows.append([*(error_deg(rig, matches) for rig in rigs), *rotation_errors_deg(truth, refined), *ranges])
    mean, worst = np.mean(rows, 0), np.max(rows, 0)
    cells = [f"{mean[0]:.2f}", f"{mean[1]:.3f} ({worst[1]:.3f})", f"{mean[2]:.3f}"]
    cells += [f"{mean[k]:.2f} ({worst[k]:.2f})" for k in (3, 4)]
    return f"| {name} | {' | '.join(cells)} | {' / '.join(f'{x:.2f}' for x in mean[5:]) if with_range else ''} |"


def outcome(check: RigCheck, verdict: Verdict, spoiled: list[str]) -> str:
    """Right if the finding is the expected one, or offers it as looking the same. Of two cameras, both may be named."""
    if check.verdict is verdict:
        named = check.findings[0] if spoiled else None
        exact = not named or len(check.rig.cameras) == 2 or list(named.cameras) == spoiled
        return (
            "right" if exact or (named and " and ".join(spoiled) in named.message.partition("or else")[2]) else "wrong"
        )
    return {Verdict.CANT_TELL: "can't tell", Verdict.FITS: "missed"}.get(check.verdict, "wrong")


def trials(name: str, scenes: Recording) -> Iterator[tuple[str, str]]:
    """Single frames, as the node has them: every scene as it is, and every third with each fault."""
    rig, detect = RIGS[name], Detector(RIGS[name].cameras[0])
    for seed, (frame, features) in enumerate(scenes):
        check = check_features(rig, [features])
        yield "None", "wrong" if check.changed else outcome(check, Verdict.FITS, [])
        if seed % FRAMES:
            continue
        k, other = map(int, np.random.default_rng(seed).permutation(len(features))[:2])
        image, crop = frame.images[k], len(frame.images[k]) // 20
        faults = {
            "Two swapped": (Verdict.SWAPPED, {k: features[other], other: features[k]}),
            "One upside down": (Verdict.UPSIDE_DOWN, {k: detect(image[::-1, ::-1].copy())}),
            "One from another scene": (Verdict.FOREIGN, {k: scenes[seed + 1][1][k]}),
            "One lens 11% longer": (
                Verdict.FOREIGN,
                {k: detect(cv2.resize(image[crop:-crop, crop:-crop], image.shape[:2]))},
            ),
        }
        for fault, (verdict, changes) in faults.items():
            check = check_features(rig, [[changes.get(index, own) for index, own in enumerate(features)]])
            result = outcome(check, verdict, [rig.cameras[index].name for index in sorted(changes)])
            if result != "right":
                click.echo(f"{name}, scene {seed}, {fault}: {result} {[f.message for f in check.findings]}", err=True)
            yield fault, result


def real_rows(data: Path) -> Iterator[str]:
    """Each frame under a fit to the others. With one frame, the check's own held-out matches stand in."""
    for calibration in REAL_RIGS:
        folder = (data / calibration).parent
        rig, files = open_recording(folder, data / calibration, None)
        frames = find_features(rig, (frame.images for frame in read_frames(files, rig)))
        for k, frame in enumerate(frames):
            others, matches, cells = frames[:k] + frames[k + 1 :], yardstick(rig, [frame]), []
            for given in rig, knocked(rig, k):
                check = check_features(given, others or [frame])
                after = error_deg(check.refined or given, matches) if others else np.degrees(check.held_out_error)
                cells.append(f"{error_deg(given, matches):.3f} to {after:.3f}, {check.verdict}")
            yield f"| {folder.name}, {f'frame {k + 1}' if others else 'held-out matches'} | {' | '.join(cells)} |"


def table(heads: list[str], rows: Iterator[str]) -> None:
    print(f"\n| {' | '.join(heads)} |", "| --- " * len(heads) + "|", sep="\n")
    for row in rows:
        print(row, flush=True)


@click.command(context_settings={"show_default": True})
@click.option("--data", type=Path, help="The folder of the real rigs")
@click.option("--cache", type=Path, default="out/rig_check", help="Where renders and features are kept")
@click.option("--recordings", "count", type=click.IntRange(2), default=3, help="For each rig")
@click.option(
    "--range-for", type=int, multiple=True, default=(2, 4, 6), help="Score range on rigs of this many cameras"
)
@click.option("--only", type=click.Choice(("refinement", "verdicts", "real")), help="Print just this table")
def main(data: Path | None, cache: Path, count: int, range_for: tuple[int, ...], only: str | None) -> None:
    def scenes(name: str) -> Recording:
        first = FIRST_SEED + 1000 * list(RIGS).index(name)
        return recordings(name, range(first, first + FRAMES * count), cache)

    if only in (None, "refinement"):
        heads = ["Rig", "Turned", "Refined", "True", "Between cameras", "Common", "Range %: turned / refined / true"]
        table(heads, (refinement_row(name, scenes(name), len(rig.cameras) in range_for) for name, rig in RIGS.items()))
    if only in (None, "verdicts"):
        tally = Counter(trial for name in RIGS for trial in trials(name, scenes(name)))
        kinds, faults = ["right", "can't tell", "missed", "wrong"], dict.fromkeys(fault for fault, _ in tally)
        rows = (f"| {fault} | {' | '.join(str(tally[fault, kind]) for kind in kinds)} |" for fault in faults)
        table(["Fault", *map(str.capitalize, kinds)], rows)
    if data and only in (None, "real"):
        table(["Measured on", "Own calibration", "Each camera turned by 1°"], real_rows(data))


if __name__ == "__main__":
    main()
