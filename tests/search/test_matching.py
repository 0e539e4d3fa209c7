"""Which pages a query finds, on both backends."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.search.shelf import page


def test_every_field_finds_its_page(shelf):
    shelf.put(
        page("a", title="apple"),
        page("b", headings=["banana"]),
        page("c", emphasis=["cherry"]),
        page("d", anchors=["damson"]),
        page("e", description="elder"),
        page("f", keywords="fig"),
        page("green-grape.html"),
    )
    shelf.finds({"apple": "a", "banana": "b", "cherry": "c", "damson": "d", "elder": "e", "fig": "f"})
    shelf.finds({"grape": "green-grape.html", "html": ""})


def test_words_are_found_in_any_form_and_script(shelf):
    shelf.put(
        en="Running queries at the Café in ＡＢＣ Straße",
        zh="档案管理与PDF导出",
        tw="資料庫",
        ja="東京でデータベースを使う",
        ko="데이터베이스를 검색합니다",
        ru="Поисковая система",
        th="ระบบค้นหา",
        scattered="案件的存档",
    )
    shelf.finds({"run": "en", "query": "en", "CAFE": "en", "cafe\u0301": "en", "abc": "en", "strasse": "en"})
    shelf.finds({"檔案": "zh", "资料库": "tw", "档": "zh scattered", "pdf导出": "zh", "ｐｄｆ": "zh", "量子": ""})
    shelf.finds({"ﾃﾞｰﾀﾍﾞｰｽ": "ja", "東京": "ja", "검색": "ko", "СИСТЕМА": "ru", "ค้นหา": "th"})


def test_identifiers_are_found_whole_and_by_their_parts(shelf):
    shelf.put(
        c="Written in C for speed",
        cpp="Written in C++ for speed",
        sharp="Written in C# for speed",
        dotnet="Runs on .NET today",
        net="Runs on a net today",
        join="Call os.path.join(a) now",
        parts="Join the path of the os",
        size="Only the size",
        wal="Set max_wal_size",
    )
    best = {"C": "c", "C++": "cpp", "C#": "sharp", ".NET": "dotnet", "net": "net", "os.path.join": "join"}
    assert {query: shelf.names(query)[0] for query in best} == best
    shelf.finds(
        {"path.join": "join parts", "wal": "wal", "max_wal_size": "wal", '"C++"': "cpp", "speed -C++": "c sharp"}
    )


def test_a_page_about_c_does_not_win_a_search_for_c_plus_plus_by_its_title(shelf):
    shelf.put(page("c", "C is small", title="C", anchors=["C"]), page("cpp", "We also use C++ here"), rust="Rust")
    assert shelf.names("C++") == ["cpp", "c"]
    assert shelf.names("C++ OR rust")[-1] == "c"
    assert shelf.names("C") == ["c", "cpp"]
    if shelf.store.settings.elasticsearch_url:
        assert [shelf.template(q=query) for query in ("C++", "C")] == [["cpp", "c"], ["c", "cpp"]]


def test_a_name_with_a_number_is_found_without_it_on_the_page_that_it_heads(shelf):
    shelf.put(page("case", title="iPhone15手机壳"), plain="An iPhone")
    shelf.finds({"iphone": "case plain", "iphone15": "case"})


def test_a_name_in_camel_case_is_found_by_its_parts_on_the_page_that_defines_it(shelf):
    shelf.put(
        page("titled", title="EventCircuitBreaker"),
        page("headed", headings=["parseXMLFile(path)"]),
        page("defined", emphasis=["getAllFields"]),
        mentioned="Call getAllFields first",
    )
    shelf.finds({"circuit breakers": "titled", "xml": "headed", "all fields": "defined"})
    shelf.finds({"getAllFields": "defined mentioned", "GETALLFIELDS": "defined mentioned"})


def test_a_minus_before_one_letter_is_an_option_and_refuses_nothing(shelf):
    shelf.put(options="With -v, grep selects the other lines", intro="grep selects lines")
    assert shelf.names("grep -v") == ["options", "intro"]
    shelf.finds({"-v": "options", 'grep -"v"': "intro", "grep NOT v": "intro"})


def test_stop_words_find_a_page_only_when_they_are_the_whole_query(shelf):
    shelf.put(band="The Who played", question="Who saw the play", other="The end", hamlet="To be or not to be")
    assert shelf.names("the who") == ["band", "question"]
    shelf.finds({"to be": "hamlet", "the": "band question other"})


def test_phrases_exclusions_and_alternatives(shelf):
    shelf.put(
        page("title", "white grapes", title="Red wine"),
        page("split", headings=["Red", "Wine"]),
        phrase="dry red wine",
        apart="wine that is red",
        beer="brown beer",
        zh="数据透视表",
    )
    shelf.finds(
        {
            '"red wine"': "title phrase",
            "“red wine”": "title phrase",
            'wine -"red wine"': "split apart",
            "wine -dry -grapes": "split apart",
            "-wine": "beer zh",
            "dry OR beer": "phrase beer",
            '"dry red" OR "brown beer"': "phrase beer",
            "wine AND dry": "phrase",
            "wine +dry": "phrase",
            "wine NOT dry NOT grapes": "split apart",
            'wine AND NOT "red wine"': "split apart",
            "NOT dry": "phrase",
            "beer NOT DRY": "beer phrase",
            "intitle:wine": "title",
            'intitle:"wine red"': "",
            "wine -intitle:red": "split phrase apart",
            '"透视表"': "zh",
            '"数据表"': "",
            '"red wine': "title split phrase apart",
        }
    )


def test_filters(shelf):
    shelf.put(
        page("a", "x", language="en", modified=1_600_000_000, category="Help"),
        page("b", "x", language="zh-Hans", filetype="pdf", kind="document", modified=1_704_067_200),
        page("c", "x", language="zh-Hant", site="My Blog", url="http://www.blog.test:8080/posts/c"),
        page("logo", "x", filetype="jpg", kind="image", embedded=True),
    )
    shelf.finds({"x site:docs": "a b", 'site:"my blog"': "c", "site:blog.test": "c", "-site:docs.test": "c"})
    shelf.finds(
        {"site:http://www.blog.test:8080/posts/": "c", "site:docs site:blog.test": "a b c", "site:log.test": ""}
    )
    shelf.finds({"lang:zh": "b c", "LANG:zh-CN": "b", "lang:en-GB": "a", "lang:en OR filetype:pdf": "a b"})
    shelf.finds({"x": "a b c", "filetype:PDF": "b", "filetype:image": "logo", "filetype:jpeg": "logo"})
    shelf.finds({"before:2024": "a", "after:2024-01-01": "b", "after:2020/09 before:2020/10": "a", "after:2025": ""})
    asked = [{"site": "My Blog"}, {"category": "Help"}, {"language": "zh-Hans"}, {"filetype": "image"}]
    assert [shelf.names("x", **request) for request in asked] == [["c"], ["a"], ["b"], ["logo"]]


def test_embedded_media_are_found_when_nothing_else_is(shelf):
    image = {"kind": "image", "filetype": "png", "embedded": True}
    secret = page("plan.png", anchors=["lighthouse"], groups=("staff",), **image)
    shelf.put(page("coast.png", anchors=["lighthouse at dusk"], **image), secret, walk="A walk at dusk")
    expected = {"lighthouse": "coast.png", "dusk": "walk", "lighthouse -filetype:image": "", "-walk": ""}
    shelf.finds(expected, groups=("public",))


def test_a_page_is_found_by_its_url_or_file_name(shelf):
    secret = page("d3.html", groups=("staff",))
    shelf.put(page("d1.html"), page("d2.html", "See https://docs.test/d1.html"), secret, other="d1 and d3")
    assert shelf.names(" http://DOCS.test/d1.html#top")[0] == "d1.html"
    hits = shelf.search("https://docs.test/d1.html").hits
    assert [(hit.url[-7:], hit.pinned) for hit in hits] == [("d1.html", False), ("d2.html", False)]
    shelf.finds({"d1.html": "d1.html d2.html", "d2.html": "d2.html", ".html": "d2.html"})
    shelf.finds({"https://docs.test/d3.html": "d2.html", "d3.html": "", "http://[": ""}, groups=("public",))


def test_no_query_is_an_error(shelf):
    shelf.put(a="a:b AND open (things)", zh="档案")
    shelf.finds({"a:b": "a", "AND": "a", '"open': "a", "(": "", "site:": "", "before:open": "a", "open OR": "a"})
    long = [" ".join(f"w{n}" for n in range(120)), "档案管理系统" * 80, " OR ".join(f"w{n}" for n in range(60))]
    long += ["".join(map(chr, range(0x4E00, 0x4F00))), "w1 OR w2 w3 OR w4 w5 OR w6 " + long[0][:200]]
    assert [shelf.search(query, facets=True, sort="date").total for query in long] == [0, 1, 0, 0, 0]
    assert shelf.searcher.complete("я" * 500, None) == []
    pieces = st.sampled_from([*' "-+:()*\\.#_档', " OR ", " AND ", "site:", "after:", "intitle:", "open", "a"])

    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    @given(st.lists(pieces | st.characters(), max_size=8).map("".join))
    def check(query):
        results = shelf.search(query, facets=True)
        assert results.total == len(results.hits)
        assert len(shelf.searcher.complete(query, None)) <= 8

    check()
