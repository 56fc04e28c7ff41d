"""Whether a calibration fits a rig's images, and the rotations that fit them best."""

from geo_perception.omni.check.checking import RigCheck, check_rig
from geo_perception.omni.check.findings import Finding, Verdict

__all__ = ["Finding", "RigCheck", "Verdict", "check_rig"]
