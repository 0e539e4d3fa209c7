"""The name and type of every field, and the rules that read them. The index's schema follows from this."""

import uuid
from collections.abc import Mapping

from sqlalchemy import select

from engine.field_specs import (
    BUILT_IN_FIELDS,
    MOST_FOUND_FIELDS,
    OWN_SLOTS,
    FieldOrigin,
    FieldRule,
    FieldSpec,
    FieldType,
    RuleSource,
)
from engine.store import facts
from engine.store.database import Connection
from engine.store.tables.fields import field_rules, fields

Catalog = dict[str, FieldSpec]

_RETYPED = "fields_retyped"


def read(db: Connection) -> Catalog:
    """The built-in fields, and then the others by name."""
    rows = db.execute(select(fields).order_by(fields.c.name))
    own = {row.name: FieldSpec(row.name, FieldType(row.type), row.slot, FieldOrigin(row.origin)) for row in rows}
    return BUILT_IN_FIELDS | own


def read_for_change(db: Connection) -> Catalog:
    """Read the catalog and lock it: other transactions that change it wait until this one ends."""
    facts.put(db, "fields_lock", True)
    return read(db)


def count(catalog: Catalog, origin: FieldOrigin) -> int:
    return sum(spec.origin is origin for spec in catalog.values())


def add_found(db: Connection, types: Mapping[str, FieldType]) -> None:
    """List the fields that pages have brought, as far as the limit allows."""
    catalog = read_for_change(db)
    room = MOST_FOUND_FIELDS - count(catalog, FieldOrigin.FOUND)
    for name in [name for name in types if name not in catalog][:room]:
        catalog[name] = _insert(db, catalog, name, types[name], FieldOrigin.FOUND)


def declare(db: Connection, catalog: Catalog, name: str, type_: FieldType) -> None:
    if name not in catalog:
        _insert(db, catalog, name, type_, FieldOrigin.DECLARED)
        return
    db.execute(fields.update().where(fields.c.name == name).values(type=type_, origin=FieldOrigin.DECLARED))
    if catalog[name].type is not type_:
        facts.put(db, _RETYPED, uuid.uuid4().hex)


def remove(db: Connection, name: str) -> None:
    """Remove a field with all its rules. Of a built-in field, only the rules go."""
    db.execute(field_rules.delete().where(field_rules.c.name == name))
    if db.execute(fields.delete().where(fields.c.name == name)).rowcount:
        facts.put(db, _RETYPED, uuid.uuid4().hex)


def _insert(db: Connection, catalog: Catalog, name: str, type_: FieldType, origin: FieldOrigin) -> FieldSpec:
    slot = min(set(OWN_SLOTS) - {spec.slot for spec in catalog.values()})
    db.execute(fields.insert().values(name=name, type=type_, slot=slot, origin=origin))
    return FieldSpec(name, type_, slot, origin)


def rules(db: Connection) -> list[FieldRule]:
    rows = db.execute(select(field_rules).order_by(field_rules.c.id))
    return [FieldRule(row.name, RuleSource(row.source), row.expression, row.site_id) for row in rows]


def put_rule(db: Connection, rule: FieldRule) -> None:
    """Store a rule, replacing the field's rule for the same site."""
    remove_rule(db, rule.name, rule.site_id)
    values = {"name": rule.name, "source": rule.source, "expression": rule.expression, "site_id": rule.site_id}
    db.execute(field_rules.insert().values(values))


def remove_rule(db: Connection, name: str, site_id: int | None) -> bool:
    chosen = field_rules.c.name == name, field_rules.c.site_id == site_id
    return db.execute(field_rules.delete().where(*chosen)).rowcount > 0


def pending_retyping(db: Connection) -> str | None:
    """A token, if a field was removed or given another type since the index was built.

    A cluster can't change or remove a field of its mapping, so the index must then be built again.
    """
    return facts.get(db, _RETYPED)


def note_rebuilt(db: Connection, token: str) -> None:
    """Record that the index was rebuilt. `token` is what `pending_retyping` gave before the rebuild began."""
    if pending_retyping(db) == token:
        facts.erase(db, _RETYPED)
