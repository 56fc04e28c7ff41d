"""Geometry for robots from cameras alone."""

import os

# Both runtimes report usage to their makers as soon as they are imported. A robot must not, unasked.
os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
