"""The lifecycle of the `omni_depth` node."""

from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from geo_perception.nodes.diagnostics import DiagnosticsPublisher, Report
from geo_perception.nodes.omni.options import NodeOptions
from geo_perception.nodes.omni.pipeline import Pipeline
from geo_perception.nodes.parameters import declare_options, read_options
from geo_perception.omni.options import OmniOptions

TICK_S = 0.1
DIAGNOSTICS_S = 1.0


class OmniDepthNode(LifecycleNode):
    def __init__(self) -> None:
        super().__init__("omni_depth")
        self._pipeline: Pipeline | None = None
        self._failure: Exception | None = None
        self._option_names = {*declare_options(self, NodeOptions), *declare_options(self, OmniOptions)}
        self.add_on_set_parameters_callback(self._only_while_unconfigured)
        self._diagnostics = DiagnosticsPublisher(self)
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # simulated time may stand still
        self.create_timer(TICK_S, self._tick, clock=steady)
        self.create_timer(DIAGNOSTICS_S, lambda: self._diagnostics.publish(self._report()), clock=steady)
        self._lasting = {*self.publishers, *self.subscriptions}

    def start(self) -> None:
        if read_options(self, NodeOptions).autostart:
            self.trigger_configure()
            if self._failure:
                raise self._failure
            self.trigger_activate()

    def stop(self) -> None:
        if self._pipeline:
            self._pipeline.stop()
        self._pipeline = None
        for subscription in set(self.subscriptions) - self._lasting:
            self.destroy_subscription(subscription)
        publishers: set[Any] = set(self.publishers) - self._lasting
        for publisher in publishers:
            self.destroy_lifecycle_publisher(publisher)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._failure = None
        try:
            self._pipeline = Pipeline(self, read_options(self, NodeOptions), read_options(self, OmniOptions))
        except Exception as error:  # rclpy would swallow it
            self._failure = error
            self.stop()
            if not self.get_parameter("autostart").value:
                self.get_logger().error(f"Could not configure: {error}")
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._set_active(True)
        return super().on_activate(state)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._set_active(False)
        return super().on_deactivate(state)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def _set_active(self, active: bool) -> None:
        if self._pipeline:
            self._pipeline.active = active

    def _tick(self) -> None:
        if self._pipeline:
            self._pipeline.tick()

    def _report(self) -> Report:
        if self._failure:
            return Report(DiagnosticStatus.ERROR, f"could not configure: {self._failure}")
        if self._pipeline and self._pipeline.active:
            return self._pipeline.report()
        return Report(DiagnosticStatus.WARN, "inactive" if self._pipeline else "unconfigured")

    def _only_while_unconfigured(self, parameters: list[Any]) -> SetParametersResult:
        if self._pipeline and any(parameter.name in self._option_names for parameter in parameters):
            return SetParametersResult(
                successful=False, reason="it is read at configure; deactivate and clean up first"
            )
        return SetParametersResult(successful=True)
