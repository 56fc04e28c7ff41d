"""The parameters that every node has."""

from dataclasses import dataclass

from geo_perception.settings import check_settings, setting


@dataclass(frozen=True)
class LifecycleOptions:
    autostart: bool = setting(True, "Configure and activate without a lifecycle manager")

    def __post_init__(self) -> None:
        check_settings(self)
