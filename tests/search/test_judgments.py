import pytest

from engine.errors import BadInput
from engine.search.evaluation import Evaluation, judge
from engine.search.judgments import read_judgments

JUDGED = {"red, dry wine": ["a.html", "b.html"], "档案": ["c.html"]}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("red, dry wine\ta.html\tb.html\n档案\tc.html", "utf-8"),
        (
            "My queries\r\n\r\nQuery\tPath 1\tPath 2\r\nred, dry wine \t a.html\tb.html\r\n\t\t\r\n档案\tc.html\t\r\n",
            "utf-16",
        ),
        ('query,url\r"red, dry wine",a.html\r"red, dry wine",b.html\r档案,c.html\r,,\r', "utf-8-sig"),
        ("URL;Notes;Query\na.html;ok;red,\u00a0dry wine\nb.html;;red, dry wine\nc.html;;档案", "utf-8"),
        ("# A comment\nred, dry wine;a.html;b.html\n档案;c.html;\n", "utf-8"),
        ('"red, dry wine"\t"a.html"\t"b.html"\n"档案"\t"c.html"\n', "utf-8"),
    ],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "j").write_bytes(text.encode(encoding))
    assert read_judgments(tmp_path / "j") == JUDGED


@pytest.mark.parametrize("line", ['"red wine" dry\ta.html', '"""red wine"" dry"\ta.html'])
def test_a_phrase_keeps_its_quotes(tmp_path, line):
    (tmp_path / "j").write_text(line)
    assert list(read_judgments(tmp_path / "j")) == ['"red wine" dry']


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "no judgments"), (b"a\tb\nlonely\n", "line 2"), (b"query\tpath", "no judgments"), (b"\xb5\xb5\ta", "UTF-8")],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "j").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        read_judgments(tmp_path / "j")


def test_the_measures():
    a, b, c = (f"https://docs.test/{name}" for name in "abc")
    answers = [judge("best", [a], [a, b]), judge("half", [a, c], [b, a, a]), judge("none", [a], [])]
    assert [answer.ndcg_at_10 for answer in answers] == pytest.approx([1, 0.6309 / 1.6309, 0], abs=1e-4)
    assert Evaluation(answers).mrr == 0.5
    assert [answer.query for answer in Evaluation(answers).worst(5)] == ["none", "half"]
