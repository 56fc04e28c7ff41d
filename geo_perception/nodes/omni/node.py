"""The `omni_depth` node."""

from geo_perception.nodes.lifecycle import WorkingNode
from geo_perception.nodes.omni.options import NodeOptions
from geo_perception.nodes.omni.pipeline import Pipeline
from geo_perception.nodes.parameters import read_options
from geo_perception.omni.options import OmniOptions

TICK_S = 0.1


class OmniDepthNode(WorkingNode[Pipeline]):
    def __init__(self) -> None:
        super().__init__("omni_depth", NodeOptions, OmniOptions)
        self.every(TICK_S, self._tick)

    def make_work(self) -> Pipeline:
        return Pipeline(self, read_options(self, NodeOptions), read_options(self, OmniOptions))

    def _tick(self) -> None:
        if self.work:
            self.work.tick()
