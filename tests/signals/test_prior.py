"""Clicks, freshness and the weights of the prior."""

import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from engine.options import DAY
from engine.signals.clicks.votes import net_votes
from engine.signals.prior import PriorWeights
from engine.store.tables.feedback import clicks
from tests.signals.library import page, prose, with_index

KETTLES = with_index({f"/{n}": page("Kettle", prose(n)) for n in range(3)})


def click(library, path, clients, quick_return=False):
    row = {
        "page_id": library[path].id,
        "query": "kettle",
        "position": 3,
        "quick_return": quick_return,
        "at": time.time(),
    }
    with library.store.write() as db:
        db.execute(clicks.insert(), [row | {"client": str(client)} for client in clients])
    return library.sync.catch_up()


def test_clicks_raise_a_page_and_quick_returns_lower_it(either_library):
    library = either_library
    library.crawl(KETTLES)
    first, second, third = library.find("kettle")
    assert click(library, third, ["one client"] * 500).written == 0
    click(library, third, range(8))
    click(library, first, range(8), quick_return=True)
    assert library.find("kettle") == library.find("kettle", sort="popular") == [third, second, first]

    library.now = time.time() + 365 * DAY
    library.sync.catch_up()
    assert "clicks" not in library[third].factors


def test_a_click_counts_more_further_down_and_less_with_age():
    def ten(position, age):
        return net_votes([(str(client), position, False, -age) for client in range(10)], 0)

    assert ten(8, 0) > ten(1, 0) > ten(1, 60 * DAY) > 0


def dated(days_ago):
    date = datetime.fromtimestamp(time.time() - days_ago * DAY, UTC).isoformat()
    return page("Kettle", prose(days_ago), f'<meta property="article:modified_time" content="{date}">')


def test_freshness_is_mild_and_fades_without_a_crawl(library):
    library.crawl(with_index({"/new": dated(3), "/older": dated(400), "/old": dated(4000), "/future": dated(-300)}))
    new, older, old, future = (
        library[path].factors.get("freshness", 1) for path in ("/new", "/older", "/old", "/future")
    )
    assert 1.1 > new > older > old == future == 1

    library.now = time.time() + 60 * DAY
    library.sync.catch_up()
    assert older < library["/new"].factors["freshness"] < new


def test_changed_weights_reach_the_index_with_the_next_sync(library):
    library.crawl(KETTLES)
    assert "length" in library["/0"].factors
    (library.store.settings.home / "orbweave.toml").write_text("[ranking.prior]\nlength = 0\n")
    library.sync.catch_up()
    assert "length" not in library["/0"].factors


@pytest.mark.parametrize("name, default", list(PriorWeights()))
def test_the_manual_gives_each_weight(name, default):
    assert f"| `{name}` | {default} |" in (Path(__file__).parents[2] / "docs/signals.md").read_text()
