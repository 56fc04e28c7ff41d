"""The trainer's settings, and those of the rig network's lessons. They need no torch."""

from dataclasses import dataclass

from geo_perception.errors import InputError
from geo_perception.settings import check_settings, setting


@dataclass(frozen=True)
class TrainOptions:
    minutes: float = setting(60.0, "The time box; a resumed run goes on with what is left", limits=(0.001, 100_000))
    steps: int = setting(0, "End after this many steps, if that comes first; 0 means no limit", limits=(0, 10**9))
    rate: float = setting(1e-3, "Learning rate at the start", limits=(0, 0.1))
    final_rate: float = setting(0.0, "Learning rate at the end; linear in between", limits=(0, 0.1))
    seed: int = setting(0, "Another number gives other data", limits=(0, 10**9))
    workers: int = setting(1, "Processes that prepare data, for each that trains", limits=(0, 256))
    precision: str = setting("auto", "auto is bfloat16 where the hardware has it", choices=("auto", "float32"))

    def __post_init__(self) -> None:
        check_settings(self)


@dataclass(frozen=True)
class RigOptions:
    height: int = setting(320, "Rows of the panorama, a multiple of 32", limits=(32, 1280))
    batch: int = setting(1, "Scenes in a step, for each process", limits=(1, 1024))
    half_size_share: float = setting(0.5, "Share of steps at half the height and twice the batch", limits=(0, 1))
    guard_share: float = setting(1.0, "Share of steps that also train the guard", limits=(0, 1))
    learn: str = setting("all", "guard leaves the range as it is, and is over twice as fast", choices=("all", "guard"))
    intruder_share: float = setting(0.3, "Share of rendered scenes with something too close", limits=(0, 1))
    reuse: int = setting(5, "How many varied examples each rendered scene gives", limits=(1, 1000))

    def __post_init__(self) -> None:
        check_settings(self)
        if self.learn == "guard" and self.guard_share < 1:
            raise InputError(f"guard_share is {self.guard_share}, but when only the guard learns it must be 1")
        if self.height % (multiple := 64 if self.half_size_share else 32):
            raise InputError(
                f"height is {self.height}; expected a multiple of {multiple}, so that each size is one of 32"
            )
