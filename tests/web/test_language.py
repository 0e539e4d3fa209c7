import re

from engine.operate.reason_texts import WORDS
from engine.operate.reports import REPORTS
from engine.operate.why import SELF_CANONICAL_ADVICE
from engine.web.console.site_states import State
from engine.web.language import chinese
from tests.support.installation import PROJECT


def test_every_text_has_its_translation(web):
    templates = "".join(path.read_text("utf-8") for path in (PROJECT / "engine/web/templates").rglob("*.html"))
    texts = {text for _, text in re.findall(r"""\b_\((["'])(.*?)\1""", templates)}
    texts |= {text for words in WORDS.values() for text in (words.label, words.message, words.advice) if text}
    texts |= {text for report in REPORTS.values() for text in (report.title, report.description)}
    texts |= {text for state in State for text in (state.label, state.next_step) if text}
    texts.add(SELF_CANONICAL_ADVICE)
    for methods in web.visitor().get("/openapi.json").json()["paths"].values():
        texts |= {
            part["description"]
            for operation in methods.values()
            for part in (operation, *operation.get("parameters", ()))
        }
    assert texts - chinese().keys() == set(), "add these to engine/web/zh.toml"


def test_translations_keep_their_placeholders():
    for english, translation in chinese().items():
        assert set(re.findall(r"\{\w*\}", english)) == set(re.findall(r"\{\w*\}", translation)), english


def test_the_browser_chooses_the_language_until_the_searcher_does(web):
    visitor = web.visitor(headers={"accept-language": "fr, zh-TW;q=0.9, en;q=0.8"})
    assert visitor.texts("/?q=tea", ".tabs a") == ["全部", "图片", "文档"]
    switch = visitor.page("/?q=tea").css_first("footer [lang=en]").attrs["href"]
    assert visitor.texts(switch, "title") == ["tea – Orbweave"]
    assert visitor.texts("/signin", "h1") == ["Sign in"]
