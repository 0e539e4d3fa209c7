"""A page's next state and next visit. Time is a parameter."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.freshness import compare
from engine.crawl.lifecycle import next_state
from engine.crawl.revisit import next_visit
from engine.document import Document, Resource
from engine.model import Excluded, Failed, Fetched, Page, Postponed, Reason, Redirected, Unchanged, Visit
from engine.options import DAY, HOUR, SiteOptions

OPTIONS = SiteOptions(url="a.test")
NEW = Page(1, 1, 1, "https://a.test/a", "a.test", depth=3)
TIMEOUT, OUTAGE = Failed(Reason.TIMEOUT), Postponed(Reason.ROBOTS_UNREACHABLE)


def content(version=1, **fields):
    return Fetched(Resource(NEW.url, b""), Document(text="text", **fields), body_hash=version, text_hash=version)


def after(*history, options=OPTIONS):
    page = NEW
    for day, outcome in history:
        page = next_state(page, Visit(page, outcome, day * DAY), options)
    return page


@pytest.mark.parametrize(
    ("history", "reason", "searchable"),
    [
        ([(1, Unchanged())], "indexed", True),
        ([(1, Excluded(Reason.NOT_FOUND))], "not_found", False),
        ([(1, Excluded(Reason.NOT_FOUND)), (2, content())], "indexed", True),
        ([(1, content(2, noindex=True)), (2, TIMEOUT), (3, Unchanged())], "noindex", False),
        ([(1, Redirected("https://a.test/b"))], "redirected", False),
        ([(1, content(2, problem="It is damaged."))], "unreadable", True),
        ([(1, TIMEOUT), (40, TIMEOUT)], "indexed", True),
        ([(1, TIMEOUT), (2, TIMEOUT), (20, TIMEOUT)], "indexed", True),
        ([(1, TIMEOUT), (2, TIMEOUT), (21, TIMEOUT)], "timeout", False),
        ([(1, TIMEOUT), (2, TIMEOUT), (3, Unchanged()), (30, TIMEOUT)], "indexed", True),
        ([(1, OUTAGE), (30, OUTAGE), (60, OUTAGE), (61, TIMEOUT), (62, TIMEOUT), (63, TIMEOUT)], "indexed", True),
    ],
)
def test_transitions_of_an_indexed_page(history, reason, searchable):
    page = after((0, content()), *history)
    assert (page.reason, page.searchable) == (reason, searchable)


outcomes = st.sampled_from([content(1), content(2), Excluded(Reason.NOT_FOUND), TIMEOUT, OUTAGE])


@given(st.lists(st.tuples(st.floats(0, 30), outcomes), max_size=30))
def test_a_page_leaves_only_on_evidence_and_its_next_visit_stays_in_bounds(steps):
    page, now, failures = NEW, 0.0, []
    for days, outcome in steps:
        now += days * DAY
        before, page = page, next_state(page, Visit(page, outcome, now), OPTIONS)
        failures = [*failures, now] if outcome is TIMEOUT else failures if outcome is OUTAGE else []
        if before.searchable and not page.searchable:
            assert isinstance(outcome, Excluded) or (len(failures) >= 3 and now - failures[0] >= 20 * DAY)
        longest = 10 * DAY if outcome in (TIMEOUT, OUTAGE) else 60 * DAY
        assert HOUR - 1 < page.next_visit - now < longest + 1


def test_pages_that_change_or_matter_more_are_visited_sooner():
    still = after(*((day, content()) for day in range(0, 40, 4)))
    lively = after(*((day, content(day // 8)) for day in range(0, 40, 4)))
    assert lively.next_visit < still.next_visit
    ordinary = next_visit(still, OPTIONS, 0)
    assert next_visit(replace(still, depth=0), OPTIONS, 0) < ordinary
    assert next_visit(still, OPTIONS, 0, authority=16) < ordinary
    assert next_visit(still, SiteOptions(url="a.test", weight=4), 0) < ordinary
    assert next_visit(still, SiteOptions(url="a.test", max_interval="2h"), 0) == 2 * HOUR


def test_the_adaptive_schedule_is_fresher_than_a_fixed_one_with_as_many_fetches():
    adaptive, fixed = compare(pages_per_rate=20)
    assert fixed.fetches >= adaptive.fetches
    assert adaptive.freshness > fixed.freshness
