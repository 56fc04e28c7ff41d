"""What a series of checks on single frames adds up to."""

from collections.abc import Sequence

from geo_perception.omni.check.findings import Finding, Verdict


class History:
    """A fault counts once two checks in a row find one: a lone frame may be out of step, or blurred by motion.

    A check that can't tell about a fault's cameras neither confirms nor clears it.
    """

    def __init__(self) -> None:
        self.checks = 0
        self.error: float | None = None
        self.summary = "pending"
        self.confirmed: tuple[Finding, ...] = ()
        self.wants_second_look = False
        self._suspected: tuple[Finding, ...] = ()

    def add(self, findings: Sequence[Finding], error: float | None) -> None:
        unknown = {name for finding in findings if finding.verdict is Verdict.CANT_TELL for name in finding.cameras}
        faults = tuple(finding for finding in findings if finding.verdict is not Verdict.CANT_TELL)

        def unseen(earlier: Sequence[Finding]) -> tuple[Finding, ...]:
            return tuple(finding for finding in earlier if unknown.issuperset(finding.cameras))

        repeated = tuple(fault for fault in faults if any(_same(fault, other) for other in self._suspected))
        self.wants_second_look = bool(faults) and not self._suspected
        self.confirmed, self._suspected = repeated + unseen(self.confirmed), faults + unseen(self._suspected)
        self.summary = "; ".join(f"{f.verdict}: {', '.join(f.cameras)}" for f in findings) or str(Verdict.FITS)
        self.checks, self.error = self.checks + 1, error


def _same(one: Finding, other: Finding) -> bool:
    return one.verdict is other.verdict and not set(one.cameras).isdisjoint(other.cameras)
