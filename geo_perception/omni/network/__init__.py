"""OmniDS in torch: the one definition that every back end runs. This module alone needs no torch."""

from pathlib import Path

# Longitude wraps once: the network's views repeat this many columns on each side.
MARGIN = 16
PACKAGED_WEIGHTS = Path(__file__).with_name("student.safetensors")
DEFAULT_DINO = "facebook/dinov2-small"
MODELS = {"student": "omni_student", "teacher": "omni_teacher"}  # as weights files name them
