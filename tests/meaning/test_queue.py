"""Vectors follow the crawl: the queue resumes, repeats no work, and survives a change of model."""

import json
import socket
import time

import pytest
from sqlalchemy import select

from engine.index.vectors.model_choice import ENGLISH, chosen_models
from engine.operate.follow_up.embedding import backlog, pages_to_embed
from engine.operate.node_status import INDEX_JOB_PREFIX, NodePool
from engine.store.scheduling import embedding_jobs
from engine.store.tables.vectors import passages
from tests.meaning.help_desk import HELP_DESK, MONEY_BACK, article, site_of
from tests.support.website import Reply


def stored_vectors(orbweave):
    with orbweave.store() as store, store.read() as db:
        return {row[:3]: row.vector for row in db.execute(select(passages)) if row.vector}


def embedded(orbweave):
    return int(orbweave.run("embed").stdout.split()[-2])


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_only_what_is_new_is_embedded(orbweave, website, database, request):
    orbweave.variables |= request.getfixturevalue("postgres") if database == "postgres" else {}
    site = website(HELP_DESK)
    summary = orbweave.crawl(site)
    assert "orbweave embed" in summary.stdout + summary.stderr
    assert orbweave.json("status")["waiting"]["embed"] == len(HELP_DESK)
    assert embedded(orbweave) > len(HELP_DESK)
    assert orbweave.json("status")["waiting"]["embed"] == 0

    orbweave.run("reindex")
    assert orbweave.paths(MONEY_BACK)[0] == "/refunds" and embedded(orbweave) == 0

    site.pages["/refunds"] = article("Parking", "<p>Leave the car behind the building.</p>")
    site.pages["/chair"] = site.pages["/chair"].replace("damp cloth", "sponge")
    with orbweave.searching():
        assert orbweave.paths(MONEY_BACK)[0] == "/refunds"
        orbweave.crawl(site)
        assert "/refunds" not in orbweave.paths(MONEY_BACK)
        assert embedded(orbweave) == 4  # two passages, each by both models
        assert orbweave.paths("where do visitors put their vehicles")[0] == "/refunds"


def test_a_kill_while_embedding_loses_nothing(orbweave, website):
    orbweave.variables["ORBWEAVE_EMBEDDING_MODEL"] = ENGLISH
    sections = "".join(
        f"<h2>Part {n}</h2><p>{f'Shelf {n} holds the jars of jam from that year. ' * 3}</p>" for n in range(8)
    )
    orbweave.crawl(
        website(site_of({f"/{n}": article(f"Cellar {n}", sections.replace("jam", f"jam{n}")) for n in range(40)}))
    )
    process = orbweave.start("orbweave", "embed")
    while not stored_vectors(orbweave) and process.poll() is None:
        time.sleep(0.02)
    process.kill()
    process.communicate()
    saved = stored_vectors(orbweave)
    assert saved and orbweave.paths("which shelf holds jam7 in the cellar")[0] == "/7"
    rest = embedded(orbweave)
    finished = stored_vectors(orbweave)
    assert rest > 0 and len(finished) == len(saved) + rest
    assert orbweave.json("status")["waiting"]["embed"] == 0
    assert saved.items() <= finished.items()


def test_another_model_replaces_the_vectors_only_once_it_works(orbweave, website, tmp_path):
    orbweave.crawl(website(HELP_DESK))
    orbweave.run("embed")
    before = stored_vectors(orbweave)
    orbweave.variables["ORBWEAVE_EMBEDDING_MODEL"] = str(tmp_path / "mistyped")
    assert "has no tokenizer.json" in orbweave.run("embed", ok=False).stderr
    assert stored_vectors(orbweave) == before
    assert orbweave.paths("when do parcels leave the warehouse")[0] == "/delivery"

    orbweave.variables["ORBWEAVE_EMBEDDING_MODEL"] = "Xenova/all-MiniLM-L6-v2"  # it comes as an ONNX file
    assert orbweave.paths(MONEY_BACK) == []
    assert embedded(orbweave) == len(stored_vectors(orbweave))
    assert orbweave.paths(MONEY_BACK)[0] == "/refunds"


def test_with_no_network_search_goes_by_words_and_says_so_once(orbweave, website, tmp_path):
    orbweave.crawl(website(HELP_DESK))
    orbweave.run("embed")
    with socket.create_server(("127.0.0.1", 0)) as closed:
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
    orbweave.variables |= {
        "HF_ENDPOINT": hub,
        "HF_HOME": str(tmp_path / "hub"),
        "XDG_CACHE_HOME": str(tmp_path / "new"),
    }
    result = orbweave.run("search", "when do parcels leave the warehouse", "--json")
    assert json.loads(result.stdout)["hits"][0]["url"].endswith("/delivery")
    assert result.stderr.count("Searching by words") == len(result.stderr.splitlines()) == 1


def test_a_server_can_replace_the_model_and_refuse_a_passage(orbweave, website, models, caplog):
    def embeddings(request):
        texts = json.loads(request.body)["input"]
        if any(word in text for word in refused for text in texts):
            return Reply("", 400)
        vectors = models[1].embed_passages(texts).tolist()
        return json.dumps({"data": [{"index": at, "embedding": one} for at, one in enumerate(vectors)][::-1]})

    refused = [""]
    server = website({"/v1/embeddings": embeddings})
    orbweave.variables |= {"ORBWEAVE_EMBEDDING_URL": server.at("/v1"), "ORBWEAVE_EMBEDDING_KEY": "sesame"}
    orbweave.crawl(website(HELP_DESK), groups="staff")
    assert "answered 400" in orbweave.run("embed", ok=False).stderr
    refused[:] = ["damp cloth"]
    assert "refused 1 passage;" in orbweave.run("embed").stdout
    assert orbweave.json("status")["waiting"]["embed"] == 0
    assert orbweave.paths(MONEY_BACK)[0] == "/refunds"
    refused.clear()
    assert embedded(orbweave) == 1
    assert {request.headers["Authorization"] for request in server.requests} == {"Bearer sesame"}
    for answer, cause in ((Reply("", 500), "answered 500"), ('{"data": [{"embedding": "x"}]}', "one vector for each")):
        server.pages["/v1/embeddings"] = answer
        assert orbweave.paths("when do parcels leave the warehouse")[0] == "/delivery"
        assert cause in caplog.text and "sesame" not in caplog.text


def test_private_text_goes_to_a_server_elsewhere_only_by_the_operators_word(orbweave, website):
    orbweave.crawl(website(HELP_DESK), name="desk", groups="staff")
    orbweave.crawl(website({"/": "hello"}), name="open")
    orbweave.variables["ORBWEAVE_EMBEDDING_URL"] = "https://embeddings.test/v1"
    with orbweave.store() as store:
        assert len(pages_to_embed(store, chosen_models(store.settings)).skipped_sites) == 1
        assert backlog(store).count == 1
    orbweave.variables["ORBWEAVE_EMBEDDING_PRIVATE"] = "true"
    with orbweave.store() as store:
        assert backlog(store).count == 1 + len(HELP_DESK)


def test_on_a_cluster_a_scrapyd_job_embeds_its_site_and_frees_its_slot(orbweave, website, cluster):
    orbweave.variables |= cluster | {"ORBWEAVE_EMBEDDING_MODEL": ENGLISH}
    orbweave.crawl(website(HELP_DESK), _job="first")
    assert orbweave.json("status")["waiting"]["embed"] == 0 < len(stored_vectors(orbweave))

    class Node:
        name = "node"

        def jobs(self):
            return dict.fromkeys(["first", "second", INDEX_JOB_PREFIX + "third"], True)

    pool = NodePool([node := Node()])
    with orbweave.store() as store, store.read() as db:
        pool.poll(embedding_jobs.names(db))
    assert (pool.loads, pool.has_index_job) == ({node: {"second"}}, True)
