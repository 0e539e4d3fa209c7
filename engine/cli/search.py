"""`orbweave search`."""

import sys
import textwrap
from contextlib import closing
from dataclasses import asdict
from typing import Annotated, Any, cast

import typer

from engine.cli.json_output import AsJson, print_json
from engine.config import load_settings
from engine.errors import BadInput, printable, unknown
from engine.search.results import Hit, Mode, Results, SearchRequest, Span

# A word such as -sweet belongs to the query.
CONTEXT = {"ignore_unknown_options": True}


def command(
    context: typer.Context,
    query: Annotated[list[str] | None, typer.Argument(help="What to find. With nothing, every page is listed.")] = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the hits as CSV, with their fields.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show each factor's share of each score.")] = False,
    facets: Annotated[bool, typer.Option("--facets", help="Also show facets and related words.")] = False,
    site: Annotated[str | None, typer.Option(help="Only this site.")] = None,
    sort: Annotated[
        str, typer.Option(help="relevance, date, popular, or a field: price rises, -price falls.")
    ] = "relevance",
    mode: Annotated[str, typer.Option(help="auto, words or meaning.")] = "auto",
    limit: Annotated[int, typer.Option(help="Results on a page.")] = 10,
    page: Annotated[int, typer.Option(help="Which page of results.")] = 1,
    similar_to: Annotated[int | None, typer.Option(help="List the page with this id, and its copies.")] = None,
    as_typed: Annotated[bool, typer.Option("--as-typed", help="Never search for a suggestion instead.")] = False,
) -> None:
    """Search all pages, protected ones included."""
    from engine.search.searcher import Searcher
    from engine.store.backup.read_only_home import store_to_read
    from engine.store.crawl import sites

    if "--" not in sys.argv and (stray := [word for word in query or () if word.startswith("--")]):
        options = [name for parameter in context.command.params for name in parameter.opts if name.startswith("--")]
        raise BadInput(unknown("option", stray[0], options) + " To search for it, put -- before the query.")
    request = SearchRequest(
        " ".join(query or ()),
        groups=None,
        site=site,
        similar_to=similar_to,
        sort=sort,
        mode=cast(Mode, mode.lower()),
        limit=limit,
        page=page,
        facets=facets,
        explain=explain,
        autocorrect=not as_typed,
    )
    with store_to_read(load_settings()) as store, closing(Searcher(store)) as searcher:
        results = searcher.search(request)
        with store.read() as db:
            if site and not results.total:
                sites.named(db, printable(site.encode(errors="replace").decode()))
            new = not results.total and not sites.every(db)
    if as_json:
        print_json(asdict(results))
    elif as_csv:
        from engine.operate.hits_csv import hits_csv

        sys.stdout.buffer.write(hits_csv(results.hits))
        for notice in results.notices:
            _say(notice, err=True)
    elif new:
        print("No results: nothing has been crawled yet. Start with `orbweave crawl URL`.")
    else:
        _show(results)


def _show(results: Results) -> None:
    for notice in results.notices:
        _say(notice)
    if results.suggestion:
        shown = f'Showing results for "{results.suggestion}".'
        _say(shown if results.corrected else f'Did you mean "{results.suggestion}"?')
    for number, hit in enumerate(results.hits, (results.page - 1) * results.limit + 1):
        _show_hit(number, hit)
    for name, values in results.facets.items():
        if values:
            _say(f"{name}: " + ", ".join(f"{value.value} ({value.count})" for value in values))
    if results.related:
        _say("related: " + ", ".join(results.related))
    pages = -(-results.total // results.limit)
    where = f", page {results.page} of {pages}" if pages > 1 or results.page > 1 else ""
    _say(f"{results.total:,} result{'s' * (results.total != 1)} in {results.took_ms:.0f} ms{where}")


def _show_hit(number: int, hit: Hit) -> None:
    copies = f"{hit.similar} similar: --similar-to {hit.id}" if hit.similar else ""
    details = [hit.site, hit.filetype != "html" and hit.filetype, (hit.modified or "")[:10], hit.pinned and "pinned"]
    typer.echo(f"{number:>2}. {_marked(hit.title, hit.title_highlights)}")
    _say(f"    {hit.section_url or hit.url}", fg="cyan")
    if hit.snippet:
        typer.echo(f"    {_marked(hit.snippet, hit.highlights)}")
    if fields := [f"{name}: {_field_text(value)}" for name, value in hit.fields.items() if name != "image"]:
        _say("    " + " · ".join(fields))
    _say("    " + " · ".join(detail for detail in [*details, copies] if detail), dim=True)
    others = [other.version or "current" for other in hit.versions] + [str(one.language) for one in hit.translations]
    if others:
        _say(f"    also in {', '.join(others)}: --similar-to {hit.id}", dim=True)
    if hit.explanation:
        _say(textwrap.indent("\n".join(_explained(hit.score, hit.explanation)), "    "))
    print()


def _field_text(value: Any) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    text = text.removesuffix(".0") if isinstance(value, float) else text
    return " ".join(text.split())[:80]


def _explained(score: float, why: dict[str, Any]) -> list[str]:
    factors = {"text match": why["text_match"], "site weight": why["site_weight"], "prior": why["prior"]}
    lines = [
        f"score {score:.2f} = " + " × ".join(f"{name} {x:.3g}" for name, x in (factors | why["boosts"]).items()),
        "text match: " + ", ".join(f"{name} {share:.0%}" for name, share in why["shares"].items()),
        "prior: " + " × ".join(f"{name} {factor:.3g}" for name, factor in why["factors"].items()),
    ]
    return [line for line in lines if not line.endswith(": ")] + why["notes"]


def _marked(text: str, spans: list[Span]) -> str:
    text, parts, done = printable(text), [], 0
    for start, end in spans:
        parts += [text[done:start], typer.style(text[start:end], bold=True, fg="yellow")]
        done = end
    return "".join(parts) + text[done:]


def _say(text: str, **style: Any) -> None:
    typer.secho(printable(text), **style)
