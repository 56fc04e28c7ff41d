"""The settings of a mesh evaluation. Every length is in the truth's own unit."""

from dataclasses import dataclass

from geo_perception.settings import check_settings, setting

MAX_SAMPLES = 30_000_000
THRESHOLD_SHARE = 0.005  # of the truth's diagonal: Middlebury's 1.25 mm is 0.6% of its temple's
DTU_SPACING_MM, DTU_CUTOFF_MM = 0.2, 20.0
_LENGTHS = (0, 1e30)


@dataclass(frozen=True)
class MeshOptions:
    threshold: float = setting(
        0.0, f"d, for completeness and F-score; 0 means {THRESHOLD_SHARE:.1%} of the truth's size", limits=_LENGTHS
    )
    percentile: float = setting(90.0, "Accuracy is the distance that holds this many percent", limits=(1, 100))
    min_confidence: float = setting(0.25, "Accuracy ignores truth whose PLY `confidence` is lower", limits=(0, 1e30))
    holes: str = setting("keep", "fill caps the truth's holes, and accuracy ignores the caps", choices=("keep", "fill"))
    spacing: float = setting(
        0.0, f"Between the Chamfer samples; 0 means {DTU_SPACING_MM} with a DTU mask, else automatic", limits=_LENGTHS
    )
    cutoff: float = setting(
        0.0, f"Chamfer drops distances from here; 0 means {DTU_CUTOFF_MM:g} with a DTU mask, else none", limits=_LENGTHS
    )
    samples: int = setting(200_000, "Points drawn on each mesh, by area", limits=(1000, MAX_SAMPLES))
    scale: float = setting(1.0, "Multiply the result by this first: 1000 turns m into mm", limits=(1e-12, 1e12))
    align: str = setting("none", "Move the result by ICP, or by ICP and then images", choices=("none", "icp", "photo"))
    motion: str = setting("rigid", "What alignment may change; similarity adds scale", choices=("rigid", "similarity"))
    mismatch: str = setting("refuse", "When the units or frames clearly differ", choices=("refuse", "warn"))

    def __post_init__(self) -> None:
        check_settings(self)
