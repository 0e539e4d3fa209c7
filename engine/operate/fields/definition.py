"""A field as the operator asks for it, checked against the catalog."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.errors import BadInput, unknown
from engine.extract.html.fields import rules
from engine.field_specs import (
    BUILT_IN_FIELDS,
    MOST_DECLARED_FIELDS,
    RESERVED_NAMES,
    FieldOrigin,
    FieldRule,
    FieldType,
    RuleSource,
    field_name,
)
from engine.store.crawl import sites
from engine.store.database import Connection
from engine.store.indexing import field_catalog

TYPES = (FieldType.KEYWORD, FieldType.TEXT, FieldType.NUMBER, FieldType.DATE)


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    type: FieldType
    rule: FieldRule | None  # None only sets the type of values that pages, spiders or pipelines give


def define(db: Connection, typed_name: str, typed_type: str, site: str, expressions: Mapping[str, str]) -> Definition:
    """Check and build a field's definition.

    `expressions` holds the rules by the name of their source. With no type, an existing field keeps its own, and a new
    one is a keyword.
    """
    name, catalog = checked_name(typed_name), field_catalog.read(db)
    known = catalog.get(name)
    if typed_type and typed_type.lower() not in TYPES:
        raise BadInput(unknown("type", typed_type, map(str, TYPES)))
    type_ = FieldType(typed_type.lower()) if typed_type else known.type if known else FieldType.KEYWORD
    if name in BUILT_IN_FIELDS and type_ is not BUILT_IN_FIELDS[name].type:
        raise BadInput(f"The field {name} is built in, and its type is {catalog[name].type}. Choose another name.")
    is_new = not known or known.origin is FieldOrigin.FOUND
    if is_new and field_catalog.count(catalog, FieldOrigin.DECLARED) >= MOST_DECLARED_FIELDS:
        raise BadInput(f"You have {MOST_DECLARED_FIELDS} fields of your own, which is the limit. Remove one first.")
    if len(expressions) > 1 or not (expressions or (typed_type and not site)):
        raise BadInput("Say where the field's value stands, with one of css, meta, jsonld and url.")
    return Definition(name, type_, _rule(db, name, site, expressions))


def checked_name(typed: str) -> str:
    if typed.lower() in RESERVED_NAMES:
        raise BadInput(f"The name {typed!r} has another meaning in queries. Choose another.")
    if not (name := field_name(typed)):
        raise BadInput(f"Bad field name {typed!r}: it should be a letter, and up to 39 letters, digits or underscores.")
    return name


def _rule(db: Connection, name: str, site: str, expressions: Mapping[str, str]) -> FieldRule | None:
    for source, expression in expressions.items():
        if source not in list(RuleSource):
            raise BadInput(unknown("source", source, map(str, RuleSource)))
        rules.check(rule := FieldRule(name, RuleSource(source), expression, sites.named(db, site).id if site else None))
        return rule
    return None
