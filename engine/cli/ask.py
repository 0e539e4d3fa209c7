"""`orbweave ask`."""

from contextlib import closing
from dataclasses import asdict
from typing import Annotated

import typer

from engine.cli.json_output import AsJson, print_json
from engine.config import load_settings
from engine.errors import printable
from engine.search.results import SearchRequest


def command(
    question: Annotated[list[str], typer.Argument(help="What to ask.")],
    site: Annotated[str | None, typer.Option(help="Only this site.")] = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question, with sources. It reads all pages, protected ones included."""
    from engine.search.answers.answerer import Answerer
    from engine.search.searcher import Searcher
    from engine.store.crawl import sites
    from engine.store.database import Store

    with Store(load_settings()) as store, closing(Searcher(store)) as searcher:
        if site:
            with store.read() as db:
                sites.named(db, site)
        with closing(Answerer(store, searcher)) as answerer:
            answer = answerer.answer(SearchRequest(" ".join(question), groups=None, site=site))
    if as_json:
        print_json(asdict(answer))
    elif answer.answer is None:
        print("The pages don't say. To see the nearest ones, use: orbweave search")
    else:
        sources = (f"[{number}] {source.title}\n    {source.url}" for number, source in enumerate(answer.sources, 1))
        print(printable("\n".join([answer.answer, "", *sources])))
