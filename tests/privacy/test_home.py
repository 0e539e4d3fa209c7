import stat

from tests.support.website import many_pages


def open_to_others(folder):
    """The files with content that another user could read."""
    for path in folder.iterdir():
        if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            yield from open_to_others(path) if path.is_dir() else [path.name] * bool(path.stat().st_size)


def test_a_home_folder_that_others_can_enter_gives_them_nothing_to_read(website, orbweave):
    orbweave.home.mkdir()
    orbweave.home.chmod(0o755)
    orbweave.crawl(website(many_pages(2)), groups="staff")
    assert list(open_to_others(orbweave.home)) == []

    (orbweave.home / "store.sqlite").chmod(0o644)  # as the first release left it
    with orbweave.store():
        assert (orbweave.home / "store.sqlite-wal").exists() and list(open_to_others(orbweave.home)) == []
