"""The parts of the `omni_depth` node."""
