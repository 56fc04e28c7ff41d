"""The parts of the `robust_estimator` node."""
