"""Following the log of clicks."""

from itertools import groupby
from operator import itemgetter

from engine.options import DAY
from engine.ranking.clicks import votes
from engine.store import facts, signals
from engine.store.database import Store

FACT = "counted_clicks"


def count_clicks(store: Store, now: float) -> None:
    """Count the votes again if there are new clicks, or the old ones are a day older."""
    today = now // DAY
    with store.read() as db:
        state = [today, *signals.click_state(db, (today - 1) * DAY)]
        if state == facts.get(db, FACT):
            return
        old = signals.click_scores(db)
        by_page = groupby(signals.click_log(db), itemgetter(0))
        new = {page_id: votes((click[1:] for click in clicks), now) for page_id, clicks in by_page}
    moved = {page: (new.get(page, 0.0),) for page in old.keys() | new.keys() if new.get(page, 0) != old.get(page, 0)}
    with store.write() as db:
        signals.update(db, ("clicks",), moved)
        signals.keep_marked(db, moved)
        facts.put(db, FACT, state)
