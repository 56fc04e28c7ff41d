"""The parameters of the `robust_estimator` node."""

from dataclasses import dataclass

from geo_perception.nodes.options import LifecycleOptions
from geo_perception.robust.matches import MAX_MATCHES
from geo_perception.settings import setting


@dataclass(frozen=True)
class ServiceOptions(LifecycleOptions):
    threads: int = setting(0, "How many requests are worked on at once; 0 means one for each core", limits=(0, 256))
    max_matches: int = setting(100_000, "A request with more matches is refused", limits=(4, MAX_MATCHES))
    max_pending: int = setting(256, "With this many requests in hand, further ones are refused", limits=(1, 1000))
    budget_s: float = setting(0.0, "The search time of a request that names none; 0 means no limit", limits=(0, 3600))
