"""How a job is going: whether it has to stop, and what it has to tell the operator."""

import logging

from engine.errors import OrbweaveError

logger = logging.getLogger(__name__)


class JobStatus:
    def __init__(self) -> None:
        self.ending: str | None = None  # why the job ends before its work is done, such as "max_pages"
        self.aborted = False  # the visits under way are dropped; their pages stay in the frontier
        self.problems: list[str] = []  # each makes the exit status non-zero
        self.notes: list[str] = []  # lines for the summary

    def abort(self, ending: str) -> None:
        self.ending, self.aborted = self.ending or ending, True

    def fail(self, error: BaseException) -> None:
        """Abort the job because of an error. One that Orbweave didn't foresee is logged with its traceback."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, OrbweaveError):
            self.add_problem(str(error))
        else:
            logger.error("The crawl broke down.", exc_info=error)
            self.add_problem(f"The crawl broke down: {error!r}")
        self.abort("failed")

    def add_problem(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)

    def add_note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)
