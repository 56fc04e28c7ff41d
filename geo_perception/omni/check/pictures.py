"""Coverage, overlap and epipolar error as captioned panoramas."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from geo_perception.arrays import Array, BoolArray, ByteArray, FloatArray
from geo_perception.geometry import ErpGrid, Rig
from geo_perception.omni.check.checking import RigCheck
from geo_perception.omni.check.epipolar import misses
from geo_perception.omni.check.features import usable_field
from geo_perception.omni.check.matching import Matches
from geo_perception.omni.eyesight import Eyesight
from geo_perception.omni.network import MARGIN
from geo_perception.omni.resampling import Resampler

Colour = tuple[int, int, int]

GRID = ErpGrid(256, 512)
CAPTION_PX, GAP_PX = 24, 4
WHITE = (255, 255, 255)
COVERAGE = {"no camera": (200, 40, 40), "one: no range": (240, 170, 30), "two": (60, 170, 90), "more": (60, 120, 230)}
ERROR_STEPS_DEG = (0.1, 0.25, 0.5, 1.0)
ERROR_COLOURS = ((60, 130, 255), (60, 220, 160), (250, 235, 60), (255, 140, 30), (255, 40, 40))
LEAST_OVERLAP = 0.002  # of the sphere


class Views:
    """One frame in grey, each camera's image as a panorama with the rig's axes."""

    def __init__(self, rig: Rig, images: Sequence[ByteArray | None]) -> None:
        fields = [  # a blank image doesn't show where its lens's circle ends, so the calibration must say
            (image is not None and Eyesight(camera).field(image)) or usable_field(camera)
            for camera, image in zip(rig.cameras, images, strict=True)
        ]
        views, masks = Resampler(rig, GRID)(images, np.array(fields, np.float32))
        self.rig = rig
        self.seen: BoolArray = masks[:, 0, :, MARGIN:-MARGIN] > 0
        self.grey: FloatArray = views[..., MARGIN:-MARGIN].mean(1) * self.seen

    def overlap(self, pair: tuple[int, int]) -> float:
        return sphere_share(self.seen[pair[0]] & self.seen[pair[1]])

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return [pair for pair in combinations(range(len(self.seen)), 2) if self.overlap(pair) >= LEAST_OVERLAP]

    def name(self, pair: tuple[int, int]) -> str:
        return " - ".join(self.rig.cameras[index].name for index in pair)

    def blend(self, cameras: Sequence[int]) -> FloatArray:
        """(H, W, 1)."""
        return (self.grey[list(cameras)].sum(0) / self.seen[list(cameras)].sum(0).clip(1))[..., None]


def sphere_share(region: BoolArray) -> float:
    return float(np.average(region.mean(1), weights=np.cos(GRID.latitudes)))


def coverage_picture(views: Views) -> ByteArray:
    """How many cameras see each direction, above what each one sees."""
    count, colours = views.seen.sum(0).clip(max=len(COVERAGE) - 1), np.array([*COVERAGE.values()])
    tinted = (0.45 * colours[count] + 0.55 * views.blend(range(len(views.seen)))).astype(np.uint8)
    large = cv2.resize(tinted, (2 * (GRID.width + GAP_PX), 2 * GRID.height))
    key = {f"{name} ({sphere_share(count == k):.0%})": colour for k, (name, colour) in enumerate(COVERAGE.items())}
    panels = [
        _captioned(views.blend([k]), f"{camera.name} sees {sphere_share(views.seen[k]):.0%} of the sphere")
        for k, camera in enumerate(views.rig.cameras)
    ]
    return np.vstack([_sheet("Seen by", key, []), large, _tiled(panels)]).astype(np.uint8)


def overlap_picture(views: Views) -> ByteArray:
    """Each pair in red and cyan. What is far away should coincide, and so look grey."""
    panels = []
    for first, second in views.pairs:
        both = (views.seen[first] & views.seen[second])[..., None]
        overlaid = np.where(
            both, views.grey[[first, second, second]].transpose(1, 2, 0), views.blend([first, second]) / 4
        )
        panels.append(
            _captioned(overlaid, f"{views.name((first, second))}: {views.overlap((first, second)):.0%} shared")
        )
    return _sheet("Far things coincide:", {"first camera": (255, 0, 0), "second camera": (0, 255, 255)}, panels)


def epipolar_picture(views: Views, check: RigCheck) -> ByteArray:
    """Each pair's matches, coloured by their error: as calibrated, and beside that as refined."""
    rigs = {"as calibrated": check.rig}
    if check.refined and check.changed:
        rigs["refined"] = check.refined
    panels = [
        _errors_panel(views, pair, check.matches[check.matches.between(pair)], rig, label)
        for pair in sorted({*views.pairs, *check.matches.pairs})
        for label, rig in rigs.items()
    ]
    labels = [*(f"under {step:g}" for step in ERROR_STEPS_DEG), "more"]
    return _sheet("Epipolar error in degrees:", dict(zip(labels, ERROR_COLOURS, strict=True)), panels)


def _errors_panel(views: Views, pair: tuple[int, int], matches: Matches, rig: Rig, label: str) -> ByteArray:
    picture = (views.blend(pair) / 2).repeat(3, 2).astype(np.uint8)
    if not len(matches):
        return _captioned(picture, f"{views.name(pair)}: too few matches")
    degrees = np.degrees(np.abs(misses(rig.rig_from_camera, matches).across))
    places = GRID.project(matches.rays[:, 0] @ rig.rig_from_camera[pair[0], :3, :3].T).round().astype(int)
    for place, step in zip(places.tolist(), np.searchsorted(ERROR_STEPS_DEG, degrees), strict=True):
        cv2.circle(picture, place, 2, ERROR_COLOURS[step], cv2.FILLED)
    return _captioned(picture, f"{views.name(pair)} {label}: median {np.median(degrees):.2f}, {len(matches)} matches")


def _captioned(picture: Array, caption: str) -> ByteArray:
    panel = np.zeros((CAPTION_PX + GRID.height, GRID.width + GAP_PX, 3), np.uint8)
    panel[CAPTION_PX:, :-GAP_PX] = picture
    _write(panel, caption, GAP_PX)
    return panel


def _sheet(title: str, key: dict[str, Colour], panels: Sequence[ByteArray]) -> ByteArray:
    """A legend, and the panels under it."""
    legend = np.zeros((CAPTION_PX, 2 * (GRID.width + GAP_PX), 3), np.uint8)
    column = _write(legend, title, GAP_PX)
    for text, colour in key.items():
        legend[6:18, column + 16 : column + 28] = colour
        column = _write(legend, text, column + 32)
    return np.vstack([legend, _tiled(panels)]) if panels else legend


def _tiled(panels: Sequence[ByteArray]) -> ByteArray:
    even = [*panels, np.zeros_like(panels[0])]
    return np.vstack([np.hstack(even[k : k + 2]) for k in range(0, len(panels), 2)])


def _write(picture: ByteArray, text: str, column: int) -> int:
    """Write along the top, and give the column where the text ends."""
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, 0.5
    cv2.putText(picture, text, (column, CAPTION_PX - 7), font, scale, WHITE, 1, cv2.LINE_AA)
    return column + cv2.getTextSize(text, font, scale, 1)[0][0]
