"""`orbweave site`."""

import json
import sys
from typing import Annotated

import typer

from engine.cli.flags import SITE_FLAGS, Yes, given, with_flags
from engine.cli.json_output import AsJson
from engine.cli.site_lists import export_sites, import_sites
from engine.config import load_settings
from engine.errors import BadInput, printable
from engine.operate import site_changes
from engine.operate.confirmation import with_confirmation
from engine.operate.status import counted, describe_empty_groups
from engine.options import SiteOptions
from engine.store.crawl import pages, sites
from engine.store.database import Store

command = typer.Typer(help="List, add, change and remove sites.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The site's name, as `site list` shows it.")]


def _note(lines: list[str]) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


@command.command("list")
def list_sites(as_json: AsJson = False) -> None:
    """List the sites, with their options."""
    with Store(load_settings()) as store, store.read() as db:
        listed = [(site, pages.count_searchable(db, site.id)) for site in sites.every(db)]
    if as_json:
        rows = [
            site.options.model_dump(mode="json") | {"name": site.name, "groups": site.groups, "pages": count}
            for site, count in listed
        ]
        print(json.dumps(rows, indent=2))
        return
    width = max((len(site.name) for site, _ in listed), default=0)
    for site, count in listed:
        options = {name: value for name, value in site.options.given().items() if name not in ("url", "name")}
        shown = " ".join(f"{name}={','.join(v) if isinstance(v, list) else v}" for name, v in options.items())
        print(printable(f"{site.name:<{width}}  {counted(count, 'page'):>14}  {site.options.url}  {shown}".rstrip()))
    if not listed:
        print("There are no sites yet. Crawl one with: orbweave crawl URL")


@command.command("add")
@with_flags(SITE_FLAGS)
def add(url: Annotated[str, typer.Argument(help="The start page.")], **options: list[str] | None) -> None:
    """Remember a site, without crawling it yet."""
    values = given(options) | {"url": url}
    with Store(load_settings()) as store, store.write() as db:
        start = SiteOptions.parse(values).url
        if known := sites.find(db, values.get("name", "")) or sites.starting_at(db, start):
            raise BadInput(f"The site {known.name!r} exists, at {known.options.url}. Change it with: orbweave site set")
        site = sites.register(db, values)
        _note(describe_empty_groups(db, site))
    print(printable(f"Added {site.name}. Crawl it with: orbweave crawl"))


@command.command("set")
@with_flags(SiteOptions.model_fields)
def set_options(site: Name, yes: Yes = False, **options: list[str] | None) -> None:
    """Change a site's options. An empty value restores the default."""
    if not (values := given(options)):
        raise BadInput("Say what to change, like: orbweave site set docs --weight 0.94")
    with Store(load_settings()) as store:
        changed = with_confirmation(lambda yes: site_changes.change(store, site, values, yes=yes), yes=yes)
        with store.read() as db:
            _note(describe_empty_groups(db, changed))
    sentences = [f"Changed {changed.name}."]
    if values.keys() & {"groups", "auth", "headers"} or ("name" in values and changed.options.has_credentials):
        audience = "Everyone" if changed.public else f"Only members of {', '.join(changed.groups)}"
        sentences.append(f"{audience} can find its pages.")
    if later := values.keys() - {"name", "weight", "boost", "category", "groups", "min_interval", "max_interval"}:
        sentences.append(f"From its next crawl: {', '.join(sorted(later))}.")
    print(printable(" ".join(sentences)))


@command.command("remove")
def remove(site: Name) -> None:
    """Erase a site and all that is stored of it."""
    with Store(load_settings()) as store:
        site_changes.remove(store, site)
    print(printable(f"Removed {site}."))


@command.command("confirm")
def confirm(site: Name) -> None:
    """Apply the removals and changes that the guard holds."""
    with Store(load_settings()) as store:
        print(f"Applied {counted(site_changes.confirm(store, site), 'held change')}.")


command.command("import")(import_sites)
command.command("export")(export_sites)
