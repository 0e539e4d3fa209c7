"""From a crawl behind a sign-in to everything that a stranger can ask."""

import httpx

from engine.operate import site_changes
from tests.logins.portal import BY_FORM, PASSWORD, Portal, register
from tests.web.serving import application

QUERIES = ["", "budget", "zeppelin", "zepelin", "zep", "gooseberry", "site:vault", '"budget of"', "机密", "jimi"]
TRACES = ["zeppelin", "gooseberry", "hangar", "vault", "Secrets", "机密"]


def answers(orbweave, page_ids):
    """All that the web application and the cluster's template tell a stranger, by question."""
    told = {}
    with application(orbweave.store()) as web:
        stranger = web.visitor()
        for query in QUERIES:
            found = stranger.get("/api/search", params={"q": query, "facets": True, "record": False}).json()
            told[f"search {query}"] = [
                [(hit["url"], hit["title"], hit["snippet"], hit["similar"]) for hit in found["hits"]],
                *(found[key] for key in ("total", "suggestion", "facets", "related")),
            ]
            told[f"complete {query}"] = stranger.get("/api/complete", params={"q": query}).json()[1]
            told[f"template {query}"] = template(orbweave.settings, query)
        for page_id in page_ids:
            told[f"snapshot {page_id}"] = stranger.get(f"/snapshot/{page_id}").status_code
        for path in ("/?q=budget", "/metrics", "/healthz"):
            told[path] = [trace for trace in TRACES if trace in stranger.get(path).text]
    return told


def template(settings, query):
    if not settings.elasticsearch_url:
        return None
    url = f"{settings.elasticsearch_url.get_secret_value()}/{settings.index}/_search/template"
    hits = httpx.post(url, json={"id": settings.index, "params": {"q": query}}, timeout=60).json()["hits"]
    found = [(hit["_source"]["url"], [trace for trace in TRACES if trace in str(hit)]) for hit in hits["hits"]]
    return hits["total"], sorted(found)


def test_a_protected_site_tells_an_outsider_no_more_than_no_site(website, either_backend):
    orbweave = either_backend
    orbweave.variables["PORTAL_PASSWORD"] = PASSWORD
    text = (
        "<title>Town</title><p>The budget of the town pays for roads, schools, parks and the library by the river.</p>"
    )
    town = website({"/": text})
    pages = {
        "/": f"""<title>Zeppelin budget</title><p>The budget of the zeppelin hangar. 机密文件</p>
            <a href="{town.url}">gooseberry</a> <a href="/copy">more</a>""",
        "/copy": text,
    }
    portal = Portal(pages, public=pages)
    vault = website({"*": portal})
    register(orbweave, town={"url": town.url}, vault={"url": vault.url, "category": "Secrets"})
    orbweave.crawl()
    page_ids = [hit.id for hit in orbweave.search(site="vault").hits]
    assert answers(orbweave, page_ids).items() >= {(f"snapshot {page_id}", 200) for page_id in page_ids}
    assert "/" in orbweave.paths("gooseberry", groups=("public",), site="town")

    with orbweave.store() as store:
        site_changes.change(store, "vault", BY_FORM)
    once_given_auth = answers(orbweave, page_ids)
    portal.public, pages["/"] = (), pages["/"] + "<p>A second zeppelin, in tangerine.</p>"
    orbweave.crawl(name="vault")
    assert orbweave.paths("tangerine", groups=("public", "vault")) == ["/"]
    once_crawled_signed_in = answers(orbweave, page_ids)

    with orbweave.store() as store:
        site_changes.remove(store, "vault")
    assert once_given_auth == once_crawled_signed_in == answers(orbweave, page_ids)
