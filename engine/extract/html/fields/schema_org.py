"""The built-in fields, from what a page says about itself in schema.org's terms."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from engine.extract.html.json_ld import LinkedData, Thing, last_name, types_of
from engine.extract.written_values import plain_number, read_number

# These describe the publisher or a part of the page, and not what the page is about.
_NOT_THE_PAGE = re.compile(
    "Organization|Corporation|WebSite|ItemList|BreadcrumbList|ImageObject|Person|Brand|Comment|SiteNavigation|^WP"
)
# What says most about a page comes first. All other types stand between these two.
_FIRST, _LAST = re.compile("Product"), re.compile("Page$|Review|Store|Business")
_ADDRESS_KEYS = ("url", "contentUrl", "@id")


def describe(data: LinkedData, url: str, title: str) -> Iterator[tuple[str, list[str]]]:
    """Names of fields with their values, which may be none. Of several entries for a name, the best comes first."""
    for thing in _subjects(data, url, title):
        variants = data.objects(thing, "hasVariant")
        offers = [offer for one in (thing, *variants) for offer in _offers(data, one)]
        offers = offers or [thing] * any("Offer" in name for name in types_of(thing))
        yield from _best_offer(data, offers)
        yield "brand", data.texts(thing, "brand") or data.texts(thing, "manufacturer")
        yield "sku", [sku for one in (thing, *variants, *offers) for sku in data.texts(one, "sku")]
        yield "sku", data.texts(thing, "mpn")
        ratings = data.objects(thing, "aggregateRating") or data.objects(thing, "reviewRating")
        yield "rating", [value for rating in ratings for value in data.texts(rating, "ratingValue")]
        yield "author", data.texts(thing, "author") or data.texts(thing, "creator")
        yield "published", data.texts(thing, "datePublished") or data.texts(thing, "uploadDate")
        yield "tags", data.texts(thing, "keywords")
        for key in ("image", "primaryImageOfPage", "thumbnailUrl"):
            yield "image", [image for one in (thing, *variants) for image in data.texts(one, key, _ADDRESS_KEYS[:2])]
    for thing in data.things:
        for trail in (thing, *data.objects(thing, "breadcrumb")):
            if "BreadcrumbList" in types_of(trail):
                yield "breadcrumb", _steps(data, trail)


def _subjects(data: LinkedData, url: str, title: str) -> list[Thing]:
    """The schema.org objects that the page is about.

    Of several with one type, only one that the page singles out counts.
    """
    by_type = defaultdict(list)
    for thing in data.things:
        if not _NOT_THE_PAGE.search(type_name := " ".join(types_of(thing))):
            by_type[type_name].append(thing)
    subjects = []
    for type_name in sorted(by_type, key=lambda name: (not _FIRST.search(name), bool(_LAST.search(name)))):
        things = by_type[type_name]
        if len({_name(data, thing) for thing in things} - {""}) > 1:
            named = [thing for thing in things if _name(data, thing) and _name(data, thing) in title.casefold()]
            named.sort(key=lambda thing: -len(_name(data, thing)))
            things = [thing for thing in things if _is_at(data, thing, url)][:1] or named[:1]
        subjects += things
    return subjects


def _name(data: LinkedData, thing: Thing) -> str:
    return next(iter(data.texts(thing, "name") or data.texts(thing, "headline")), "").casefold()


def _is_at(data: LinkedData, thing: Thing, url: str) -> bool:
    addresses = (one for key in ("url", "mainEntityOfPage") for one in data.texts(thing, key, _ADDRESS_KEYS))
    return url in addresses


def _offers(data: LinkedData, thing: Thing) -> list[Thing]:
    """A product's offers, including those inside an aggregate offer, which inherit its currency if they name none."""
    return [
        {"priceCurrency": outer.get("priceCurrency")} | offer
        for outer in data.objects(thing, "offers")
        for offer in (outer, *data.objects(outer, "offers"))
    ]


def _best_offer(data: LinkedData, offers: list[Thing]) -> Iterator[tuple[str, list[str]]]:
    """The lowest price in the first currency that is named. A product is in stock if any of its offers is."""
    prices = [
        (price, [currency for one in (stated, offer) for currency in data.texts(one, "priceCurrency")][:1])
        for offer in offers
        for stated in (offer, *data.objects(offer, "priceSpecification")[:1])
        for price in data.texts(stated, "price") or data.texts(stated, "lowPrice") or data.texts(stated, "minPrice")
    ]
    if prices:
        currency = prices[0][1]
        yield "price", [min((price for price, other in prices if other == currency), key=_amount)]
        yield "currency", currency
    states = [last_name(state) for offer in offers for state in data.texts(offer, "availability", ("@id", "name"))]
    yield "availability", ["InStock"] if "InStock" in states else states


def _amount(price: str) -> float:
    amount = read_number(price)
    return math.inf if amount is None else amount


def _steps(data: LinkedData, trail: Thing) -> list[str]:
    def position(step: Thing) -> float:
        return plain_number(next(iter(data.texts(step, "position")), "")) or 0

    steps = sorted(data.objects(trail, "itemListElement"), key=position)
    names = (
        [name for one in (step, *data.objects(step, "item")) for name in data.texts(one, "name")] for step in steps
    )
    return [found[0] for found in names if found]
