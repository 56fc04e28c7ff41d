"""The `robust_estimator` node."""

from geo_perception_interfaces.srv import EstimateGeometry
from rclpy.callback_groups import ReentrantCallbackGroup

from geo_perception.io.messages import Message
from geo_perception.nodes import qos
from geo_perception.nodes.lifecycle import WorkingNode
from geo_perception.nodes.parameters import read_options
from geo_perception.nodes.robust.options import ServiceOptions
from geo_perception.nodes.robust.rehearsal import rehearse
from geo_perception.nodes.robust.server import Server, not_active


class RobustEstimatorNode(WorkingNode[Server]):
    def __init__(self) -> None:
        super().__init__("robust_estimator", ServiceOptions)
        self._advertised = False

    def make_work(self) -> Server:
        options = read_options(self, ServiceOptions)
        if not self._advertised:
            self._advertise()
        return Server(options, self.executor)

    def _advertise(self) -> None:
        """The service outlasts a cleanup: a call to one that has gone would never return."""
        self.get_logger().info("Loading the estimators; the first start compiles them")
        rehearse()
        group = ReentrantCallbackGroup()  # so that a request is taken while others wait for their answers
        service = self.create_service(
            EstimateGeometry, "estimate_geometry", self._serve, qos_profile=qos.SERVICE, callback_group=group
        )
        self._advertised = True
        self.get_logger().info(f"Serving {self.resolve_service_name(service.srv_name)}")

    async def _serve(self, request: Message, _response: Message) -> Message:
        return await self.work.serve(request) if self.work and self.work.active else not_active()
