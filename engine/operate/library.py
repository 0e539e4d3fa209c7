"""The class that `from orbweave import Orbweave` gives."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Self, TypedDict, Unpack

from engine.config import load_settings
from engine.errors import BadInput, OrbweaveError
from engine.operate import refresh, why
from engine.operate.crawl_command import run_crawl
from engine.operate.site_summary import SiteSummary, site_summaries, site_summary
from engine.options import PUBLIC, group_name
from engine.search.answers.answerer import Answerer
from engine.search.answers.cited_answer import CitedAnswer
from engine.search.page_markdown import PageMarkdown, read_page
from engine.search.passages.finding import BUDGET, FoundPassage, find_passages
from engine.search.results import Mode, Results, SearchRequest
from engine.search.searcher import Searcher
from engine.search.visibility import may_see
from engine.store.crawl import sites
from engine.store.database import Store

OptionValue = str | float | os.PathLike[str] | Sequence[str] | Mapping[str, object] | None


class SearchScope(TypedDict, total=False):
    """Which pages are searched, and how they are found."""

    site: str | None
    category: str | None
    language: str | None
    filetype: str | None
    mode: Mode


class Orbweave:
    """An installation, for a script, a notebook or a service. Any thread may use it, and every method blocks.

    `home` is its folder, by default that of the command line. With `groups`, searching and reading show only what a
    member of those groups may see; by default they show every page.
    """

    def __init__(self, home: str | os.PathLike[str] | None = None, *, groups: Iterable[str] | None = None) -> None:
        if isinstance(groups, str):
            raise BadInput(f"groups should be a list of names, like [{groups!r}].")
        self._groups = None if groups is None else (PUBLIC, *map(group_name, groups))
        settings = load_settings({"ORBWEAVE_HOME": os.fspath(home)} if home else None)
        with ExitStack() as opened:
            self._store = opened.enter_context(Store(settings))
            self._searcher = opened.enter_context(closing(Searcher(self._store)))
            self._answerer = opened.enter_context(closing(Answerer(self._store, self._searcher)))
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()

    def crawl(self, url: str, **options: OptionValue) -> SiteSummary:
        """Crawl a start URL or a known site's name, with the options of `orbweave crawl`, and wait for the end.

        The crawl is a process of its own, so it needs no reactor here, and can be run any number of times.
        """
        arguments = {name: _as_typed(value) for name, value in options.items()}
        run_crawl(self._store.settings, arguments | {"url" if "folder" in options else "site": url})
        with self._store.read() as db:
            site = sites.find(db, arguments.get("name") or url) or sites.identify(db, {"url": url})
        if site is None:
            raise OrbweaveError(f"The site {url} was removed while it was crawled.")
        return site_summary(self._store, site.id)

    def refresh(self, *urls: str) -> list[refresh.Refreshed]:
        """Fetch just these pages now, within their sites."""
        return refresh.refresh(self._store, urls)

    def sites(self) -> list[SiteSummary]:
        return [site for site in site_summaries(self._store) if may_see(self._groups, site.groups)]

    def search(
        self,
        query: str = "",
        *,
        limit: int = 10,
        page: int = 1,
        sort: str = "relevance",
        facets: bool = False,
        **scope: Unpack[SearchScope],
    ) -> Results:
        request = SearchRequest(query, self._groups, limit=limit, page=page, sort=sort, facets=facets, **scope)
        return self._searcher.search(request)

    def read(self, url: str) -> PageMarkdown:
        """A stored page as Markdown, or with a #fragment, one section. Raises NotFound."""
        return read_page(self._store, url, self._groups)

    def passages(self, query: str, *, budget: int = BUDGET, **scope: Unpack[SearchScope]) -> list[FoundPassage]:
        """The best passages first, with at most `budget` characters of Markdown in all."""
        return find_passages(self._store, self._searcher, SearchRequest(query, self._groups, **scope), budget)

    def ask(self, question: str, **scope: Unpack[SearchScope]) -> CitedAnswer:
        """Answer a question from the pages. The result's `answer` is None if they don't hold one."""
        return self._answerer.answer(SearchRequest(question, self._groups, **scope))

    def why(self, url: str) -> why.Explanation:
        """Whether a URL is in the results, and if not, why. It is for the operator, and sees all sites."""
        return why.explain(self._store, url)


def _as_typed(value: OptionValue) -> str:
    """An option as the command line takes it, where an empty one restores the default."""
    if value is None:
        return ""
    if isinstance(value, Mapping):
        return ",".join(f"{name}={part}" for name, part in value.items())
    return ",".join(value) if isinstance(value, list | tuple) else str(value)
