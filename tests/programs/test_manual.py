"""The examples in the pages for programmers run, and the library does what they say."""

import asyncio
import re
import shlex

import pytest

from orbweave import BadInput, CrawlFailed, NotFound, Orbweave
from tests.support.installation import PROJECT
from tests.support.website import Reply


def examples(page, language, site):
    text = (PROJECT / f"docs/{page}.md").read_text().replace("https://docs.example.org/", site.url)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def as_curl_would(client, arguments):
    *options, url = arguments
    given = dict(zip(options[::2], options[1::2], strict=True))
    headers = dict([given["-H"].replace("$TOKEN", "ada").split(": ")]) if "-H" in given else {}
    method = given.get("-X", "POST" if "--json" in given else "GET")
    return client.request(
        method, url, content=given.get("--json"), headers=headers | {"content-type": "application/json"}
    )


@pytest.mark.parametrize("page", ["programs", "answers", "write-api"])
def test_the_commands(home, caller, tmp_path, page):
    lines = "".join(examples(page, "sh", home.docs)).replace("my-pages", str(tmp_path / "my-pages")).splitlines()
    assert lines
    for program, *arguments in map(shlex.split, lines):
        if program == "curl":
            as_curl_would(caller(), arguments).raise_for_status()
        else:
            home.run(*arguments)


def test_the_python(documented, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ORBWEAVE_HOME", str(tmp_path))
    script, in_a_loop = examples("programs", "python", documented.docs)
    exec(script, {})
    printed = capsys.readouterr().out
    assert printed.startswith("7 pages\n# Keys\n")
    assert f"['{documented.docs.at('/keys#rotating')}'" in printed
    exec(in_a_loop, {})
    assert capsys.readouterr().out == "1\n"


def test_the_library_in_a_running_loop_raises_typed_errors(home, website):
    async def main():
        with Orbweave(home.home, groups=[]) as public:
            assert ([site.name for site in public.sites()], public.search("zanzibar").total) == (["docs"], 0)
            with pytest.raises(NotFound):
                public.read(home.vault.at("/plan"))
            with pytest.raises(BadInput, match="Did you mean 'depth'"):
                public.crawl("docs", dept=1)
            with pytest.raises(CrawlFailed, match="404"):
                public.crawl(website({"/": Reply("", 404)}).url)

    asyncio.run(main())
    with Orbweave(home.home, groups=["Board"]) as member:
        assert "Zanzibar" in member.ask("Who is the merger partner?").answer
