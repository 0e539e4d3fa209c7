"""A generated shop whose products state their brand, price and picture only in JSON-LD."""

import json
import random
from dataclasses import dataclass
from functools import cache
from io import BytesIO

from PIL import Image, ImageDraw

BRANDS = ("Mirabel", "Oak & Ash", "Nordlys", "Kōbō", "Tessera", "Halcyon", *(f"Maker {n}" for n in range(34)))
KINDS = ("kettle", "teapot", "skillet", "lamp", "blanket", "backpack", "vase", "clock", "grinder", "stool")
MATERIALS = ("steel", "copper", "bamboo", "ceramic", "linen", "glass", "walnut", "enamel")
AISLES = ("Kitchen", "Living", "Outdoors", "Office")
PRODUCTS_A_LIST = 200

_COLOURS = ("tomato", "teal", "goldenrod", "slateblue", "olivedrab", "sienna", "steelblue", "orchid")
_SYLLABLES = [consonant + vowel for consonant in "bdfklmnprstv" for vowel in "aeiou"]


@dataclass(frozen=True, slots=True)
class Product:
    number: int
    kind: str
    material: str
    brand: str
    price: float
    rating: float
    in_stock: bool
    aisle: str
    description: str

    @property
    def path(self) -> str:
        return f"/products/{self.material}-{self.kind}-{self.number}.html"

    @property
    def sku(self) -> str:
        return f"{self.kind[:2].upper()}-{self.number:05}"


def products(count: int) -> list[Product]:
    chance = random.Random(1)
    words = ["".join(chance.choices(_SYLLABLES, k=3)) for _ in range(3000)]
    return [
        Product(
            number,
            chance.choice(KINDS),
            chance.choice(MATERIALS),
            BRANDS[int(len(BRANDS) * chance.random() ** 3)],
            round(chance.lognormvariate(4, 1), 2),
            chance.randint(10, 50) / 10,
            chance.random() < 0.8,
            chance.choice(AISLES),
            " ".join(chance.choices(words, k=25)),
        )
        for number in range(count)
    ]


def pages(stock: list[Product]) -> dict[str, str | bytes]:
    """Every file of the shop, by its path."""
    lists = {f"/list-{at}.html": stock[at : at + PRODUCTS_A_LIST] for at in range(0, len(stock), PRODUCTS_A_LIST)}
    return {
        "/index.html": _list_page("Shop", list(lists)),
        **{path: _list_page("Products", [one.path for one in listed]) for path, listed in lists.items()},
        **{one.path: _product_page(one) for one in stock},
        **{f"/pictures/{material}.png": _picture(material) for material in MATERIALS},
    }


def _list_page(title: str, paths: list[str]) -> str:
    return f"<title>{title}</title>" + " ".join(f'<a href="{path}">Item {at}</a>' for at, path in enumerate(paths))


def _product_page(product: Product) -> str:
    name = f"{product.material.title()} {product.kind} {product.number}"
    availability = "https://schema.org/" + ("InStock" if product.in_stock else "OutOfStock")
    steps = [{"@type": "ListItem", "position": at, "name": step} for at, step in enumerate(["Shop", product.aisle], 1)]
    described = {
        "@type": "Product",
        "name": name,
        "sku": product.sku,
        "brand": {"@type": "Brand", "name": product.brand},
        "image": [f"/pictures/{product.material}.png"],
        "keywords": f"{product.material}, {product.kind}",
        "aggregateRating": {"@type": "AggregateRating", "ratingValue": product.rating},
        "offers": {"price": f"{product.price:.2f}", "priceCurrency": "EUR", "availability": availability},
    }
    data = {
        "@context": "https://schema.org",
        "@graph": [described, {"@type": "BreadcrumbList", "itemListElement": steps}],
    }
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{name}</title>'
        f'<script type="application/ld+json">{json.dumps(data)}</script>'
        f'<h1>{name}</h1><p>A {product.kind} of {product.material}. {product.description}.</p><p class="weight">'
        f"{product.number % 40 + 1},5 kg</p>"
    )


@cache
def _picture(material: str) -> bytes:
    picture, file = Image.new("RGB", (200, 200), "white"), BytesIO()
    ImageDraw.Draw(picture).ellipse((30, 30, 170, 170), _COLOURS[MATERIALS.index(material)])
    picture.save(file, "PNG")
    return file.getvalue()
