"""The `robust_estimator` executable."""

from typing import Any

from geo_perception.errors import InputError
from geo_perception.nodes.process import run

BUILD_INTERFACES = (
    "run `pip install ./interfaces` in the checkout, or in a colcon workspace "
    "`ln -s geo_perception/interfaces src/geo_perception_interfaces` and build again"
)


def main() -> int:
    return run("robust_estimator", _make_node)


def _make_node() -> Any:
    try:
        import geo_perception_interfaces.srv  # noqa: F401
    except ModuleNotFoundError as error:
        raise InputError(f"{error}; {BUILD_INTERFACES}") from error
    from geo_perception.nodes.robust.node import RobustEstimatorNode

    return RobustEstimatorNode()


if __name__ == "__main__":
    raise SystemExit(main())
