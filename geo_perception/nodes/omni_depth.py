"""The `omni_depth` executable."""

from typing import Any

from geo_perception.nodes.process import run


def main() -> int:
    return run("omni_depth", _make_node)


def _make_node() -> Any:
    # Imported once `run` has caught the signals and found ROS.
    from geo_perception.nodes.omni.node import OmniDepthNode

    return OmniDepthNode()


if __name__ == "__main__":
    raise SystemExit(main())
