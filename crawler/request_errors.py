"""How a middleware or the download handler says that a request has no response, and why."""

from scrapy.exceptions import IgnoreRequest

from engine.model import Excluded, Failed, Postponed

CODE_ERRORS_STAT = "orbweave/code_errors"  # exceptions in middlewares and pipelines


class Refused(IgnoreRequest):
    """A request has no usable response. The error carries the outcome to record for the visit."""

    def __init__(self, outcome: Excluded | Failed | Postponed) -> None:
        super().__init__(f"{outcome.reason}: {outcome.detail}")
        self.outcome = outcome


class HostClosed(IgnoreRequest):
    """Nothing more can be fetched from the host in this run. Its pages keep what they have."""

    def __init__(self, postponement: Postponed) -> None:
        super().__init__(f"{postponement.reason}: {postponement.detail}")
        self.postponement = postponement
