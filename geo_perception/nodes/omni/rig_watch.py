"""Checks the rig now and then, for /diagnostics.

Each check is a process of the lowest priority. A thread would hold the GIL against the estimator, for half a minute
when Numba first compiles, and could not be stopped.
"""

import logging
import math
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from geo_perception.arrays import ByteArray
from geo_perception.geometry import Rig
from geo_perception.nodes.worker import Worker
from geo_perception.omni.check import Finding
from geo_perception.omni.check.history import History

logger = logging.getLogger(__name__)

CONFIRM_AFTER_S = 5.0
TIMEOUT_S = 900.0  # a first compile on a busy machine; what it compiled is kept for the next try
_NICEST = 19
_COMMAND = (sys.executable, "-m", f"{__package__}.check_process")
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)

Decode = Callable[[], Sequence[ByteArray | None]]


class RigWatch:
    def __init__(self, period_s: float) -> None:
        """A period of 0 turns it off."""
        self._period_s, self._due = period_s, 0.0 if period_s else math.inf
        self._rig: Rig | None = None
        self._history, self._failure = History(), ""
        self._lock = threading.Lock()  # so that no process starts once `stop` has looked for one
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False
        self._worker = Worker()

    def offer(self, rig: Rig, decode: Decode) -> None:
        """Returns at once. `decode` is called, on another thread, only if a check is due."""
        self._worker.check()
        if rig is not self._rig:
            self._rig, self._history = rig, History()
        if time.monotonic() >= self._due:
            self._due = math.inf
            self._worker.offer(partial(self._check, rig, decode, self._history))

    @property
    def problems(self) -> list[str]:
        return [finding.message for finding in self._history.confirmed]

    @property
    def values(self) -> dict[str, str]:
        history = self._history
        return {
            "rig_check": (self._failure or history.summary) if self._period_s else "off",
            "rig_checks": str(history.checks),
            "epipolar_error_deg": f"{math.degrees(math.nan if history.error is None else history.error):.2f}",
        }

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._process:
                self._process.kill()
        self._worker.stop()

    def _check(self, rig: Rig, decode: Decode, history: History) -> None:
        known, rest_s = {finding.cameras for finding in history.confirmed}, self._period_s
        try:
            history.add(*self._run(pickle.dumps((rig, decode()))))
        except (OSError, subprocess.SubprocessError) as error:  # range goes on without the check
            self._failure = f"failed: {error}"
            if not self._stopped:
                logger.warning("The rig check %s", self._failure)
        else:
            self._failure = ""
            for finding in history.confirmed:
                if finding.cameras not in known:
                    logger.warning("Rig check: %s", finding.message)
            if history.wants_second_look:
                rest_s = min(rest_s, CONFIRM_AFTER_S)
        self._due = time.monotonic() + rest_s

    def _run(self, request: bytes) -> tuple[Sequence[Finding], float | None]:
        with self._lock:
            if self._stopped:
                raise ChildProcessError("the node has stopped")
            pipe, environment = subprocess.PIPE, os.environ | _ONE_THREAD
            self._process = process = subprocess.Popen(_COMMAND, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
        with process:
            try:
                with suppress(ProcessLookupError):
                    os.setpriority(os.PRIO_PROCESS, process.pid, _NICEST)
                answer, complaint = process.communicate(request, TIMEOUT_S)
            finally:
                process.kill()
        if process.returncode:
            last_line = complaint.decode(errors="replace").strip().rpartition("\n")[2]
            raise ChildProcessError(last_line or f"exit status {process.returncode}")
        findings, error = pickle.loads(answer)
        return findings, error
