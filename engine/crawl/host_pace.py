"""Works out the delay and the concurrency for the requests to one host."""

from dataclasses import dataclass
from email.utils import parsedate_to_datetime

GENTLE_DELAY = 1.0
GENTLE_CONCURRENCY = 2
LOOPBACK_CONCURRENCY = 8
LONGEST_ADAPTIVE_DELAY = 10.0


@dataclass(slots=True)
class Pace:
    """Combines the site's options, the host's Crawl-delay, and its recent latency and errors."""

    gentle: bool  # false for loopback, which is crawled at full speed
    delay: float | None = None
    concurrency: int | None = None
    crawl_delay: float = 0.0
    latency: float = 0.0
    penalty: float = 0.0  # seconds that errors have added to the delay

    @property
    def gap(self) -> float:
        """The delay between two requests, in seconds."""
        adaptive = min(max(GENTLE_DELAY, 2 * self.latency), LONGEST_ADAPTIVE_DELAY) if self.gentle else 0.0
        return max(adaptive if self.delay is None else self.delay, self.crawl_delay) + self.penalty

    @property
    def slots(self) -> int:
        """How many requests may be in flight at once."""
        if self.crawl_delay or self.penalty:
            return 1
        return self.concurrency or (GENTLE_CONCURRENCY if self.gentle else LOOPBACK_CONCURRENCY)

    def answered(self, seconds: float) -> None:
        self.latency += (seconds - self.latency) * 0.3
        self.penalty = self.penalty / 2 if self.penalty > 0.1 else 0.0

    def failed(self, *, overloaded: bool) -> None:
        """Slow down after an error. Loopback slows only if `overloaded`: it has sent 429 or Retry-After."""
        if self.gentle:
            self.penalty = min(max(2 * self.penalty, 0.5), LONGEST_ADAPTIVE_DELAY)
        elif overloaded:
            self.penalty = min(max(2 * self.penalty, 0.05), GENTLE_DELAY)


def http_date(header: str | None) -> float | None:
    try:
        return parsedate_to_datetime(header).timestamp() if header else None
    except (ValueError, OverflowError):
        return None


def retry_after(header: str | None, now: float) -> float | None:
    """The seconds that a Retry-After header asks for."""
    if header and header.strip().isdecimal():
        return float(header)
    date = http_date(header)
    return None if date is None else max(date - now, 0.0)
