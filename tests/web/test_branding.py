"""A name, a logo and a style sheet from the home folder."""

from tests.web.library import picture


def test_the_operators_name_logo_and_style_sheet(copied, configured):
    (copied.home / "orbweave.toml").write_text('name = "Tea & <Co>"')
    visitor = configured().visitor()
    assert visitor.texts("/", "title, .brand, .wordmark") == ["Tea & <Co>"] * 3
    assert "<ShortName>Tea &amp; &lt;Co&gt;<" in visitor.get("/opensearch.xml").text
    assert visitor.page("/").css("[href*=branding], .logo") == []

    (copied.home / "logo.png").write_bytes(picture())
    (copied.home / "style.css").write_text(":root { --accent: teal }")
    page = visitor.page("/?q=tea")
    logo = page.css_first(".brand .logo").attrs["src"]
    assert visitor.get(logo).content == picture() and page.css_first("[rel=icon]").attrs["href"] == logo
    last_sheet = visitor.get(page.css("[rel=stylesheet]")[-1].attrs["href"])
    assert (last_sheet.text, last_sheet.headers["content-type"]) == (
        ":root { --accent: teal }",
        "text/css; charset=utf-8",
    )
    for other in ("orbweave.toml", "store.sqlite", "logo.svg"):
        assert visitor.get(f"/branding/{other}").status_code == 404
