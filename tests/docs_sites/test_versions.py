"""A manual in three versions and two languages, as its readers search it."""

from tests.support.website import links
from tests.web.serving import application

ENGLISH = "Run the walrus installer and then open the folder that it has made for all of your files."
GERMAN = "Starten Sie das Programm walrus und öffnen Sie dann den Ordner, den es für Ihre Dateien angelegt hat."


def html(title, text, language="en", head=""):
    return f'<html lang="{language}"><title>{title} | Acme Docs</title>{head}<h1>{title}</h1><p>{text}</p>'


def manual():
    pages = {}
    for version in ("v1", "v2", "latest"):
        pages[f"/{version}/install"] = html("Install", ENGLISH)
        pages[f"/{version}/de/install"] = html("Installieren", GERMAN, "de")
    tags = '<link rel="canonical" href="/latest/options"><meta name="docsearch:version" content="1.4">'
    pages["/v1/settings"] = html("Settings", "The narwhal switch is beside the dugong switch.", head=tags)
    pages["/latest/options"] = html("Options", "The narwhal switch is the only one.")
    pages["/v1/plugins"] = html("Plugins", "Beluga plugins extend it.")
    pages["/legal"] = pages["/print/legal"] = html("Legal", "The orca licence applies.")
    return {"/": links(*pages), **pages}


def test_the_current_version_shows_in_the_searchers_language(website, either_backend):
    site, orbweave = website(manual()), either_backend
    orbweave.crawl(site)
    host = site.url.split("/")[2]
    expected = {
        "walrus": ["/latest/install"],
        "walrus Ordner": ["/latest/de/install"],
        "walrus version:v1": ["/v1/install"],
        "walrus version:2": ["/v2/install"],
        "walrus -version:latest": ["/v2/install"],
        "walrus version:v1 lang:de": ["/v1/de/install"],
        f"walrus site:{host}/v1": ["/v1/install"],
        "narwhal": ["/latest/options"],
        "narwhal version:1.4": ["/v1/settings"],
        "narwhal version:v1": ["/v1/settings"],
        "narwhal dugong": ["/v1/settings"],
        "beluga": ["/v1/plugins"],
        "orca": ["/legal"],
        f"orca site:{host}/print": ["/print/legal"],
        f"orca -site:{host}/print": ["/legal"],
    }
    with orbweave.searching():
        assert {query: orbweave.paths(query) for query in expected} == expected
        assert orbweave.paths("walrus", languages=("fr", "de-at", "en")) == ["/latest/de/install"]
        assert orbweave.paths("orca", filters=(f"folder:{site.at('/print/')}",)) == ["/print/legal"]
        assert orbweave.paths("walrus", sort="date") == ["/latest/install"]
        assert orbweave.search("beluga", explain=True).hits[0].explanation["factors"]["old_version"] == 0.6
        assert orbweave.paths('intitle:"Install Acme Docs"') == ["/latest/install"]
        results = orbweave.search("walrus", facets=True)
    [hit] = results.hits
    assert (hit.title, hit.fields["version"], hit.similar) == ("Install", "latest", 0)
    assert [(one.version, one.url) for one in hit.versions] == [(v, site.at(f"/{v}/install")) for v in ("v2", "v1")]
    assert {value.value: value.count for value in results.facets["version"]} == {"latest": 1, "v1": 1, "v2": 1}

    with application(orbweave.store()) as web:
        german = web.visitor(headers={"Accept-Language": "de-DE,de;q=0.9,en;q=0.8"})
        shown = [link.attrs["href"] for link in german.page("/", q="walrus").css(".hit h2 a, .editions a")]
        assert shown == list(
            map(site.at, ["/latest/de/install", "/v2/de/install", "/v1/de/install", "/latest/install"])
        )
        assert german.hits("walrus", hl="en")[0]["translations"] == [
            {"url": site.at("/latest/de/install"), "version": "latest", "language": "de"}
        ]

    site.pages |= {"/latest/install": None, "/latest/de/install": None}
    orbweave.run("refresh", site.at("/latest/install"), site.at("/latest/de/install"))
    [hit] = orbweave.search("walrus").hits
    assert (hit.url, [one.version for one in hit.versions]) == (site.at("/v2/install"), ["v1"])
