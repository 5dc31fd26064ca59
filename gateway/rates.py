"""How many requests a key may make. Each copy of the gateway counts for itself."""

import math
import time

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from infra.errors import Problem
from infra.settings import settings
from infra.web.caller import Caller

_limiter = FixedWindowRateLimiter(MemoryStorage())


def count(caller: Caller) -> None:
    limit = RateLimitItemPerMinute(caller.requests_per_minute or settings().requests_per_minute)
    if not _limiter.hit(limit, str(caller.key)):
        seconds = max(
            math.ceil(_limiter.get_window_stats(limit, str(caller.key)).reset_time - time.time()), 1
        )
        raise Problem(
            f"This key may make {limit.amount:,} requests a minute. Try again in {seconds} s.",
            429,
            {"retry-after": str(seconds)},
        )
