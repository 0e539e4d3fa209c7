"""What the tests in Chromium share."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

AXE = Axe()
PHONE = {"width": 360, "height": 740}
expect.set_options(timeout=60_000)


def serious_violations(page):
    found = AXE.run(page).response["violations"]
    return [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
