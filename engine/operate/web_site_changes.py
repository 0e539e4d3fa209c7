"""What the console and the write API may set. Their rules about the server's secrets are all here.

The start URL of a known site, its hosts and its sign-in options are set from the command line only. With them, whoever
has an administrator's session or token could send any of the server's environment variables to any host. The same goes
for a header that names a variable, and for `folder`, which reads the server's files.
"""

from collections.abc import Collection, Mapping
from typing import Any

from engine.errors import BadInput, unknown
from engine.model import Site
from engine.options import SiteOptions
from engine.site_headers import refuse_new_variables
from engine.store.crawl import sites
from engine.store.database import Connection

INTERVALS = ("min_interval", "max_interval")
EDITABLE = (
    *("weight", "depth", "category", "groups", "languages", "include", "exclude", "delay"),
    *("boost", "ignore", "headers", *INTERVALS),
)
OF_A_NEW_SITE = ("url", "name", *EDITABLE)


class SiteExists(BadInput):
    """A site was not added, because another has its name or its start URL."""


def add(db: Connection, values: Mapping[str, Any]) -> Site:
    _refuse_others(values, OF_A_NEW_SITE)
    options = SiteOptions.parse(values)
    refuse_new_variables((), options.headers)
    # `register` would change the other site.
    if sites.starting_at(db, options.url) or (options.name and sites.find(db, options.name)):
        raise SiteExists("A site with this start URL or name exists already.")
    return sites.register(db, values)


def check(site: Site, values: Mapping[str, Any]) -> None:
    _refuse_others(values, EDITABLE)
    refuse_new_variables(site.options.headers, site.options.changed(values).headers)


def change(db: Connection, site: Site, values: Mapping[str, Any]) -> Site:
    site = sites.locked(db, site)
    check(site, values)
    return sites.change(db, site, values)


def _refuse_others(values: Mapping[str, Any], allowed: Collection[str]) -> None:
    for name in values:
        if name not in SiteOptions.model_fields:
            raise BadInput(unknown("option", name, allowed))
        if name not in allowed:
            raise BadInput(f"The option {name} can only be set on the command line: orbweave site set")
