"""A thread that works on the newest job only, so that latency never builds up."""

import threading
from collections.abc import Callable


class Worker:
    def __init__(self) -> None:
        self._wake = threading.Condition()
        self._job: Callable[[], None] | None = None
        self._stopped = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="worker", daemon=True)
        self._thread.start()

    def offer(self, job: Callable[[], None]) -> None:
        """Run `job` next, in place of any that is waiting."""
        with self._wake:
            self._job = job
            self._wake.notify()

    def check(self) -> None:
        """Raise what ended the thread, if anything did."""
        if self._error:
            raise self._error

    def stop(self) -> None:
        """Wait for the running job, and drop the waiting one."""
        with self._wake:
            self._stopped = True
            self._wake.notify()
        self._thread.join()

    def _run(self) -> None:
        try:
            while job := self._next():
                job()
        except Exception as error:
            self._error = error

    def _next(self) -> Callable[[], None] | None:
        with self._wake:
            self._wake.wait_for(lambda: self._job or self._stopped)
            job, self._job = self._job, None
            return None if self._stopped else job
