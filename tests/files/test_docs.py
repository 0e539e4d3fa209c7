"""docs/site-lists.md and docs/reports.md say what the code does."""

import re

import pytest

from engine.operate.reports import REPORTS
from engine.operate.site_lists import importing, reading
from tests.support.installation import PROJECT

LISTS = (PROJECT / "docs/site-lists.md").read_text(encoding="utf-8")
REPORTS_PAGE = (PROJECT / "docs/reports.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("example", re.findall(r"```(?:text|csv|toml)\n(.*?)```", LISTS, re.DOTALL))
def test_each_example_list_imports(orbweave, example):
    listing = reading.read(example.encode())
    with orbweave.store() as store:
        plan = importing.plan_import(store, listing)
    assert len(plan.added) >= 2
    assert plan.problems == listing.notes == {}


def test_the_limits_are_stated():
    assert f"up to {reading.MAX_SITES:,} sites and {reading.MAX_BYTES // 2**20} MB" in LISTS


def test_each_report_is_listed_with_its_columns():
    rows = re.findall(r"^\| `(\w+)` \|.*\| (.*) \|$", REPORTS_PAGE, re.MULTILINE)
    documented = {name: ("site", "url", *re.findall(r"`(\w+)`", columns)) for name, columns in rows}
    assert documented == {name: report.columns for name, report in REPORTS.items()}
