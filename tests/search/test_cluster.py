"""What only a cluster has: its own analyzers, the stored template, and indexes that are not ours."""

import random
import time
from contextlib import closing

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import BadInput
from engine.index.cluster.analysis import EXTRAS
from engine.index.cluster.connection import Connection
from engine.index.ranking_profile import Profile, parse_profile
from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from engine.text.languages import PAGE_LANGUAGES
from engine.text.tokens import MOST_TOKENS, tokens
from engine.text.word_forms import other_spellings, tagged_stems
from tests.search.shelf import Shelf, page, page_id

WORDS = "red wine wines the of max_size max size os.path path C++ c 档案 管理 档案管理 檔 cellar".split()  # noqa: SIM905


def prose(chance, most):
    return " ".join(chance.choices(WORDS + [f"w{n}" for n in range(60)], k=chance.randint(0, most)))


def test_the_cluster_makes_the_same_tokens(clustered):
    clustered.put(a="")
    characters = "._+#)] \n-'aZ1éßİ™²\u0301\u00ad\u200b檔案⼿ｶﾞがかリ\u3099한\u1112\u1161ก𠮷Ａ．яйأیة٣øភា🌋"
    words = ["++", "running", "skies", "university", "Häusern", " списком ", " ячеек ", "файл", " المستشفى ", "ات"]
    texts = st.lists(st.sampled_from([*characters, *words]), max_size=MOST_TOKENS // 2).map("".join)

    def analyzed(analyzer, text):
        answer = clustered.post("_analyze", {"analyzer": analyzer, "text": text})
        return [token["token"] for token in answer.json()["tokens"]]

    @settings(max_examples=60)
    @given(texts, st.sampled_from(PAGE_LANGUAGES))
    def check(text, language):
        loose, exact, name = (analyzed(f"ask_{way}", text) for way in ("phrase", "exact", "name"))
        assert (loose, exact, "".join(name)) == tokens(text)
        if extras := f"{other_spellings(text, language)} {tagged_stems(text, language)}".strip():
            assert analyzed("loose", EXTRAS + extras) == tokens(extras).loose

    check()


def test_both_backends_and_the_template_rank_alike_on_three_shards_too(embedded, clustered, tmp_path):
    chance = random.Random(1)
    pages = [
        page(f"p{n}", prose(chance, 30), title=prose(chance, 3), anchors=[prose(chance, 2)], site_weight=1 + n % 3)
        for n in range(60)
    ]
    embedded.put(*pages)
    clustered.put(*pages)
    queries = [*WORDS, *(" ".join(chance.sample(WORDS, 2)) for _ in range(10)), "the red size_max", ""]
    expected = {query: clustered.names(query, limit=10) for query in queries}
    assert {query: clustered.template(q=query) for query in queries} == expected
    # The engines count a phrase with gaps differently, and are otherwise the same.
    profile = parse_profile({field: {"near": 0} for field in Profile().fields()})
    with closing(Searcher(embedded.store, profile)) as one, closing(Searcher(clustered.store, profile)) as other:
        for query in queries:
            ours, theirs = one.search(SearchRequest(query)), other.search(SearchRequest(query))
            assert ours.total == theirs.total, query
            assert [hit.score for hit in ours.hits] == pytest.approx([hit.score for hit in theirs.hits], rel=1e-4), (
                query
            )
    with Shelf.at(tmp_path / "sharded", **clustered.installation.variables | {"ORBWEAVE_SHARDS": "3"}) as sharded:
        with sharded.backend.rebuild() as writer:
            writer.write(pages, [])
        assert sharded.post("_search", {}).json()["_shards"]["total"] == 3
        assert {query: sharded.names(query, limit=10) for query in queries} == expected


def test_the_template_shows_public_pages_and_takes_its_parameters_as_text(clustered):
    clustered.put(
        page("public", "apple", site_weight=3, language="en"),
        page("copy", "apple", original_id=page_id("public"), site="mirror"),
        page("private", "apple", groups=("staff",), site_weight=2),
        page("image", "apple", embedded=True),
    )
    assert clustered.template(q="apple") == clustered.template() == clustered.template(language="en") == ["public"]
    assert clustered.template(q="apple", groups=["staff", "sales"]) == ["public", "private"]
    assert clustered.template(q="apple", groups=["staff"], size=1, **{"from": 1}) == ["private"]
    assert clustered.template(q="apple", site="mirror") == ["copy"]
    assert clustered.template(q='apple"}}, {"match_all": {}} \\ {{groups}}', groups='x", "staff') == ["public"]
    with pytest.raises(httpx.HTTPStatusError):
        clustered.template(size='9, "post_filter": {"match_all": {}}')
    assert clustered.template(q=" ".join(f"档案管理{n} w{n}" for n in range(200))) == []


def test_no_query_has_too_many_clauses(embedded, clustered):
    letters = [one + other for one in "bcdfghjk" for other in "bcdfghjklmnpqrstvwxz"]
    characters = [chr(0x4E00 + n) for n in range(160)]
    identifier = "_".join(letters)
    for shelf in (embedded, clustered):
        shelf.put(
            page("all", f"apple {identifier}.html {' '.join(characters)}", language="de"),
            page("few", f"apple bb {characters[0]}", language="fr"),
            page("aside", side_text="apple bb_bc_bd"),
        )
    plain = [identifier, " ".join(map("_".join, zip(letters, letters[1:], letters[2:50], strict=False)))]
    queries = [
        *plain,
        f"{identifier}.html",
        "apple " + " ".join(f"-{one}" for one in letters[1:120]),
        " ".join(f"+{one}" for one in characters),
        " OR ".join(f'"{one}"' for one in characters[:70]),
        "apple OR bb bc OR bd bf OR bg " + " ".join(chr(0x1F400 + n) for n in range(30)),
    ]
    heavy = dict.fromkeys(("loose", "exact", "together", "near", "phrase"), 1)
    profile = parse_profile(dict.fromkeys(Profile().fields(), heavy))
    with closing(Searcher(clustered.store, profile)) as with_every_weight:
        for request in (*map(SearchRequest, queries), SearchRequest(plain[1], sort="date")):
            expected, found = (one.search(request).hits for one in (embedded.searcher, with_every_weight))
            assert {hit.url for hit in found} == {hit.url for hit in expected} != set(), request.query
    assert [clustered.template(q=query) for query in plain] == [["all"], ["all", "aside"]]


def test_indexes_of_others_are_never_touched(clustered, cluster):
    url, index = cluster.values()
    for name in (index, f"{index}-0123456789abcdef"):
        httpx.put(f"{url}/{name}/_doc/1?refresh=true", json={"theirs": True}, timeout=30).raise_for_status()
    for attempt in (
        lambda: clustered.put(a="apple"),
        clustered.search,
        lambda: clustered.backend.rebuild().__enter__(),
    ):
        with pytest.raises(BadInput, match="didn't create"):
            attempt()
    assert httpx.delete(f"{url}/{index}/_doc/1", timeout=30).json()["result"] == "deleted"
    httpx.delete(f"{url}/{index}", timeout=30)
    for _ in range(2):
        with clustered.backend.rebuild():
            pass
    assert set(httpx.get(f"{url}/{index}*/_alias", timeout=30).json()) == {
        f"{index}-0123456789abcdef",
        clustered.backend.identity(),
    }


def test_a_search_asks_for_the_statistics_only_after_a_commit(clustered, monkeypatch):
    clustered.put(original="apple pie recipe")
    assert clustered.search("apple pie").hits[0].similar == 0
    sent, read = [], Connection.read
    monkeypatch.setattr(Connection, "read", lambda *request: sent.append(request[2]) or read(*request))
    assert clustered.names("pie recipe") == ["original"]
    assert sum("_search" in target for target in sent) == 2  # the spelling check and the hits

    clustered.put(page("copy", "apple pie recipe", original_id=page_id("original")))
    assert [hit.similar for hit in clustered.search("apple recipe").hits] == [1]


def test_a_long_page_is_fetched_once_and_never_shown_in_another_version_than_was_found(clustered, monkeypatch):
    def long(ending, **fields):
        return page("long", "filler words\n" * 4000 + ending, size=10**6, **fields)

    def snippets(query):
        fetched.clear()
        return [hit.snippet.split()[-1] for hit in clustered.search(query).hits]

    def spy(connection, method, target, body=None):
        if body and "_source" in body:
            fetched.append(body)
            while meanwhile:
                with clustered.backend.writer() as writer:
                    writer.write([meanwhile.pop()], [])
        return read(connection, method, target, body)

    fetched, meanwhile, read = [], [], Connection.read
    monkeypatch.setattr(Connection, "read", spy)
    clustered.put(long("apple pie"))
    assert (snippets("apple"), len(fetched)) == (["pie"], 1)
    assert (snippets("pie"), len(fetched)) == (["pie"], 0)

    with clustered.backend.writer() as writer:  # the store has yet to hear of this commit
        writer.write([long("apple tart")], [])
    assert snippets("tart") == ["tart"]

    clustered.put(long("apple cake"))
    meanwhile.append(long("apple secret", groups=("staff",)))
    assert snippets("apple") == []


def test_copies_count_once_while_the_sync_that_writes_the_first_is_under_way(clustered):
    clustered.put(original="apple pie recipe", other="apple tart")
    assert clustered.search("apple").total == 2
    with clustered.backend.writer() as writer:  # the store has yet to hear of this commit
        writer.write([page("copy", "apple pie recipe", original_id=page_id("original"))], [])
    results = clustered.search("recipe")
    assert (results.total, len(results.hits)) == (1, 1)


@pytest.fixture
def slow_bulks(monkeypatch):
    """A bulk request with the word "slow" in it is long on its way."""
    write = Connection.write

    def delayed(connection, method, target, body=None):
        time.sleep(0.5 * (isinstance(body, bytes) and b"slow" in body))
        return write(connection, method, target, body)

    monkeypatch.setattr(Connection, "write", delayed)


def test_a_new_index_takes_batches_side_by_side_and_ends_as_if_they_came_in_order(clustered, slow_bulks):
    with clustered.backend.rebuild() as writer:
        rejected = writer.write([page("edited", "slow apple"), page("bad", "apple", modified=float("inf"))], [])
        rejected |= writer.write([page("edited", "pear"), page("gone", "slow apple")], [])
        rejected |= writer.write([page("kept", "apple")], [page_id("gone")])
        rejected |= writer.write([page("worse", "slow apple", modified=float("inf"))], [])
        rejected |= writer.write([], [])
        writer.write([page("last", "slow pear")], [])
    assert rejected.keys() == {page_id("bad"), page_id("worse")}
    clustered.finds({"apple": "kept", "pear": "edited last"})


def test_a_change_of_access_covers_the_batch_that_is_on_its_way_to_a_new_index(clustered, slow_bulks):
    with clustered.backend.rebuild() as writer:
        writer.write([page("closed", "slow apple"), page("withheld", "apple", site_id=2)], [])
        clustered.backend.restrict([page_id("withheld")], {1: ["staff"]})
        writer.write([page("open", "apple", site_id=2)], [])
    assert clustered.template(q="apple") == ["open"]
