"""What a pipeline takes out of a page must not come back through its fields."""

from engine.crawl import item_edits
from engine.crawl.item_edits import ItemContent
from engine.document import Resource
from engine.extract.extraction import extract
from engine.model import Fetched
from tests.fields.test_markup import json_ld, product

PRODUCT = product(
    brand="Mirabel",
    author=["ada@secret.test", "bo@unseen.test"],
    image="/ada@secret.test.png",
    offers={"price": 20, "priceCurrency": "EUR"},
)
MARKUP = f"{json_ld(PRODUCT)}<title>Kettle</title><p>By Mirabel, for 20 euros. Ask ada@secret.test"


def stored(edit):
    resource = Resource("https://shop.test/", MARKUP.encode(), {"content-type": "text/html"})
    document = extract(resource)
    body, fields = edit(document.text, dict(document.fields))
    return item_edits.edited(Fetched(resource, document), ItemContent(document.title, body, fields))


def test_fields_keep_only_what_is_harmless_after_the_body_is_redacted():
    page = stored(lambda body, fields: (body.replace("ada@secret.test", ""), fields | {"checked": "yes"}))
    assert page.document.fields == {"brand": "Mirabel", "price": 20, "currency": "EUR", "checked": "yes"}
    assert "price" not in stored(lambda body, fields: (body.replace("20", "some"), fields)).document.fields


def test_no_rule_can_read_a_value_that_was_taken_out_of_the_fields():
    page = stored(lambda body, fields: (body, fields | {"author": "staff"}))
    assert "unseen" not in repr(page) and page.document.fields["price"] == 20


def test_a_page_whose_fields_were_only_added_to_keeps_its_markup_for_rules():
    page = stored(lambda body, fields: (body, fields | {"brand": "MIRABEL", "colour": "red"}))
    assert page.resource.body == MARKUP.encode()
