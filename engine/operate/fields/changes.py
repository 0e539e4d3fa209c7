"""Changes the fields, and indexes the pages again from their snapshots."""

from engine.errors import BadInput, unknown
from engine.field_specs import BUILT_IN_FIELDS
from engine.operate import site_changes
from engine.operate.fields.definition import Definition, checked_name
from engine.store.crawl import sites
from engine.store.database import Connection, Store
from engine.store.indexing import field_catalog, index_queue


def add(store: Store, definition: Definition) -> None:
    with store.write() as db:
        catalog, rule = field_catalog.read_for_change(db), definition.rule
        known = catalog.get(definition.name)
        if definition.name not in BUILT_IN_FIELDS:
            field_catalog.declare(db, catalog, definition.name, definition.type)
        if rule:
            field_catalog.put_rule(db, rule)
        # Pages of other sites may have a value of this name too, so only a rule for a known field stays with its site.
        is_unchanged = known == field_catalog.read(db)[definition.name]
        _mark(db, rule.site_id if rule and is_unchanged else None)
    site_changes.update_index(store)


def remove(store: Store, typed_name: str, site: str = "") -> str:
    """Remove a field with its rules, or only its rule for one site. Returns the field's name."""
    name = checked_name(typed_name)
    with store.write() as db:
        catalog, site_id = field_catalog.read_for_change(db), sites.named(db, site).id if site else None
        if name not in catalog:
            raise BadInput(unknown("field", name, catalog.keys() - BUILT_IN_FIELDS.keys()))
        if name in BUILT_IN_FIELDS and not any(rule.name == name for rule in field_catalog.rules(db)):
            raise BadInput(f"The field {name} is built in, and has no rule of yours to remove.")
        if not site:
            field_catalog.remove(db, name)
        elif not field_catalog.remove_rule(db, name, site_id):
            raise BadInput(f"The field {name} has no rule for the site {site}. See `orbweave field list`.")
        _mark(db, site_id)
    site_changes.update_index(store)
    return name


def _mark(db: Connection, site_id: int | None) -> None:
    for one in [site_id] if site_id else [site.id for site in sites.every(db)]:
        index_queue.mark_site(db, one)
