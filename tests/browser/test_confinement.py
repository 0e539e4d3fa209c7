"""The browser keeps the crawler's rules. One signed-in crawl runs all of these scripts."""

import socket
from types import SimpleNamespace

import pytest

from engine.model import Reason
from tests.support.installation import Installation
from tests.support.website import Reply, Website, redirect

pytestmark = pytest.mark.needs("chromium")

TOKEN = "tok-0a1b2c3d4e5f6a7b8c9d"
DELAY = 0.2


def shell(script):
    return f'<div id="app"></div><script>{script}</script>'


def asking(word, *requests):
    """A page that makes requests, and then writes a word and their answers."""
    answers = ",".join(f"fetch({request}).then((answer) => answer.text(), () => 'refused')" for request in requests)
    return shell(f"Promise.all([{answers}]).then((all) => app.innerHTML = '{word} ' + all.join(' '))")


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    unnamed, named = Website({"*": "trespass"}), Website({"/data": "shared"})
    datagrams = socket.socket(type=socket.SOCK_DGRAM)
    datagrams.bind(("127.0.0.1", 0))
    datagrams.setblocking(False)
    stun = f"{{iceServers: [{{urls: 'stun:127.0.0.1:{datagrams.getsockname()[1]}'}}]}}"
    side_doors = f"""
        new WebSocket("ws://127.0.0.1:{unnamed.port}/"); open("{unnamed.url}popup");
        navigator.sendBeacon("{unnamed.url}"); navigator.serviceWorker.register("/worker.js");
        new Worker(URL.createObjectURL(new Blob(['fetch("{unnamed.url}worker")'])));
        app.innerHTML = `doors <iframe src="{unnamed.url}"></iframe><link rel="prefetch" href="{unnamed.url}">`;
        setTimeout(() => {{}}, 1000);
        const peer = new RTCPeerConnection({stun}); peer.createDataChannel(""); peer.setLocalDescription();"""
    pages = {
        "/rules": asking("rules", "'/secret'", "'/to-secret'", "'/logout'", "'/note', {method: 'DELETE'}"),
        "/addresses": asking("addresses", f"'{unnamed.url}'", "'/to-unnamed'"),
        "/credentials": asking(
            "credentials", f"'{named.at('/data')}'", "'/to-named?key=hush', {headers: {'X-Key': '1'}}"
        ),
        "/posting": "<script>document.cookie = 'lang=cy'</script>"
        + asking("posting", "'/echo', {method: 'POST', body: 'query'}"),
        "/burst": shell(
            "fetch('/go').then(() => Promise.all([1, 2, 3, 4, 5, 6].map((n) => fetch('/shot?' + n))))"
            ".then(() => app.append('burst'))"
        ),
        "/doors": shell(side_doors),
        "/forbidden": '<div id="app"></div><script src="/secret.js"></script>',
    }
    start = "".join(f'<a href="{path}">more</a>' for path in pages)
    site = Website(
        pages
        | {
            "/robots.txt": "User-agent: *\nDisallow: /secret",
            "/": Reply(start, headers={"Set-Cookie": "sid=1; HttpOnly"}),
            "/go": "now",
            "/to-secret": redirect("/secret", 302),
            "/to-unnamed": redirect(unnamed.url, 302),
            "/to-named?key=hush": redirect(named.at("/data"), 302),
            "/echo": lambda seen: f"{seen.body.decode()} {sorted(seen.headers['Cookie'].split('; '))}",
        }
    )
    orbweave = Installation(tmp_path_factory.mktemp("home"), TOKEN=TOKEN)
    options = {"auth": "bearer", "auth_secret_env": "TOKEN", "hosts": f"127.0.0.1:{named.port}", "delay": DELAY}
    log = orbweave.crawl(site, "-L", "DEBUG", **options).stderr
    yield SimpleNamespace(**locals())
    datagrams.close()
    for each in (site, named, unnamed):
        each.stop()


def text(crawl, word):
    return next(hit.snippet for hit in crawl.orbweave.search(word).hits)


def test_scripts_obey_robots_txt_and_neither_sign_out_nor_delete(crawl):
    assert text(crawl, "rules") == "rules refused refused refused refused"
    assert not {"/secret", "/secret.js", "/logout", "/note"} & set(crawl.site.fetched())


def test_a_page_whose_script_is_forbidden_says_so(crawl):
    answer = crawl.orbweave.why(crawl.site.at("/forbidden"))
    assert answer.reason == Reason.RENDER_FAILED
    assert "/secret.js" in answer.message and "robots.txt" in answer.message


def test_nothing_reaches_a_private_address_that_was_not_named(crawl):
    assert text(crawl, "addresses") == "addresses refused refused"
    assert text(crawl, "doors") == "doors"
    assert crawl.unnamed.requests == []
    with pytest.raises(BlockingIOError):
        crawl.datagrams.recv(1)


def test_credentials_go_to_their_own_origin_alone(crawl):
    assert text(crawl, "credentials") == "credentials shared shared"
    assert all(seen.headers["Authorization"] == f"Bearer {TOKEN}" for seen in crawl.site.requests)
    assert not any(seen.headers[name] for seen in crawl.named.requests for name in ("Authorization", "Cookie", "X-Key"))
    assert TOKEN not in crawl.log and "hush" not in crawl.log


def test_a_script_posts_with_the_servers_cookies_and_its_own(crawl):
    assert text(crawl, "posting") == "posting query ['lang=cy', 'sid=1']"


def test_scripts_wait_for_their_turn(crawl):
    """Six requests are made at once when /go has answered. A busy machine can only make them later."""
    go, *shots = (seen.at for seen in crawl.site.requests if seen.path.startswith(("/go", "/shot")))
    assert len(shots) == 6
    assert shots[-1] - go >= 5 * DELAY
