"""Telling an answer that isn't the page from a real edit, with no store and no network."""

import random
import string

import pytest

from engine.crawl import notices
from engine.document import Document

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
MENU = "Home and shop and contact and about us, with free delivery on all orders and a year to send them back"


def words(seed, count=40):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices(SYLLABLES, k=3)) for _ in range(count))


def hanzi(seed, count=200):
    return "".join(map(chr, random.Random(seed).choices(range(0x4E00, 0x5600), k=count)))


def code(seed, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=9))


def name(n):
    return words(f"name {n}", 2).title()


def article(n):
    return "\n".join([name(n), words(f"a{n}"), words(f"b{n}"), words(f"c{n}")])


def found(old, new, count):
    """Which of that many pages count as notices. The first line of an old text is its title."""
    before = {n: Document(title=(title := old(n).split("\n")[0]), headings=[title], text=old(n)) for n in range(count)}
    after = {n: Document(text=new(n)) for n in before}
    template = notices.Template.learn(list(before.values())[:12])
    replaced = {
        n: one
        for n in before
        if notices.may_be_replaced(before[n], after[n])
        and (one := notices.replacement(f"http://a.test/{words(n, 1)}", before[n], after[n], template, 0.5))
    }
    return notices.find_alike(replaced)


NOTICES = {
    "two words": (article, lambda n: "Access Denied"),
    "nothing": (article, lambda n: ""),
    "hex id": (article, lambda n: f"Checking your browser.\nRay ID: {code(n, '0123456789abcdef')}"),
    "timing": (article, lambda n: f"Fehler {500 + n}: Abfrage nach {n * 0.37:.2f}s abgebrochen, {n + 10}:04:11"),
    "own heading": (article, lambda n: f"{name(n)}\nCould not connect to the database (#{n * 7919})"),
    "only the heading": (article, name),
    "quotes its name": (article, lambda n: f"Sorry, “{name(n)}” can't be shown."),
    "quotes its path": (article, lambda n: f"No access to /{words(n, 1)} on this server"),
    "letters for an id": (
        article,
        lambda n: f"Something went wrong on our side. Quote {code(n, string.ascii_uppercase)} when you write to us.",
    ),
    "in the template": (
        lambda n: f"{name(n)}\n{MENU}\n{words(n, 8)}\n{MENU}!",
        lambda n: f"{MENU}\nBack soon\n{MENU}!",
    ),
    "longer than the page": (lambda n: f"{name(n)}\n{words(n, 3)}", lambda n: words("notice", 80)),
    "chinese": (lambda n: f"{hanzi(-n - 1, 6)}\n{hanzi(n)}", lambda n: f"系统维护中，请稍后再试。编号{n * 977}"),
    "thai": (article, lambda n: f"ระบบกำลังปรับปรุง {n}"),
    "teaser": (article, lambda n: f"{name(n)}\n{words(f'a{n}')}"),
    "cut teaser": (article, lambda n: f"{name(n)}\n{words(f'a{n}')[:100]}… Members read on"),
    "teaser cut in a word": (article, lambda n: article(n)[: 320 + n % 20]),
    "the home page": (article, lambda n: words("home", 900)),
}
EDITS = {
    "rewritten": (article, lambda n: article(n + 100)),
    "shortened, in other words": (article, lambda n: f"{name(n)}\n{words(f'new {n}', 6)}"),
    "a word each": (article, lambda n: f"Now about {words(n, 1)}"),
    "a banner": (article, lambda n: f"We are closed on Monday\n{article(n)}"),
    "a new template": (
        lambda n: f"{name(n)}\n{words('old', 90)}\n{words(n, 8)}",
        lambda n: f"{name(n)}\n{MENU}\n{words(n, 8)}",
    ),
    "a new template and new text": (article, lambda n: f"{MENU}\n{words(f'new {n}', 12)}\n{words('footer', 60)}"),
    "a paragraph less": (article, lambda n: article(n).rpartition("\n")[0]),
    "new figures": (lambda n: f"Gauge {n}\nLevel {n * 3} cm", lambda n: f"Gauge {n}\nLevel {n * 5 + 1} cm"),
    "sold out": (lambda n: f"{name(n)}\n{MENU}\nIn stock: {n}", lambda n: f"{name(n)}\n{MENU}\nSold out"),
    "tiny pages": (lambda n: f"Page\nfirst draft topic{n}", lambda n: f"Page\nsecond version topic{n}"),
    "one page under many URLs": (lambda n: f"{article(0)}\nIt is 9:{n + 10}", lambda n: "Withdrawn"),
    "chinese": (lambda n: f"{hanzi(-n - 1, 6)}\n{hanzi(n)}", lambda n: hanzi(n + 100, 30)),
}


@pytest.mark.parametrize("count", [3, 40])
@pytest.mark.parametrize("kind", NOTICES)
def test_a_notice_is_recognised(kind, count):
    assert found(*NOTICES[kind], count) == set(range(count))


@pytest.mark.parametrize("count", [5, 40])
@pytest.mark.parametrize("kind", EDITS)
def test_an_edit_is_no_notice(kind, count):
    assert found(*EDITS[kind], count) == set()


def test_notices_are_found_among_many_edits_whatever_their_ids_look_like():
    def new(n):
        return f"Request {code(n)} was rejected by the firewall" if n % 5 == 0 else words(f"new {n}", 5)

    assert found(article, new, 300) == set(range(0, 300, 5))
