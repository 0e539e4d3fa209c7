"""Every language finds its own words, on both backends."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from engine.store.database import STORE_FILE
from engine.store.users import pins
from engine.text.languages import LANGUAGES
from tests.search.shelf import page

# The page's language and text, and the queries that find that page and no other.
FORMS = [
    ("de", "Die alten Häuser", ["Haus", "Häusern", "Haeuser"]),
    ("de", "Mit den Paketen", ["Paket", "die Pakete des Jahres"]),
    ("de", "Ein Hochspannungsnetzgerät von Schlüter", ["Netzgerät", "Netzgeräte", "Spannung", "Schlueter"]),
    ("de", "Abfragen einer Datenbank", ["Datenbankabfrage"]),
    ("fr", "Les réseaux de l'école", ["réseau", "reseau", "ecole"]),
    ("fr", "Une imprimante", ["l'imprimante", "L’imprimante", "imprimantes"]),
    ("ru", "Полка с книгами и список файлов", ["книга", "списки", "файл"]),
    ("ar", "ذهب أحمد إلى المستشفى", ["مستشفى", "بالمستشفى", "احمد"]),
    ("ar", "كتابي", ["کتابی"]),
    ("he", "והמחשב", ["מחשב"]),
    ("es", "Las canciones", ["canción", "cancion"]),
    ("es", "Las luces", ["luz"]),
    ("pt", "As configurações", ["configuração"]),
    ("pt", "Botões, manuais, papéis e imagens", ["botão", "botao", "manual", "papel", "imagem"]),
    ("it", "Gli alberi", ["dell'albero"]),
    ("nl", "De boeken in het ziekenhuis", ["boek", "huis"]),
    ("sv", "Bilarna", ["bil"]),
    ("tr", "Kitapları", ["kitap"]),
    ("pl", "Z komputerami", ["komputer"]),
    ("cs", "Na hradech", ["hrad"]),
    ("el", "Των ανθρώπων", ["άνθρωπος"]),
    ("hi", "लड़कियों", ["लड़की"]),
    ("en", "By Jürgen Möller and Anna Koehler", ["Moeller", "Moller", "Köhler"]),
    ("zh-Hans", "用户⼿册", ["手册"]),
    ("zh-Hans", "⻓城", ["长城"]),
    ("ja", "リンゴ", ["りんご", "ﾘﾝｺﾞ"]),
    ("ko", "검색합니다", ["\u1100\u1165\u11b7\u1109\u1162\u11a8"]),
    ("km", "ខ្ញុំស្រឡាញ់ភាសាខ្មែរ", ["ភាសា"]),
    ("en", "Ask Wolfeschlegel", ["Wolfe\u200bschlegel"]),
    ("fa", "سال ۱۴۰۳", ["1403", "١٤٠٣"]),
    ("en", "Use data->>'name' here", ["->>", '"->>"']),
    ("en", "Then write x ??= y.", ["??=", '"??="']),
    ("en", "Eruption🌋", ["🌋", '"🌋"']),
    ("en", "Released v6.2.8", ["6.2.8"]),
    ("en", "Since 7.31.4", ["v7.31.4"]),
    ("en", "ISBN 9781119876540", ["978-1-11-987654-0"]),
    ("en", "Call 555-867-5309", ["5558675309", "55-58675-309"]),
]


def test_a_word_finds_its_other_forms_and_spellings(shelf):
    shelf.put(*(page(f"p{n}x", text, language=language) for n, (language, text, _) in enumerate(FORMS)))
    expected = {query: f"p{n}x" for n, (_, _, queries) in enumerate(FORMS) for query in queries}
    results = {query: shelf.search(query) for query in expected}
    found = {query: " ".join(hit.url.rpartition("/")[2] for hit in one.hits) for query, one in results.items()}
    assert found == expected
    assert [query for query, one in results.items() if one.suggestion] == []


def test_a_long_query_fits_a_cluster_that_has_every_language(clustered):
    clustered.put(*(page(code, "Spannung am Hochspannungsnetzgerät", language=code) for code in LANGUAGES))
    words = ["Spannung", *(f"häuser{letter}ungen" for letter in "abcdefghijklmnopqrstuvw")]
    for query in (" ".join(words[:5]), " ".join(words), " OR ".join(words[:8])):
        assert clustered.search(query, sort="date").total
    assert clustered.template(q=" ".join(["Hochspannungsnetzgerät", "os.path", *words]))


def test_a_crawl_finds_the_language_of_each_page_and_of_a_half_translated_one(website, orbweave):
    english = "<p>This is the part of the page that has not been translated, and it is the longer one by far.</p>"
    german = "<p>Häuser sind hier nicht sehr groß, und sie sind von den meisten auch nicht mehr zu bezahlen.</p>"
    pages = {"/de": german, "/half": english * 3 + german.replace("Häuser", "Gärten"), "/en": english}
    orbweave.crawl(website({"/": "".join(f'<a href="{path}">x</a>' for path in pages), **pages}))
    assert [orbweave.paths(query) for query in ("Haus", "Garten lang:en", "Gartens")] == [["/de"], ["/half"], ["/half"]]


def test_one_language_does_not_change_what_words_mean_in_another(shelf):
    shelf.put(
        page("corn", "A field of corn", language="en"),
        page("car", "A car", language="en"),
        page("cover", "Cheap insurance", language="en"),
        page("school", "The university", language="en"),
        page("space", "The universe", language="en"),
        page("haus", "Das Haus an der Ecke", language="de"),
        page("klinik", "Das Krankenhaus", language="de"),
        page("voiture", "Une voiture, car il pleut", language="fr"),
    )
    shelf.finds({"corner": "", "car insurance": "car cover voiture", "university": "school space"})
    assert shelf.names("Haus") == ["haus", "klinik"]


def test_a_word_that_all_languages_share_does_not_favour_the_rarest(shelf):
    english = [page(f"p{n}", "Apache Apache", language="en") for n in range(20)]
    shelf.put(*english, page("turkish", "Apache sunucusu", language="tr"), page("none", "Nothing", language="en"))
    assert shelf.names("apache")[-1] == "turkish"


def test_an_option_is_found_where_pages_write_it_and_is_an_exclusion_elsewhere(shelf):
    shelf.put(
        page("secret", "gcc -Wextra", groups=("staff",)),
        page("kabel", "Netzwerkkarten und -kabel", language="de"),
        flags="Run gcc with -Wall and -std=c99",
        larry="Larry Wall never wrote gcc",
        extra="gcc and the Wextra",
    )
    expected = {
        "gcc -Wall": "flags",
        "-Wall": "flags",
        "gcc -std=c99": "flags",
        "gcc -Larry": "flags extra",
        "gcc -Wextra": "flags larry",
        'gcc -"Wall"': "extra",
        "gcc NOT Wall": "extra",
        "Netzwerkkarten -kabel": "",
    }
    shelf.finds(expected, groups=("public",))


def test_the_regions_of_chinese_find_each_other(shelf):
    mainland = {"print": "打印文档", "macro": "录制宏", "sheet": "电子表格", "noise": "此列也是数据集"}
    shelf.put(
        *(page(name, text, language="zh-Hans") for name, text in mainland.items()),
        page("mouse", "滑鼠與軟體", language="zh-Hant"),
    )
    expected = {"列印": "print", "巨集": "macro", "試算表": "sheet", "鼠标": "mouse", "软件": "mouse"}
    shelf.finds(expected)
    assert {shelf.search(query).suggestion for query in expected} == {None}


def test_pinyin_wins_over_an_english_respelling_and_completes(shelf):
    shelf.put(
        page("zh", "插入目录，密码和字体。数据库那么大", language="zh-Hans"),
        page("tw", "伺服器", language="zh-Hant"),
        page("en", "A chart by mina: mul, zi and then ti, and its name", language="en"),
    )
    expected = {"charu": "插入", "mulu": "目录", "mima": "密码", "zi ti": "字体", "zìtǐ": "字体", "sifuqi": "伺服器"}
    results = {query: shelf.search(query) for query in expected}
    assert {query: one.corrected and one.suggestion for query, one in results.items()} == expected
    assert [shelf.search(query).suggestion for query in ("name", "mina charu")] == [None, "mina chart"]
    assert [shelf.searcher.complete(typed, None)[0] for typed in ("charu", "zi ti", "shujuk", "name")] == [
        "插入",
        "字体",
        "数据库",
        "name",
    ]


def test_suggestions_are_written_as_a_visible_page_writes_them(shelf):
    shelf.put(
        page("de", "Mit dem Drucker drucken, in voller Größe", language="de"),
        page("ru", "Новый дизайнер", language="ru"),
        page("ja", "データベースを使う", language="ja"),
        page("public", "One cable", language="en"),
        page("private", "Many cabled", language="en", groups=("staff",)),
    )
    expected = {"Druckern": None, "Gröpße": "größe", "дизайнкр": "дизайнер", "cabledd": None}
    assert {query: shelf.search(query, groups=("public",)).suggestion for query in expected} == expected
    assert shelf.searcher.complete("でー", None) == ["データベース"]


@pytest.mark.parametrize(
    ("language", "text", "query", "marked"),
    [
        ("de", "Die Häuser und das Hochspannungsnetzgerät", "Haus Netzgerät", ["Häuser", "Hochspannungsnetzgerät"]),
        ("fr", "Le réseau et l'imprimante", "les réseaux de l'imprimante", ["réseau", "imprimante"]),
        ("ru", "Список с книгами", "книга списки", ["Список", "книгами"]),
        ("ar", "إلى المستشفى", "مستشفى", ["المستشفى"]),
        ("hi", "सब लड़कियों", "लड़की", ["लड़कियों"]),
        ("en", "data->>'name' 🌋 in v6.2.8", "->> 🌋 6.2.8", ["->>", "🌋", "6.2.8"]),
    ],
)
def test_a_snippet_shows_and_marks_the_form_that_the_page_has(embedded, language, text, query, marked):
    embedded.put(page("long", "xxxx yyyy.\n" * 3000 + text, language=language))
    [hit] = embedded.search(query).hits
    assert [hit.snippet[start:end] for start, end in hit.highlights] == marked


def test_plain_requests_and_the_template_know_the_languages(clustered):
    clustered.put(
        page("pot", "四川火锅很辣", language="zh-Hans"),
        page("wall", "防火墙和锅炉", language="zh-Hans"),
        page("haus", "Die alten Häuser", language="de"),
        page("livre", "Les livres de l'école", language="fr"),
        page("print", "Une imprimante", language="fr"),
        page("run", "Running red wines", language="en"),
    )

    def found(kind, field, text):
        answer = clustered.post("_search", {"query": {kind: {field: text}}}).raise_for_status().json()
        return [hit["_source"]["url"].rpartition("/")[2] for hit in answer["hits"]["hits"]]

    for query, name in {"火锅": "pot", "Haus": "haus", "l'imprimante": "print", "runs": "run"}.items():
        assert found("match", "body", query) == clustered.template(q=query) == [name], query
    for field in ("body", "body.exact"):
        assert found("match_phrase", field, "四川火锅") == ["pot"]
        assert found("match_phrase", field, "red wines") == ["run"]
    assert found("match", "body.exact", "wine") == []


def test_a_pin_of_the_last_release_still_applies_to_its_query(orbweave):
    orbweave.home.mkdir()
    with closing(sqlite3.connect(orbweave.home / STORE_FILE)) as db, db:
        db.executescript((Path(__file__).parents[1] / "store/formats/0001.sql").read_text())
        db.execute("UPDATE pins SET query = 'リンゴ'")
    with orbweave.store() as store, store.read() as db:
        assert len(pins.active(db, "リンゴ", now=0)) == 1
