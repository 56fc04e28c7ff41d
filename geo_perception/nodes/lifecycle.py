"""What every node shares: its lifecycle, its parameters and its diagnostics."""

from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from geo_perception.nodes.diagnostics import DiagnosticsPublisher, Report
from geo_perception.nodes.options import LifecycleOptions
from geo_perception.nodes.parameters import declare_options, read_options

DIAGNOSTICS_S = 1.0


class Work(Protocol):
    """What a node holds from configure to cleanup."""

    active: bool

    def report(self) -> Report: ...

    def stop(self) -> None: ...


W = TypeVar("W", bound=Work)


class WorkingNode(LifecycleNode, Generic[W]):
    def __init__(self, name: str, *options_classes: type) -> None:
        super().__init__(name)
        self.work: W | None = None
        self._failure: Exception | None = None
        self._option_names = {option for options in options_classes for option in declare_options(self, options)}
        self.add_on_set_parameters_callback(self._only_while_unconfigured)
        self._diagnostics = DiagnosticsPublisher(self)
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)  # simulated time may stand still
        self.every(DIAGNOSTICS_S, lambda: self._diagnostics.publish(self._report()))
        self._lasting = {*self.publishers, *self.subscriptions}

    def make_work(self) -> W:
        raise NotImplementedError

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        self.create_timer(period_s, callback, clock=self._steady)

    def start(self) -> None:
        if read_options(self, LifecycleOptions).autostart:
            self.trigger_configure()
            if self._failure:
                raise self._failure
            self.trigger_activate()

    def stop(self) -> None:
        if self.work:
            self.work.stop()
        self.work = None
        for subscription in set(self.subscriptions) - self._lasting:
            self.destroy_subscription(subscription)
        publishers: set[Any] = set(self.publishers) - self._lasting
        for publisher in publishers:
            self.destroy_lifecycle_publisher(publisher)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._failure = None
        try:
            self.work = self.make_work()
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
        if self.work:
            self.work.active = active

    def _report(self) -> Report:
        if self._failure:
            return Report(DiagnosticStatus.ERROR, f"could not configure: {self._failure}")
        if self.work and self.work.active:
            return self.work.report()
        return Report(DiagnosticStatus.WARN, "inactive" if self.work else "unconfigured")

    def _only_while_unconfigured(self, parameters: list[Any]) -> SetParametersResult:
        if self.work and any(parameter.name in self._option_names for parameter in parameters):
            return SetParametersResult(
                successful=False, reason="it is read at configure; deactivate and clean up first"
            )
        return SetParametersResult(successful=True)
