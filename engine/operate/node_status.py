"""A scheduler's view of its nodes: which are up, and what runs on them."""

import logging
from collections.abc import Iterable, Set

from engine.errors import OrbweaveError, Unavailable
from engine.operate.crawl_nodes import CrawlNode

INDEX_JOB_PREFIX = "index-"  # of the name of a job that crawls nothing, and so takes no slot

log = logging.getLogger(__name__)


class Outages(dict[str, str]):
    """What is down, and why. Each change is logged once, however many rounds it lasts."""

    def note(self, subject: str, error: OrbweaveError) -> None:
        if self.get(subject) != str(error):
            log.warning("%s", error)
        self[subject] = str(error)

    def end(self, subject: str) -> None:
        if self.pop(subject, None):
            log.info("%s answers again.", subject)


class NodePool:
    """The nodes that crawls can be started on."""

    def __init__(self, nodes: Iterable[CrawlNode]) -> None:
        self.nodes = list(nodes)
        self.loads: dict[CrawlNode, set[str]] = {}  # the jobs that take a slot, on each node that is up
        self.has_index_job = False
        self.unfinished: set[str] = set()  # jobs that were started from here, and are still going
        self._outages = Outages()

    def poll(self, embedding: Set[str]) -> dict[str, bool]:
        """The jobs that the nodes know of, and whether each is still going. Those that are `embedding` take no slot."""
        going: dict[str, bool] = {}
        self.loads = {}
        for node in self.nodes:
            try:
                known = node.jobs()
            except Unavailable as error:
                self._outages.note(node.name, error)
            else:
                self._outages.end(node.name)
                self.loads[node] = {job for job in known if known[job] and _is_crawl(job)} - embedding
                going |= known
        self.unfinished = {job for job in self.unfinished if going.get(job)} - embedding
        self.has_index_job = any(going[job] and not _is_crawl(job) for job in going)
        return going

    def start(self, node: CrawlNode, job: str, arguments: dict[str, str], purpose: str) -> bool:
        """Start a job on a node, and return whether it started.

        A node that refuses the job counts as down until the next poll.
        """
        try:
            node.start(job, arguments)
        except Unavailable as error:
            self._outages.note(node.name, error)
            del self.loads[node]
            return False
        if _is_crawl(job):
            self.loads[node].add(job)
        self.unfinished.add(job)
        log.info("Started job %s on %s: %s.", job, node.name, purpose)
        return True

    def require_a_node(self) -> None:
        """Raise Unavailable if every node is down."""
        if not self.loads:
            raise Unavailable(" ".join(self._outages.values()))


def _is_crawl(job: str) -> bool:
    return not job.startswith(INDEX_JOB_PREFIX)
