"""Rows that two jobs add at once, neither having seen the other's."""

import pytest

from engine.model import Page
from engine.store.crawl import pages, sites


@pytest.mark.parametrize("depths", [(20, 1), (1, 20)])
def test_a_page_that_another_site_hands_over_keeps_its_own_sites_shorter_route(store, depths):
    with store.write() as db:
        site = sites.register(db, {"url": "http://docs.test/"})
        rows = [Page(0, site.id, 7, "http://docs.test/a", "docs.test", depth=depth, next_visit=1.0) for depth in depths]
        for row in rows:
            pages.add(db, [row])
        assert rows[0].id == rows[1].id
        assert pages.by_keys(db, site.id, [7])[7].depth == 1
