"""The tantivy schema, and the conversion of a page to a tantivy document."""

import math
from functools import lru_cache, partial
from typing import Any

from pydantic_core import from_json
from tantivy import Document, Filter, Index, Schema, SchemaBuilder, TextAnalyzerBuilder, Tokenizer
from xxhash import xxh3_64_hexdigest

from engine import json_bytes
from engine.compression import compress, decompress
from engine.field_specs import OWN_SLOTS, FieldSpec, FieldType
from engine.index.document import IndexDocument
from engine.index.fields import page_field_encoding, registry
from engine.index.fields.kinds import TextField
from engine.index.fields.sort_fields import BOOST_FIELDS, by_number
from engine.index.fields.text_fields import title_names
from engine.index.snippet_chunks import TextChunk, cut
from engine.text.stemming import stem
from engine.text.tokens import LONGEST_TOKEN, spaced
from engine.text.word_forms import other_spellings, tagged_stems

# tantivy multiplies a score by log2(2 + x) of a 32-bit field, which spans only 1 to 127. So a page's boost is kept
# as such a number and a band, whose scale the query supplies. Nearly all pages are in band 0.
_BAND_WIDTH = 120
_BAND_START = 0.06

# tantivy turns a string in a JSON field into a date if it looks like one. So each keyword gets this before it.
KEYWORD_MARK = "="

_NAME_DIGITS = 13  # of a hash; among ten million names, a query matches a wrong one once in 400 million


def number_field(spec: FieldSpec) -> str:
    """The name of the column that holds a number or a date.

    tantivy can't sort by a key of a JSON field, so the schema has numbered columns, two for each such field.
    """
    return f"number_{spec.slot}"


def order_field(spec: FieldSpec) -> str:
    return f"order_{spec.slot}"


def exact_field(name: str) -> str:
    """The name of a text field's companion for exact tokens.

    Tagged stems go there too, where they take half the room.
    """
    return f"{name}.exact"


def band_field(boost_field: str) -> str:
    return f"{boost_field}_band"


@lru_cache(maxsize=5000)
def name_term(name: str) -> str:
    """The term for a whole title or heading. A long one is hashed, since a commit's time follows its terms' length."""
    data = name.encode(errors="replace")
    return xxh3_64_hexdigest(data)[:_NAME_DIGITS] + "#" if _NAME_DIGITS < len(data) <= LONGEST_TOKEN else name


def _build() -> Schema:
    builder = SchemaBuilder()
    for name in registry.TEXT_FIELDS:
        builder.add_text_field(name, tokenizer_name="spaced")
        builder.add_text_field(exact_field(name), tokenizer_name="spaced", index_option="freq")
    for name in registry.NAME_FIELDS.values():
        builder.add_text_field(name, tokenizer_name="spaced", index_option="freq")
    counted = [name for name, field in registry.KEYWORD_FIELDS.items() if field.facet or field.counted]
    for name in (*registry.KEYWORD_FIELDS, *map(band_field, BOOST_FIELDS)):
        builder.add_text_field(name, fast=name in counted, tokenizer_name="raw", index_option="basic")
    builder.add_json_field(page_field_encoding.VALUES, fast=True, tokenizer_name="raw", index_option="basic")
    for spec in (FieldSpec("", FieldType.NUMBER, slot) for slot in range(OWN_SLOTS.stop)):
        builder.add_float_field(number_field(spec), fast=True)
        builder.add_integer_field(order_field(spec), fast=True)
    for name, field in registry.NUMBER_FIELDS.items():
        builder.add_integer_field(name, indexed=field.identifier, fast=True)
    for name in BOOST_FIELDS:
        builder.add_float_field(name, fast=True)
    builder.add_bytes_field("shown", stored=True)
    builder.add_bytes_field("text", stored=True)
    return builder.build()


SCHEMA = _build()


def open_index(path: str) -> Index:
    index = Index(SCHEMA, path)
    index.config_reader("manual")
    # engine.text makes the tokens, and tantivy only splits them.
    splitter = TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.remove_long(LONGEST_TOKEN + 1))
    index.register_tokenizer("spaced", splitter.build())
    return index


def band_scale(band: str) -> float:
    return _BAND_START * _BAND_WIDTH ** int(band)


def encode(document: IndexDocument) -> dict[str, Any]:
    """The page's values for the fields of the schema, with its text as tokens."""
    values = registry.values(document) | _own_fields(document)
    for name in BOOST_FIELDS:
        band = values[band_field(name)] = str(math.floor(math.log(values[name] / _BAND_START, _BAND_WIDTH)))
        values[name] = 2.0 ** (values[name] / band_scale(band)) - 2
    for field in registry.TEXT_FIELDS.values():
        values |= _tokens(field, document)
    names = "\n".join(title_names(document.title))
    values[registry.NAME_FIELDS["title"]] = _name_terms(spaced(names).loose) or registry.FILLER
    values["text"], chunks = _stored_text(document.body)
    values["shown"] = json_bytes.dump([registry.shown(document), chunks])
    return values


def _own_fields(document: IndexDocument) -> dict[str, Any]:
    keywords: dict[str, list[str]] = {}
    numbers: dict[str, float] = {}
    for spec, values in document.field_values.items():
        if spec.type is FieldType.KEYWORD:
            keywords[spec.name] = [KEYWORD_MARK + value for value in values]
        elif spec.is_ordered:
            numbers |= {number_field(spec): float(values[0]), order_field(spec): by_number(document, values[0])}
    return {page_field_encoding.VALUES: keywords, **numbers}


def _tokens(field: TextField, document: IndexDocument) -> dict[str, Any]:
    name, text = field.name, "\n".join(field.read(document))
    if not text.strip():
        return {name: registry.FILLER, exact_field(name): registry.FILLER} | _names(field, registry.FILLER)
    loose, exact = spaced(text)
    if not loose.strip():
        loose = exact = registry.FILLER
    # A phrase doesn't run on from one value of a field to the next.
    values = list(map(_stemmed_value, loose.split("\n"))) if field.many else [_stemmed(loose)]
    if extras := other_spellings(text, document.stemmed_in):
        values.append(_stemmed(spaced(extras).loose))
    tokens = {name: values, exact_field(name): [exact, _stemmed(tagged_stems(text, document.stemmed_in))]}
    return tokens | _names(field, loose)


def _stemmed(tokens: str) -> str:
    return " ".join(map(stem, tokens.split()))


_stemmed_value = lru_cache(maxsize=5000)(_stemmed)  # headings and anchor texts repeat, within a page and across pages


def _names(field: TextField, loose: str) -> dict[str, str]:
    return {registry.NAME_FIELDS[field.name]: _name_terms(loose)} if field.many else {}


def _name_terms(loose: str) -> str:
    return " ".join(map(name_term, loose.replace(" ", "").split()))


def _stored_text(body: str) -> tuple[list[bytes], list[tuple[int, str]]]:
    """Pack a page's text for storage.

    The first chunk stays plain. The others are compressed, and listed with their new words.
    """
    (_, first), *rest = cut(body)
    packed, listed = [first.encode(errors="replace")], []
    seen: set[str] = set()
    for start, text in rest:
        new = set(spaced(text).exact.split()) - seen
        seen |= new
        packed.append(compress(text.encode(errors="replace")))
        listed.append((start, " ".join(new)))
    return packed, listed


def decode(stored: Document) -> tuple[IndexDocument, list[TextChunk]]:
    shown, listed = from_json(stored["shown"][0], cache_strings="keys")
    first, *rest = stored["text"]
    page = IndexDocument(**shown, body=first.decode())
    others = (TextChunk(start, partial(_unpacked, data), new) for (start, new), data in zip(listed, rest, strict=True))
    return page, [TextChunk(0, lambda: page.body), *others]


def _unpacked(data: bytes) -> str:
    return decompress(data).decode()
