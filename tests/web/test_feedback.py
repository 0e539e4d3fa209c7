import time

from engine.model import Page
from engine.options import DAY
from engine.store.crawl import pages, sites
from engine.store.users import feedback
from engine.web import background_tasks
from engine.web.client_ids import current_key


def click(visitor, hit, query="steep", **options):
    return visitor.post("/api/click", params={"id": hit["id"], "position": 5, "q": query}, **options)


def order(web):
    web.feedback_queue.flush()
    background_tasks.rerank(web.store)
    return [hit["id"] for hit in web.visitor().hits("steep")]


def test_many_searchers_raise_a_page_and_quick_returns_lower_it(web):
    liked, disliked = web.visitor().hits("steep")[4:6]
    for number in range(1, 21):
        visitor = web.visitor(address=f"127.0.1.{number}")
        click(visitor, disliked)
        visitor.post(f"/api/return?id={disliked['id']}")
        click(visitor, liked)
    assert order(web)[::9] == [liked["id"], disliked["id"]]
    assert "127.0.1." not in repr(web.rows("clicks"))  # a shorter prefix also occurs in timestamps


def test_one_address_is_one_voter_whatever_it_claims(web):
    hit = web.visitor().hits("steep")[5]
    for number in range(20):
        click(web.visitor(), hit, headers={"x-forwarded-for": f"127.0.1.{number}", "user-agent": str(number)})
    assert len({row.client for row in web.rows("clicks")}) == 1


def test_a_strangers_site_casts_no_votes(web):
    click(web.visitor(), web.visitor().hits("steep")[0], headers={"origin": "https://other.example"})
    assert web.rows("clicks") == []


def test_feedback_is_forgotten_after_the_stated_time(web):
    visitor = web.visitor()
    click(visitor, visitor.hits("steep")[0])
    assert "kept for 90 days" in visitor.get("/preferences").text
    web.feedback_queue.flush()
    for days, left in ((89, 1), (91, 0)):
        background_tasks.forget_old(web.store, time.time() + days * DAY)
        assert len(web.rows("clicks")) == len(web.rows("searches")) == left


def test_the_key_of_the_clients_tokens_lasts_a_month(store):
    with store.write() as db:
        first, same, later = (current_key(db, day * DAY) for day in (0, 29, 31))
    assert first == same != later


def test_feedback_can_be_switched_off(configured):
    web = configured(feedback_days="0")
    click(web.visitor(), web.visitor().hits("steep")[0])
    assert web.rows("clicks") == web.rows("searches") == []


def test_personal_ranking_is_opt_in_and_can_be_cleared(web):
    visitor = web.visitor()

    def score():
        return next(hit["score"] for hit in visitor.hits("tea", limit=50) if hit["language"] == "zh-Hans")

    plain, [chinese] = score(), visitor.hits("乌龙茶")
    click(visitor, chinese)
    assert score() == plain and not visitor.cookies
    visitor.submit("/preferences", hl="en", theme="system", personal_ranking="on")
    click(visitor, chinese)
    assert score() > plain * 1.3
    assert visitor.texts("/preferences", ".chips li") == ["garden", "简体中文"]
    visitor.submit("/preferences/clear")
    assert score() == plain


def test_queries_are_counted_on_either_database(store):
    with store.write() as db:
        site = sites.register(db, {"url": "https://example.org/"})
        pages.add(db, [page := Page(0, site.id, 1, site.options.url, "example.org")])
        asked = [("tea", 3, 100), ("tea", 3, 101), ("milk", 0, 100), ("cup", 1, 100), ("old", 1, 1)]
        feedback.record(db, [feedback.LoggedSearch(*search) for search in asked])
        feedback.record(db, [feedback.Click(page.id, "tea", 1, client, 100.0) for client in ("hasty", "slow")])
        feedback.record(db, [feedback.Click(page.id + 1, "cup", 1, "erased page", 100.0)])
        feedback.record(db, [feedback.Return(page.id, "hasty", 105), feedback.Return(page.id, "slow", 200)])
        assert feedback.click_tally(db) == [2, 1, 100]
        assert feedback.queries(db, 50, "top", 1) == [feedback.QueryCount("tea", searches=2, hits=3, clicks=2)]
        assert [row.query for row in feedback.queries(db, 50, "no_hits", 9)] == ["milk"]
        assert [row.query for row in feedback.queries(db, 50, "no_clicks", 9)] == ["cup"]
