"""Did you mean, synonyms, completion and related words, on both backends."""

from tests.search.shelf import page


def test_typos_are_mended_from_the_words_of_the_index(shelf):
    shelf.put(
        vacuum="Vacuum the table, and set max_wal_size or configparser to read",
        cable="A cable for the modem, part 1234 or model7",
        cables="Another cable",
    )
    expected = {
        "vacum": "vacuum",
        "acuum": "vacuum",
        "avcuum": "vacuum",
        "VACUMM site:docs": "VACUUM site:docs",
        "xable": "cable",
        "Vacuum xable": "Vacuum table",
        '"the tabel"': '"the table"',
        "max_wal_szie": "max_wal_size",
        "read.configparsre": "read.configparser",
        "vac*": "vacuum",
        "mod* cable": "modem cable",
        "anothercable": "another cable",
        **dict.fromkeys(["vacuum", "tables", "1235", "model8", "zzzzzz", "modem site:blog"]),
    }
    assert {query: shelf.search(query).suggestion for query in expected} == expected


def test_words_of_each_length_are_suggested_from_titles_and_from_text(shelf):
    shelf.put(page("titled", "Some words", title="Marmot Wolverine Hippopotamus"), plain="Badger, pelican, salamander")
    slips = {"marmott": "marmot", "wolverne": "wolverine", "hipopotamos": "hippopotamus"}
    slips |= {
        "baddger": "badger",
        "pelicann": "pelican",
        "pellicann": "pelican",
        "salamndr": None,
        "sallamandr": "salamander",
    }
    assert {slip: shelf.search(slip).suggestion for slip in slips} == slips


def test_a_word_is_suggested_as_the_pages_join_or_part_it(shelf):
    shelf.put(
        page("hidden", "The top-secret Falcon9", groups=("staff",)),
        linked="Send e-mail or mail over Wi-Fi, and don't wait",
        joined="A phone, an iPhone15, a Pixel 8, an ebook and part 1234",
    )
    expected = {
        "email": "e-mail",
        "wifi": "wi-fi",
        "dont wait": "don't wait",
        "iphone": "iphone15",
        "iPhone 15": "iPhone15",
        "pixel8": "pixel 8",
        "e-book": "ebook",
        **dict.fromkeys(["12 34", "topsecret", "falcon", "falcon 9"]),
    }
    assert {query: shelf.search(query, groups=("public",)).suggestion for query in expected} == expected


def test_completion_offers_no_spam_and_no_word_for_a_filter(shelf):
    shelf.put(page("spam", title="Cheap cheap pills", factors={"stuffing": 0.1}), page("honest", title="Cheese"))
    assert shelf.searcher.complete("che", None) == ["Cheese"]
    assert shelf.searcher.complete("site:che", None) == []


def test_a_suggestion_is_searched_for_when_no_page_holds_the_words_as_typed(shelf):
    shelf.put(both="vacuum the table", one="table table", other="modem")

    def outcome(query, **request):
        results = shelf.search(query, **request)
        return results.query, results.corrected, results.total

    assert outcome("vacum") == ("vacum", True, 1)
    assert outcome("vacum", autocorrect=False) == ("vacum", False, 0)
    assert shelf.names("vacum table", autocorrect=True) == ["both", "one"]
    assert outcome("vacum modem") == ("vacum modem", False, 1)


def test_pinyin_and_a_wrong_homophone_suggest_the_chinese_word(shelf):
    shelf.put(page("db", "连接数据库。书局在西安。绿色", language="zh-Hans"))
    expected = {
        "shujuku": "数据库",
        "xi'an": "西安",
        "lian jie": "连接",
        "lvse": "绿色",
        "数据苦": "数据库",
        "数据库": None,
        "nihao": None,
    }
    assert {query: shelf.search(query).suggestion for query in expected} == expected
    assert shelf.names("shujuku", autocorrect=True) == ["db"]


def test_a_wrong_homophone_is_corrected_unless_the_query_is_two_words_of_the_index(shelf):
    shelf.put(page("a", "数据库的权利管理", language="zh-Hans"), b="权力")
    outcomes = [shelf.search(query) for query in ("数据苦", "权力管理")]
    assert [(one.suggestion, one.corrected) for one in outcomes] == [("数据库", True), ("权利管理", False)]


def test_the_words_file_gives_synonyms_and_words_at_once(shelf):
    shelf.put(pc="电脑维修", computer="计算机维修", short="pg", long="PostgreSQL", own="云雀笔记本", cpp="C++", c="C")
    shelf.finds({"pg": "short", "电脑": "pc"})
    lines = ["# Ours", "PostgreSQL, pg  # short", "", "电脑，计算机", "云雀笔记", "C++, cxx"]
    (shelf.store.settings.home / "words.txt").write_text("\r\n".join(lines), encoding="utf-16")
    assert shelf.names("pg") == ["short", "long"]
    shelf.finds({"电脑": "pc computer", "c": "c cpp"})
    assert shelf.names("cxx")[0] == "cpp"
    assert shelf.search("电脑", facets=True).related[0] == "计算机"
    assert shelf.searcher.complete("云", None)[0] == "云雀笔记"


def test_an_unreadable_words_file_is_reported_and_searching_goes_on(embedded, caplog):
    embedded.put(pc="电脑")
    (embedded.store.settings.home / "words.txt").write_text("电脑，计算机", encoding="gbk")
    assert embedded.names("电脑") == ["pc"]
    assert "save it as UTF-8" in caplog.text


def test_completion_offers_titles_and_words(shelf):
    shelf.put(
        page("a", "Set vacuum_cost_limit for a full vacuum", title="VACUUM FULL — The Manual"),
        page("b", "A vacant chair and a fuse", title="Rooms"),
        page("c", "創建資料庫的方法", title="Chinese"),
        page("d", "vaccine", embedded=True),
    )
    offers = shelf.searcher.complete("Vac", ("public",))
    assert offers[0] == "VACUUM FULL"
    assert sorted(offers[1:]) == ["vacant", "vacuum", "vacuum_cost_limit"]
    assert shelf.searcher.complete("vacant ch", None) == ["vacant chair"]
    assert shelf.searcher.complete("资料", None) == ["資料庫"]
    assert len(shelf.searcher.complete("vac", None, limit=2)) == 2


def test_related_words_are_those_that_the_hits_share_and_other_pages_lack(shelf):
    others = [page(f"p{n}", "common words") for n in range(9)]
    shelf.put(*others, a="common wine from Bordeaux 葡萄酒", b="common wines of Bordeaux 葡萄酒", c="wine barrel")
    assert sorted(shelf.search("wine", facets=True).related) == ["bordeaux", "葡萄酒"]
