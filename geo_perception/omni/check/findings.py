"""What a check can find, and how it is put to the user."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from geo_perception.omni.check.arrangement import Arrangement


class Verdict(str, Enum):
    """The gravest first."""

    SWAPPED = "swapped"
    UPSIDE_DOWN = "upside_down"
    FOREIGN = "foreign"
    TURNED = "turned"
    CANT_TELL = "cant_tell"
    FITS = "fits"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    cameras: tuple[str, ...]
    message: str  # what was found, then what to do


def rearranged(names: Sequence[str], arrangements: Sequence[Arrangement]) -> Finding:
    first, *others = arrangements
    message = _described(names, first)
    if others:
        message += f" (or else {', or '.join(_described(names, other) for other in others)}: that looks the same)"
    advice = ["exchange the cables, topics or folders"] if any(a.moved for a in arrangements) else []
    advice += ["turn the camera or its image by 180°"] if any(a.upside_down for a in arrangements) else []
    cameras = tuple(names[index] for index in sorted({*first.moved, *first.upside_down}))
    verdict = Verdict.SWAPPED if first.moved else Verdict.UPSIDE_DOWN
    return Finding(verdict, cameras, f"{message}; {(', or ' if others else ', and ').join(advice)}")


def contradicting(cameras: Sequence[str]) -> Finding:
    return _foreign(cameras, "no small turn makes the matches fit; use this rig's own calibration, or recalibrate")


def unrelated(cameras: Sequence[str]) -> Finding:
    return _foreign(
        cameras,
        "the other cameras see a different scene; check that the images are this rig's, in step and not mirrored",
    )


def turned_by(degrees: dict[str, float]) -> Finding:
    amounts = _listed([f"{name} by {angle:.1f}°" for name, angle in degrees.items()])
    subject = "a camera has" if len(degrees) == 1 else "cameras have"
    message = f"{subject} turned against the rest: {amounts}; use the calibration that check-rig refines"
    return Finding(Verdict.TURNED, tuple(degrees), message)


def unchecked(cameras: Sequence[str]) -> Finding:
    advice = "record a lit, textured place with all cameras in step"
    message = f"can't tell about {_listed(cameras)}: too few matches, for lack of texture or overlap; {advice}"
    return Finding(Verdict.CANT_TELL, tuple(cameras), message)


def _foreign(cameras: Sequence[str], reason: str) -> Finding:
    verb = "doesn't" if len(cameras) == 1 else "don't"
    return Finding(Verdict.FOREIGN, tuple(cameras), f"{_listed(cameras)} {verb} belong to this calibration: {reason}")


def _described(names: Sequence[str], arrangement: Arrangement) -> str:
    sources, parts = arrangement.sources, []
    pairs = [(index, sources[index]) for index in arrangement.moved if sources[sources[index]] == index]
    parts += [f"{names[a]} and {names[b]} are swapped" for a, b in pairs if a < b]
    if cycle := [index for index in arrangement.moved if index not in dict(pairs)]:
        places = _listed([f"{names[index]} has {names[sources[index]]}'s images" for index in cycle])
        parts.append(f"cameras are swapped around: {places}")
    if flipped := [names[index] for index in arrangement.upside_down]:
        parts.append(f"{_listed(flipped)} {'is' if len(flipped) == 1 else 'are'} upside down")
    return " and ".join(parts)


def _listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"
