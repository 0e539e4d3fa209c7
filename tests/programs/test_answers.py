"""Quoted answers, and those of a chat server, which a little loopback server plays."""

import json
import threading

import pytest

from engine.search.answers.citations import claims
from engine.web.rate_limit import RateLimit
from tests.support.website import Reply

QUESTION = "How do I rotate a key?"
TRUE = "The old key stays valid for 30 days."
STOPPED = b'data: {"choices": [{"finish_reason": "length"}]}\n\n'
DONE = b"data: [DONE]\n\n"


def ask(client, question=QUESTION):
    return client.get("/api/answer", params={"q": question}).raise_for_status().json()


def events_of(text):
    """A reply in small pieces, as a model gives it."""
    chunks = ({"choices": [{"delta": {"content": text[at : at + 3]}}]} for at in range(0, len(text), 3))
    return b"".join(f"data: {json.dumps(chunk)}\r\n\r\n".encode() for chunk in chunks)


@pytest.fixture
def chatting(website, server):
    """Gives the application and the chat server, which replies with some text or with a Reply."""

    def start(reply, host="127.0.0.1", **settings):
        chat = website({"/v1/chat/completions": events_of(reply) + DONE if isinstance(reply, str) else reply})
        return server(llm_url=f"http://{host}:{chat.port}/v1", **settings), chat

    return start


def test_the_answer_is_quoted_with_its_code(home):
    answer = home.json("ask", QUESTION)
    assert answer["answer"].startswith("To rotate a key, create its successor first.")
    assert answer["answer"].endswith("\n\n```sh\nacme keys rotate \\\n    --grace 30d\n```")
    [source] = answer["sources"]
    assert (source["url"], source["title"], answer["generated"]) == (home.docs.at("/keys#rotating"), "Keys", False)
    assert TRUE[:-1] in source["quote"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Where are the invoices sent?", "They go to the billing contact <img src=x onerror=alert(1)>."),
        ("What is the allowance of Plan7?", "Plan | Allowance\nPlan7 | 700 requests in a minute"),
        ("如何申请退款？", "申请退款需要提供订单号码。款项会在三个工作日内退回。"),
        ("How do I rotate the tyres of a lorry?", None),
        ("Where is parking for a bicycle?", None),
        ("What is the discount code?", None),
        ("What is the door code?", None),
        ("Who is the merger partner?", None),
    ],
)
def test_what_is_answered(caller, question, expected):
    answer = ask(caller(), question)
    assert (answer["answer"], len(answer["sources"])) == (expected, int(expected is not None))


def test_a_model_writes_from_the_passages(home, chatting):
    web, chat = chatting(f"Create its successor first [1]. {TRUE} [1]", llm_model="small", llm_key="k")
    stream = web.visitor().get("/api/answer", params={"q": QUESTION, "stream": True}).text
    events = [event.removeprefix("event: ").split("\ndata: ") for event in stream.strip().split("\n\n")]
    first, whole = "Create its successor first. [1]", f"Create its successor first. [1] {TRUE} [1]"
    assert [(name, json.loads(data)["answer"]) for name, data in events] == [
        ("draft", first),
        ("draft", whole),
        ("answer", whole),
    ]
    [source] = json.loads(events[-1][1])["sources"]
    assert source["url"] == home.docs.at("/keys#rotating")
    assert source["quote"].startswith("To rotate a key, create its successor first.")
    [request] = chat.requests
    sent = json.loads(request.body)
    assert (request.headers["authorization"], sent["model"], sent["stream"]) == ("Bearer k", "small", True)
    assert "acme keys rotate \\\n    --grace" in sent["messages"][-1]["content"]
    assert "tools" not in sent


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (TRUE, f"{TRUE} [1]"),
        (f"{TRUE} [9]", f"{TRUE} [1]"),
        (f"<think>Hm. Let me look at this.</think>\n{TRUE}[2]", f"{TRUE} [1]"),
        (f"The old key stays valid for 90 days [1]. {TRUE}", f"{TRUE} [1]"),
        (f"{TRUE} Penguins prefer colder water [1].", f"{TRUE} [1]"),
        (f"{TRUE} Rotate the old key, create its successor first at https://other.test/ [1].", f"{TRUE} [1]"),
        ("The [old key](https://other.test/) stays valid.![](https://other.test/i)", "The old key stays valid. [1]"),
        ("```sh\nacme keys rotate\n```", "```sh\nacme keys rotate\n```\n[1]"),
        (f"{TRUE} {TRUE} Create its successor first.", f"{TRUE} [1]"),
        (f"{TRUE} To rotate a key:\n```\nacme keys rotate --grace 99d\n```", f"{TRUE} [1]"),
        (Reply(events_of(f"{TRUE} Create its succ") + STOPPED + DONE), f"{TRUE} [1]"),
        ("NO ANSWER", None),
    ],
)
def test_every_sentence_is_checked(chatting, written, shown):
    assert ask(chatting(written)[0].visitor())["answer"] == shown


@pytest.mark.parametrize(
    "reply",
    [
        Reply("Overloaded", 500),
        Reply("<html>A proxy's page</html>"),
        Reply(b'data: {"error": {"message": "no"}}\n\n'),
        Reply(b'data: {"choices": [{"delta": {"content": 7}}]}\n\n'),
        Reply(iter([events_of(f"{TRUE} Create its")])),
        Reply(events_of(TRUE) + STOPPED + DONE),
        "Penguins prefer colder water [1].",
        "",
    ],
    ids=["error", "not a stream", "error event", "not text", "broken off", "cut short", "unsupported", "empty"],
)
def test_a_failing_server_leaves_the_quotation(chatting, caller, caplog, reply):
    web, chat = chatting(reply)
    assert ask(web.visitor()) == ask(caller())
    assert len(chat.requests) == 1
    assert "Quoting the page instead." in caplog.text


@pytest.mark.parametrize("trickle", [b"", b": still here"])
def test_a_slow_server_leaves_the_quotation(chatting, caller, trickle):
    def endless():
        while not over.wait(0.02):
            yield trickle

    over = threading.Event()
    assert ask(chatting(Reply(endless()), llm_seconds=0.2)[0].visitor()) == ask(caller())
    over.set()


def test_the_model_is_not_asked_where_the_pages_do_not_say(chatting):
    web, chat = chatting(TRUE)
    assert (ask(web.visitor(), "Do penguins prefer colder water?")["answer"], chat.requests) == (None, [])


@pytest.mark.parametrize(
    ("is_local", "agreed", "sent"), [(True, False, True), (False, False, False), (False, True, True)]
)
def test_protected_text_leaves_the_machine_only_if_the_operator_agrees(chatting, monkeypatch, is_local, agreed, sent):
    monkeypatch.setattr("engine.search.answers.chat_server.is_loopback", lambda host: is_local)
    web, chat = chatting("The merger partner is Zanzibar Holdings.", llm_private=agreed)
    member = web.visitor(headers={"authorization": "Bearer bo"})
    answer = ask(member, "Who is the merger partner?")
    assert ("Zanzibar" in answer["answer"], answer["generated"]) == (True, sent)
    ask(member, "rotate an old key merger")
    assert any(b"Zanzibar" in request.body for request in chat.requests) == sent


def test_each_visitor_has_a_rate(chatting):
    web, _ = chatting(TRUE, llm_rate=2)
    addresses = ["192.0.2.1"] * 3 + ["192.0.2.2"]
    assert [ask(web.visitor(address=address))["generated"] for address in addresses] == [True, True, False, True]
    limit = RateLimit(1)
    assert [limit.allows("a", now) for now in (0, 59, 61)] == [True, False, True]


def test_sentences_end_in_the_same_places_however_the_stream_is_cut():
    parts = [
        "Yes. Use e.g. `a. B` here. [1] ",
        "Then run:\n```\nx[0]. Y\n```\n[2]\n",
        "先申请退款。[1]",
        "Version 3.5 works",
    ]
    assert list(claims("".join(parts))) == list(claims(["".join(parts)])) == parts


def test_the_search_page_leaves_the_answer_to_a_script(chatting):
    web, chat = chatting(TRUE)
    box = web.visitor().page("/", q=QUESTION, site="docs", sort="date").css_first(".answer[hidden]")
    assert chat.requests == []
    assert "site=docs" in box.attrs["data-source"]
    assert TRUE in web.visitor().get(box.attrs["data-source"]).text
    assert not web.visitor().page("/", q="key site:docs lang:en -a -b").css(".answer")
