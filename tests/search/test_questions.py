"""Questions are ranked by their content words, and answered from a passage."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.index import snippet_chunks
from engine.index.passages import LONGEST, SHORTEST_AT_HEADING, cut_passages
from engine.text.query_kind import kind_of
from tests.search.shelf import page

KINDS = {
    "look-up": [
        "vacuum",
        "red wine",
        "os.path.join",
        "why not",
        "printer error 502",
        "max_wal_size configuration parameter",
        "数据透视表",
        "アプリケーション",
        "มหาวิทยาลัย",
        "데이터베이스",
    ],
    "keywords": ["red wine glass", "time zone input abbreviation table", "工作表 显示多个"],
    "question": [
        "how to print",
        "is it vegan?",
        "load a file into tables",
        "怎么打印",
        "ฉันจะลบไฟล์ออกจากเครื่องได้อย่างไร",
        "让文字绕着图片排",
        "给整页文档四周加一圈框线",
    ],
}


def prose(topic, sentences):
    return " ".join(f"Note {n} on {topic} has remark{n} for the reader." for n in range(sentences))


@pytest.mark.parametrize("kind", KINDS)
def test_the_kinds_of_query(kind):
    assert {kind_of(query) for query in KINDS[kind]} == {kind}


def test_the_template_tells_questions_as_orbweave_does(clustered):
    clustered.put(a="text")
    for kind, queries in KINDS.items():
        for query in queries:
            tokens = clustered.post("_analyze", {"analyzer": "ask_unless_question", "text": f" {query}  "}).json()[
                "tokens"
            ]
            assert (not tokens) == (kind == "question"), query


def put_manual(shelf):
    faq = f"Why is it slow?\n{prose('speed', 8)}\nHow do I rename a table?\nUse ALTER with RENAME."
    at = faq.index("How do I")
    outline = [(0, 2, "Why is it slow?"), (at, 2, "How do I rename a table?")]
    shelf.put(
        page("drop", "DROP TABLE removes a table.", title="DROP TABLE", factors={"length": 0.7}),
        page("hub", "How do I, how can I? " * 9 + prose("drop", 40) + prose("table", 40), factors={"length": 1.6}),
        page("rename", "Rename a table, or rename the columns of a table.", title="Tables and renaming"),
        page(
            "faq", faq, headings=[text for *_, text in outline], outline=outline, sections=[(0, "slow"), (at, "rename")]
        ),
        page("chatter", "How can I? How do I? Where should I?"),
        **{f"other{n}": prose("gardens", 3) for n in range(10)},
    )


def test_question_words_are_not_scored_and_long_pages_do_not_win(shelf):
    put_manual(shelf)
    names = shelf.names("how can I drop a table")
    assert names[0] == "drop" and "chatter" not in names


def test_a_heading_that_is_the_question_wins_and_is_linked(shelf):
    put_manual(shelf)
    hit = shelf.search("how do i rename a table").hits[0]
    assert hit.section_url == "https://docs.test/faq#rename"
    assert hit.headings == ["How do I rename a table?"] and "Use ALTER" in hit.snippet


def test_the_template_ranks_questions_as_orbweave_does(clustered):
    put_manual(clustered)
    for question in ("how can I drop a table", "How do I rename a table?", "remark3 about the speed of a table"):
        assert clustered.template(q=question) == clustered.names(question, limit=10)


def test_passages_follow_the_sections():
    lines = ["Guide", "Setup", prose("setup", 4), "Linux", prose("linux", 40), "Use", prose("use", 4)]
    body = "\n".join(lines)
    outline = [
        (body.index(text), level, text) for text, level in (("Guide", 1), ("Setup", 2), ("Linux", 3), ("Use", 2))
    ]
    paths = [" > ".join(passage.headings) for passage in cut_passages(body, outline, [])]
    assert list(dict.fromkeys(paths)) == ["Guide > Setup", "Guide > Setup > Linux", "Guide > Use"]
    assert paths.count("Guide > Setup > Linux") > 1


@given(
    st.lists(
        st.tuples(st.sampled_from(["word ", "A sentence. ", "\n", "汉字。", "汉", "x"]), st.integers(1, 500)),
        max_size=8,
    )
)
def test_passages_cover_the_text_and_are_short(runs):
    body = "".join(piece * count for piece, count in runs)
    texts = [body[passage.start : passage.end] for passage in cut_passages(body, [], [])]
    assert "".join(texts) == body
    assert all(len(text.encode()) <= LONGEST + SHORTEST_AT_HEADING + 1 for text in texts)


@given(st.integers(0, 70_000), st.integers(0, 40_000))
def test_any_part_of_a_long_text_is_read_from_its_chunks(start, length):
    text = "".join(f"line {n}\n" for n in range(7000))
    chunks = [snippet_chunks.TextChunk(at, lambda part=part: part) for at, part in snippet_chunks.cut(text)]
    assert snippet_chunks.text_between(chunks, start, start + length) == text[start : start + length]
