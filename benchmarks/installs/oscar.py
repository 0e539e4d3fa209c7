"""A django-oscar shop on SQLite, with paged categories, reviews, and products that differ only in colour and size."""

import json
import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from benchmarks.installs.articles import Article
from benchmarks.installs.processes import run, start_web_server
from benchmarks.servers import free_port

_SETTINGS = """
import oscar
from oscar.defaults import *

SECRET_KEY, DEBUG, SITE_ID, STATIC_URL, MEDIA_URL, MEDIA_ROOT = "benchmark", True, 1, "/static/", "/media/", "media"
ROOT_URLCONF, INSTALLED_APPS = "urls", [*oscar.INSTALLED_APPS, "sorl.thumbnail"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.sqlite"}}
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": "search"}}
AUTHENTICATION_BACKENDS = ["oscar.apps.customer.auth_backends.EmailBackend"]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware", "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware", "django.contrib.messages.middleware.MessageMiddleware",
    "oscar.apps.basket.middleware.BasketMiddleware",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {
    "context_processors": [
        "django.template.context_processors.request", "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages", "oscar.core.context_processors.metadata",
        "oscar.apps.search.context_processors.search_form",
    ],
}}]
OSCAR_SHOP_NAME, OSCAR_PRODUCTS_PER_PAGE = "Field Shop", 8
"""
_URLS = """
from django.apps import apps
from django.urls import include, path

urlpatterns = [path("", include(apps.get_app_config("oscar").urls[0]))]
"""
_FILL = """
import json
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.apps.catalogue.models import Product, ProductClass
from oscar.apps.partner.models import Partner

kind, partner = ProductClass.objects.create(name="Goods"), Partner.objects.create(name="Warehouse")
for name in ("Colour", "Size"):
    kind.attributes.create(name=name, code=name.lower())
for number, entry in enumerate(json.load(open("products.json"))):
    product = Product(product_class=kind, title=entry["title"], description=entry["html"], upc=f"40123{number:04}")
    product.attr.colour = ("red", "teal", "ochre", "black")[number % 4]
    product.attr.size = ("petite", "regular", "tall")[number % 3]
    product.save()
    product.categories.add(create_from_breadcrumbs(entry["category"]))
    product.stockrecords.create(partner=partner, partner_sku=number, price=9 + number, num_in_stock=number % 7)
    for author, text in entry["comments"][1:]:
        product.reviews.create(name=author, title=entry["points"][0], body=text, score=1 + number % 5, status=1)
"""
VARIANTS = 12


def serve(folder: Path, articles: list[Article], servers: ExitStack) -> str:
    address, python = f"127.0.0.1:{free_port()}", folder / "venv/bin/python"
    run(sys.executable, "-m", "venv", "venv", folder=folder)
    run(python, "-m", "pip", "install", "--no-compile", "django-oscar[sorl-thumbnail]", "whoosh", folder=folder)
    products = [asdict(one) | {"html": one.html(), "category": f"Books > {one.category}"} for one in articles]
    shirt = {"title": "Linen shirt", "html": articles[0].paragraphs[0], "category": "Clothing", "comments": []}
    (folder / "products.json").write_text(json.dumps(products + [shirt] * VARIANTS))
    (folder / "settings.py").write_text(_SETTINGS)
    (folder / "urls.py").write_text(_URLS)
    for task in (["migrate"], ["shell", "-c", _FILL], ["update_index"]):
        run(python, "-m", "django", *task, "--settings=settings", folder=folder)
    command = [python, "-m", "django", "runserver", address, "--noreload", "--settings=settings"]
    start_web_server(folder, [*command], {}, f"http://{address}/", servers)
    return f"http://{address}/"
