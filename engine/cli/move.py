"""orbweave move"""

from engine.config import load_settings
from engine.errors import printable


def command() -> None:
    """Move to PostgreSQL and a cluster, with no recrawl.

    Set ORBWEAVE_DATABASE_URL and ORBWEAVE_ELASTICSEARCH_URL to where it should go, and keep them set afterwards.
    The store in ORBWEAVE_HOME is only read.
    """
    from engine.operate.move import move

    settings = load_settings()
    report = move(settings, _show)
    for url, cause in report.rejected.items():
        print(printable(f"The index rejected {url}: {cause}"))
    print(f"Moved, and indexed {report.written:,} pages. The embedded store in {settings.home} is unchanged.")


def _show(table: str, rows: int) -> None:
    if rows:
        print(f"{rows:>12,} {table}", flush=True)
