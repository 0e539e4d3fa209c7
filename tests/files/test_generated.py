import re
from collections import Counter

from benchmarks.generated import GeneratedSite


def files(folder):
    return {f"/{file.relative_to(folder).as_posix()}": file.read_text() for file in folder.rglob("*.html")}


def test_the_seed_decides_the_site():
    assert GeneratedSite(50, seed=1).html(7) == GeneratedSite(50, seed=1).html(7) != GeneratedSite(50, seed=2).html(7)


def test_every_page_is_a_few_links_away_and_some_are_popular(tmp_path):
    GeneratedSite(500).write(tmp_path)
    links = {path: re.findall('href="(.*?)"', html) for path, html in files(tmp_path).items()}
    links["/"] = links.pop("/index.html")
    reached = {"/"}
    for _ in range(3):
        reached |= {target for path in reached for target in links[path]}
    assert len(reached) == len(links) == 500
    assert 20 <= sum(map(len, links.values())) / 500 <= 30
    inlinks = sorted(Counter(target for targets in links.values() for target in targets[7:]).values())
    assert inlinks[-1] > 20 * inlinks[250]


def test_a_change_touches_only_the_pages_that_it_names(tmp_path):
    site = GeneratedSite(100)
    site.write(tmp_path)
    before = files(tmp_path)
    changed = site.change(tmp_path, 5)
    after = files(tmp_path)
    assert len(changed) == 5
    assert {path for path in after if after[path] != before[path]} == set(changed)
    assert {path for path in after if "revision1" in after[path]} == set(changed)
