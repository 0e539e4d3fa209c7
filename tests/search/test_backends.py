"""What both backends promise to the sync."""

import pytest

from tests.search.shelf import page, page_id


def test_with_no_index_nothing_is_found(shelf):
    assert (shelf.backend.identity(), shelf.backend.count(), shelf.backend.stale()) == (None, 0, 0)
    assert shelf.search("anything", facets=True).total == 0
    assert shelf.searcher.complete("any", None) == []


def test_pages_are_added_replaced_and_deleted(shelf):
    shelf.put(a="apple", b="apple", c="apple")
    identity = shelf.backend.identity()
    shelf.put(page("a", "pear"), page("a", "plum"), delete=["b", "never-there"])
    shelf.finds({"apple": "c", "pear": "", "plum": "a"})
    assert (shelf.backend.count(), shelf.backend.identity()) == (2, identity)
    assert shelf.backend.stale() > 0


def test_a_rebuild_shows_only_when_it_is_whole(shelf):
    shelf.put(old="apple")
    identity = shelf.backend.identity()
    with pytest.raises(KeyboardInterrupt), shelf.backend.rebuild() as writer:
        writer.write([page("lost", "apple")], [])
        raise KeyboardInterrupt
    assert shelf.backend.identity() == identity
    with shelf.backend.rebuild() as writer:
        writer.write([page("new", "apple")], [])
        writer.commit()
        assert shelf.names("apple") == ["old"]
    assert shelf.names("apple", limit=5) == ["new"]
    assert shelf.backend.identity() not in (None, identity)
    assert shelf.backend.stale() == 0


def test_a_rejected_page_costs_itself_alone_and_its_old_version_goes(shelf):
    shelf.put(bad="apple")
    rejected = shelf.put(page("bad", "apple", modified=float("inf")), page("good", "apple"))
    assert list(rejected) == [page_id("bad")]
    assert shelf.names("apple") == ["good"]


def test_outsize_and_odd_pages_are_found(shelf):
    rejected = shelf.put(
        page("u" * 2000, "long address"),
        page("keywords", keywords="k" * 40_000 + " needle", title="t" * 40_000, headings=["h" * 40_000, "", "!"]),
        page("dots", "a." * 50_000 + " haystack"),
        page("large", "filler words here\n" * 100_000 + "the last line"),
        page("odd", "nul\0byte lone\ud800surrogate", title="x\ud800y", modified=-1e9),
    )
    assert rejected == {}
    shelf.finds({"address": "u" * 2000, "needle": "keywords", "haystack": "dots", "byte": "odd", "surrogate": "odd"})
    assert shelf.search("last").hits[0].snippet.endswith("here the last line")


def test_a_hit_has_the_facts_of_its_page(shelf):
    facts = {"category": "Help", "language": "en", "filetype": "pdf", "encoding": "utf-8", "size": 2048}
    shelf.put(page("a", "apple", title="Fruit", modified=1769853600, noarchive=True, **facts))
    [hit] = shelf.search("apple").hits
    assert {name: getattr(hit, name) for name in facts} == facts
    assert (hit.title, hit.site, hit.modified, hit.archived) == ("Fruit", "docs", "2026-01-31T10:00:00Z", False)
