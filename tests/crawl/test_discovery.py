"""How pages are found: start URLs, sitemaps, feeds, redirects and other hosts."""

import gzip

from engine.web.picture_download import download
from tests.support.certificates import private_ca
from tests.support.website import Reply, links, many_pages, redirect, urlset


def test_sitemaps_and_feeds_in_every_dress(website, orbweave):
    site = website({"/": '<link rel="alternate" type="application/atom+xml" href="/feed">Home'})
    image = f'<url><loc>{site.at("/c")}</loc><i:image xmlns:i="http://www.google.com/schemas/sitemap-image/1.1">'
    image += f"<i:loc>{site.at('/picture')}</i:loc></i:image></url>"
    site.pages |= {
        "/robots.txt": f"Sitemap: {site.at('/index?part=all')}\nsitemap: /list.txt",
        "/index?part=all": f"<sitemapindex><sitemap><loc>{site.at('/a.xml.gz')}</loc></sitemap></sitemapindex>",
        "/a.xml.gz": Reply(gzip.compress(urlset(site.at("/a")).encode()), headers={"Content-Type": "application/gzip"}),
        "/list.txt": f"{site.at('/b')}\r\n",
        "/sitemap.xml": Reply(
            urlset().replace("</urlset>", f"{image}</urlset>"), headers={"Content-Type": "text/html"}
        ),
        "/feed": Reply(
            '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/d"/></entry></feed>',
            headers={"Content-Type": "application/atom+xml"},
        ),
        **{f"/{name}": f"page {name}" for name in "abcd"},
    }
    orbweave.crawl(site, depth=2)
    assert sorted(orbweave.paths()) == ["/", "/a", "/b", "/c", "/d"]
    assert "/picture" not in site.fetched()
    answer = orbweave.why(site.at("/a"))
    assert (answer.depth, answer.route) == (1, [site.at(path) for path in ("/index?part=all", "/a.xml.gz", "/a")])


def test_a_sitemap_url_that_redirects_to_a_page_does_not_swallow_it(website, orbweave):
    site = website({"/": Reply(links("/map"), delay=0.5), "/sitemap.xml": redirect("/map"), "/map": "all our pages"})
    orbweave.crawl(site)
    assert orbweave.paths("pages") == ["/map"]


def test_pages_that_set_a_cookie_and_redirect_back_are_indexed(website, orbweave):
    def guarded(cookie, detour):
        return lambda seen: f"sweet {cookie}" if cookie in seen.headers.get("Cookie", "") else detour

    site = website(
        {
            "/": links("/self", "/round", "/loop", "/ping"),
            "/self": guarded("ginger", redirect("/self", 302, **{"Set-Cookie": "ginger=1"})),
            "/round": guarded("almond", redirect("/consent?next=/round", 302)),
            "/consent?next=/round": redirect("/round", 302, **{"Set-Cookie": "almond=1"}),
            "/loop": redirect("/loop"),
            "/ping": redirect("/pong"),
            "/pong": redirect("/ping"),
        }
    )
    orbweave.crawl(site)
    assert sorted(orbweave.paths("sweet")) == ["/round", "/self"]
    assert orbweave.why(site.at("/loop")).reason == "bad_redirect"
    assert "loop" in orbweave.why(site.at("/ping")).message


def test_a_start_url_with_no_scheme_that_redirects_to_www_and_into_a_folder(website, orbweave):
    def start(seen):
        return redirect(
            "/docs/" if seen.headers["Host"].startswith("www.") else f"http://www.site.test:{site.port}/docs"
        )

    def robots(seen):
        return (
            "" if seen.headers["Host"].startswith("www.") else redirect(f"http://www.site.test:{site.port}/robots.txt")
        )

    site = website(
        {"/robots.txt": robots, "/docs": start, "/docs/": links("a", "/blog"), "/docs/a": "apple", "/blog": "outside"}
    )
    orbweave.resolve({"site.test": "127.0.0.1", "www.site.test": "127.0.0.1"})
    for _ in range(2):
        orbweave.crawl(f"site.test:{site.port}/docs", delay=0)
        assert sorted(orbweave.paths()) == ["/docs/", "/docs/a"]


def test_a_bare_host_name_falls_back_to_http_unless_https_or_credentials_were_asked_for(website, orbweave):
    site = website(many_pages(1))
    orbweave.resolve({"wiki.test:443": site.port, "wiki.test:80": site.port})  # which speaks no TLS
    orbweave.variables["TOKEN"] = "secret"
    orbweave.crawl("https://wiki.test/a/", ok=False, delay=0)
    orbweave.crawl("wiki.test/b/", ok=False, delay=0, auth="bearer", auth_secret_env="TOKEN")
    assert site.requests == []
    assert "so it is crawled at http://wiki.test/." in orbweave.run("crawl", "wiki.test", "--delay", 0).stdout
    assert sorted(hit.url for hit in orbweave.search().hits) == ["http://wiki.test/", "http://wiki.test/p0"]
    orbweave.run("site", "set", "wiki.test", "--url", "wiki.test")
    assert orbweave.json("site", "list")[0]["url"] == "http://wiki.test/"


def test_a_bare_host_name_stays_on_https_where_that_answers(website, orbweave, tmp_path):
    ca_file, tls = private_ca(tmp_path, "wiki.test")
    secure, plain = website(many_pages(1), tls=tls), website(many_pages(1))
    orbweave.resolve({"wiki.test:443": secure.port, "wiki.test:80": plain.port})
    orbweave.variables["ORBWEAVE_CA_FILE"] = str(ca_file)
    orbweave.crawl("wiki.test", delay=0)
    assert sorted(hit.url for hit in orbweave.search().hits) == ["https://wiki.test/", "https://wiki.test/p0"]
    assert plain.requests == []


def test_a_start_url_that_redirects_to_https_with_a_private_ca(website, orbweave, tmp_path):
    ca_file, tls = private_ca(tmp_path)
    secure = website(many_pages(2), tls=tls)
    plain = website({"/": redirect(secure.url)})
    assert "certificate is not trusted" in orbweave.crawl(plain, ok=False).stderr
    assert secure.requests == []
    orbweave.variables["ORBWEAVE_CA_FILE"] = str(ca_file)
    orbweave.crawl(plain)
    assert sorted(hit.url for hit in orbweave.search().hits) == [secure.url, secure.at("p0"), secure.at("p1")]


def test_the_server_fetches_pictures_with_the_crawlers_ca_and_contact(website, orbweave, tmp_path, monkeypatch):
    def picture(site):
        return download(orbweave.settings, site.at("/a.svg"), may_fetch=lambda _: True, is_named=lambda _: True)

    (tmp_path / "system").mkdir()
    (ca_file, tls), (system_ca, system_tls) = private_ca(tmp_path), private_ca(tmp_path / "system")
    monkeypatch.setenv("SSL_CERT_FILE", str(system_ca))
    pages = {"/a.svg": Reply("<svg/>", 200, {"Content-Type": "image/svg+xml"})}
    private, public = website(pages, tls=tls), website(pages, tls=system_tls)
    assert picture(private) is None
    orbweave.variables |= {"ORBWEAVE_CA_FILE": str(ca_file), "ORBWEAVE_CONTACT": "ops@site.test"}
    assert picture(private).body == picture(public).body == b"<svg/>"
    assert private.requests[-1].headers["User-Agent"].endswith(" (+ops@site.test)")


def test_a_new_site_that_asks_to_sign_in_says_so_and_indexes_no_form(website, orbweave):
    form = "<title>Sign in</title><form method=post><input name=user><input type=password name=password></form>"
    site = website({"/": redirect("/login?next=/", 302), "/login?next=/": form})
    assert "leads to a sign-in page" in orbweave.crawl(site, ok=False).stderr
    assert (orbweave.paths(), orbweave.reasons(site, "/")) == ([], ["login_failed"])
    site.pages["/"] = "<title>Wiki</title>Welcome"
    assert "held" not in orbweave.crawl(site).stderr
    assert orbweave.paths() == ["/"]


def test_a_site_that_was_first_tried_over_https_is_crawled_over_http(website, orbweave):
    site = website(many_pages(1))
    orbweave.crawl(site.url.replace("http:", "https:"), ok=False)
    orbweave.crawl(site)
    assert sorted(hit.url for hit in orbweave.search().hits) == [site.url, site.at("p0")]


def test_depth_is_the_shortest_route_even_when_that_is_the_slowest(website, orbweave):
    site = website(
        {
            "/": links("/slow", "/fast"),
            "/slow": Reply("slow" + links("/page"), delay=2),
            "/fast": "fast" + links("/faster"),
            "/faster": "faster" + links("/page"),
            "/page": "page" + links("/child"),
            "/child": "child" + links("/grandchild"),
        }
    )
    orbweave.crawl(site, depth=3)
    assert orbweave.why(site.at("/page")).depth == 2
    assert orbweave.reasons(site, "/child", "/grandchild") == ["indexed", "too_deep"]


def test_the_open_web_has_a_budget_per_host_and_dead_names_stop_nothing(website, orbweave):
    web = website({"http://far.test/": links(*range(10)), "*": lambda seen: f"far {seen.path}"})
    site = website({"/": links("http://dead.test/", "http://far.test/")})
    orbweave.resolve({})
    orbweave.variables |= {"http_proxy": web.url, "no_proxy": "127.0.0.1,dead.test"}
    orbweave.crawl(site, hosts="*", host_pages=4, delay=0)
    assert len(orbweave.paths("far")) == 4
    assert orbweave.why("http://far.test/9").reason == "host_budget"
    assert orbweave.why("http://dead.test/").reason == "dead_name"


def test_a_link_into_another_site_reaches_its_frontier_and_keeps_the_page_there(website, orbweave):
    library = website({"/": "<h1>Library</h1>" + links("/old"), "/old": "old", "/unlisted": "rare manuscript"})
    blog = website({"/": f'<a href="{library.at("/unlisted")}">treasure</a>'})
    orbweave.crawl(library, name="library")
    orbweave.crawl(blog)
    orbweave.crawl()
    assert "library" in [hit.site for hit in orbweave.search("treasure").hits]
    library.pages["/"] = "<h1>Library</h1>"
    orbweave.crawl(library)
    assert orbweave.reasons(library, "/old", "/unlisted") == ["orphaned", "indexed"]


def test_one_https_link_on_an_http_site_costs_nothing(website, orbweave):
    site = website(many_pages(3))
    site.pages["/"] = links(site.at("/p0").replace("http:", "https:"), "/secure") + site.pages["/"]
    site.pages["/secure"] = redirect(site.at("/elsewhere").replace("http:", "https:"))
    orbweave.crawl(site)
    assert len(orbweave.paths("common")) == 3
    assert orbweave.why(site.at("/elsewhere")).reason == "robots_unreachable"


def test_a_sitemap_that_a_page_links_to_is_still_a_sitemap(website, orbweave):
    site = website({"/docs/": links("/sitemap.xml"), "/docs/new": "newborn", "/sitemap.xml": urlset()})
    orbweave.crawl(site.at("/docs/"), depth=1)
    site.pages["/sitemap.xml"] = urlset(site.at("/docs/new"))
    orbweave.crawl(site.at("/docs/"))
    assert orbweave.paths("newborn") == ["/docs/new"]


def test_a_server_that_redirects_to_add_its_session_id(website, orbweave):
    site = website({"/": redirect("/?PHPSESSID=7", 302), "/?PHPSESSID=7": "welcome"})
    orbweave.crawl(site)
    assert orbweave.paths("welcome") == ["/"]


def test_a_cookie_may_be_set_on_a_detour_that_hides_the_way_back(website, orbweave):
    site = website(
        {
            "/": links("/guarded"),
            "/guarded": lambda seen: "apple" if seen.headers["Cookie"] else redirect("/check?back=L2d1YXJkZWQ", 302),
            "/check?back=L2d1YXJkZWQ": Reply("", 302, {"Location": "/guarded", "Set-Cookie": "seen=1; Path=/"}),
        }
    )
    orbweave.crawl(site)
    assert orbweave.paths("apple") == ["/guarded"]


def test_a_refresh_header_is_followed_like_the_meta_tag(website, orbweave):
    site = website({"/": links("/old"), "/old": Reply("one moment", 200, {"Refresh": "0; url=/new"}), "/new": "apple"})
    orbweave.crawl(site)
    assert orbweave.paths("apple") == ["/new"]
    assert orbweave.paths("moment") == []
