"""Answering requests on a pool of threads, so that a long one holds up neither other clients nor the node."""

import logging
import os
import traceback
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.task import Future

from geo_perception.io.messages import Message
from geo_perception.nodes.diagnostics import Events, Refusals, Report, typical
from geo_perception.nodes.robust.answers import Response, answer
from geo_perception.nodes.robust.options import ServiceOptions

logger = logging.getLogger(__name__)

_REFUSED = (Response.BAD_REQUEST, Response.UNAVAILABLE, Response.INTERNAL_ERROR)
_TIMED_REQUESTS = 50


class Server:
    def __init__(self, options: ServiceOptions, executor: Any) -> None:
        self.active = False
        self._options, self._executor = options, executor
        self._pool = ThreadPoolExecutor(options.threads or os.cpu_count(), "estimator")
        self._pending = self._without_model = 0
        self._requests, self._refusals = Events(), Refusals()
        self._estimate_ms: deque[float] = deque(maxlen=_TIMED_REQUESTS)

    async def serve(self, request: Message) -> Message:
        """Runs on the executor's thread, which is the only one to touch the counts."""
        if self._pending >= self._options.max_pending:
            message = f"{self._pending} requests are in hand, which is the node's max_pending; try again"
            return self._counted(Response(status=Response.UNAVAILABLE, message=message))
        answered = Future(executor=self._executor)
        self._pending += 1
        self._pool.submit(self._work, request, answered)
        response = await answered
        self._pending -= 1
        return self._counted(response)

    def report(self) -> Report:
        values = {
            "requests": str(self._requests.total),
            "rate_hz": f"{self._requests.rate_hz:.1f}",
            "estimate_ms": typical(self._estimate_ms),
            "pending": str(self._pending),
            "without_model": str(self._without_model),
            "refused": str(self._refusals.events.total),
        }
        if self._refusals.events.recent:
            return Report(DiagnosticStatus.WARN, f"refused a request: {self._refusals.cause}", values)
        return Report(DiagnosticStatus.OK, "serving" if self._pending or self._requests.recent else "idle", values)

    def stop(self) -> None:
        """Waits for the estimates that have begun; the others are answered as unavailable."""
        self.active = False
        self._pool.shutdown()

    def _work(self, request: Message, answered: Any) -> None:
        try:
            response = answer(request, self._options) if self.active else not_active()
        except Exception as error:  # its client would wait for ever
            logger.error(traceback.format_exc())
            response = Response(status=Response.INTERNAL_ERROR, message=repr(error))
        answered.set_result(response)
        self._executor.wake()

    def _counted(self, response: Message) -> Message:
        self._requests.add()
        if response.status in _REFUSED:
            self._refusals.add("Refused a request", response.message)
        else:
            self._estimate_ms.append(1000 * response.seconds)
            self._without_model += not response.found
        return response


def not_active() -> Message:
    return Response(status=Response.UNAVAILABLE, message="the node is not active")
