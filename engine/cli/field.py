"""`orbweave field`."""

import json
from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from engine.cli.json_output import AsJson
from engine.config import load_settings
from engine.errors import printable

if TYPE_CHECKING:
    from engine.operate.fields.listing import ListedField
    from engine.operate.fields.preview import PagePreview
    from engine.store.database import Store

command = typer.Typer(help="Add fields to filter and sort by.", no_args_is_help=True, rich_markup_mode=None)

Site = Annotated[str, typer.Option(help="Only for this site.", show_default=False)]


@command.command()
def add(
    name: str,
    site: Site = "",
    css: Annotated[str | None, typer.Option(help="A CSS selector. End it with ::attr(NAME) for an attribute.")] = None,
    meta: Annotated[str | None, typer.Option(help="The name or property of a meta tag.")] = None,
    jsonld: Annotated[str | None, typer.Option(help="A path in JSON-LD, like offers.price.")] = None,
    url: Annotated[str | None, typer.Option(help="A part of the URL, like /shop/*/, or a regular expression.")] = None,
    type_: Annotated[str, typer.Option("--type", help="keyword, text, number or date.", show_default=False)] = "",
    page: Annotated[str, typer.Option("--preview", help="Show its value on this URL, and save nothing.")] = "",
) -> None:
    """Add a field, or change its rule or type. It is read from the stored pages, and nothing is fetched."""
    from engine.operate.fields import changes
    from engine.operate.fields.definition import define
    from engine.operate.fields.preview import preview
    from engine.store.database import Store

    given = {"css": css, "meta": meta, "jsonld": jsonld, "url": url}
    with Store(load_settings()) as store:
        with store.read() as db:
            definition = define(
                db, name, type_, site, {source: one for source, one in given.items() if one is not None}
            )
            previews = preview(db, definition, page)
        for one in previews:
            print(printable(f"{one.url}  {_previewed(one, definition.type)}"))
        if not page:
            changes.add(store, definition)
            [added] = [field for field in _listed(store) if field.name == definition.name]
            print(printable(f"Added {_described(added)}"))


@command.command("list")
def list_fields(as_json: AsJson = False) -> None:
    """List the fields, with their rules and how many pages have each."""
    from engine.store.database import Store

    with Store(load_settings()) as store:
        fields = _listed(store)
    print(json.dumps(list(map(asdict, fields)), indent=2) if as_json else printable("\n".join(map(_described, fields))))


@command.command()
def remove(name: str, site: Site = "") -> None:
    """Remove a field with its rules, or only its rule for one site."""
    from engine.operate.fields import changes
    from engine.store.database import Store

    with Store(load_settings()) as store:
        name = changes.remove(store, name, site)
        left = sum(field.pages for field in _listed(store) if field.name == name)
    print(printable(f"Removed the rule of {name} for {site}." if site else f"Removed {name}."))
    if left:
        print(f"Pages that still have a value of this name: {left:,}.")


def _listed(store: "Store") -> list["ListedField"]:
    from engine.operate.fields.listing import list_fields
    from engine.search.searcher import Searcher

    with closing(Searcher(store)) as searcher:
        return list_fields(store, searcher)


def _previewed(page: "PagePreview", type_name: str) -> str:
    if page.written is None:
        return "nothing matches"
    written, value = (json.dumps(one, ensure_ascii=False)[:200] for one in (page.written, page.value))
    if page.value is None:
        return f"{written} can't be read as a {type_name}"
    return value if value == written else f"{value}, from {written}"


def _described(field: "ListedField") -> str:
    lines = [f"{field.name} ({field.type}, {field.origin}): {field.pages:,} page{'s' * (field.pages != 1)}"]
    lines += [f"  {rule.source} {rule.expression}  (on {rule.site or 'every site'})" for rule in field.rules]
    if field.unreadable:
        lines.append(f"  {field.unreadable:,} unreadable, as on: {' '.join(field.unreadable_examples)}")
    return "\n".join(lines)
