"""The answer on the search page, in a real Chromium."""

import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs.test_answers import DONE, QUESTION, TRUE, events_of
from tests.support.website import Reply
from tests.web.serving import serving

pytestmark = pytest.mark.needs("chromium")
expect.set_options(timeout=60_000)


def test_the_answer_follows_the_results_and_stays_text(home, website):
    def reply():
        results_are_shown.wait(120)
        yield events_of(f"{TRUE} [1] Create its successor first:\n```\nacme keys rotate\n```") + DONE

    results_are_shown = threading.Event()
    chat = website({"*": Reply(reply())})
    home.variables |= {"ORBWEAVE_LLM_URL": chat.url, "ORBWEAVE_LLM_RATE": "1", "ORBWEAVE_LLM_SECONDS": "200"}
    with serving(home, "--no-schedule") as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(base_url=server.url)
        page.goto(f"/?q={QUESTION}")
        expect(page.locator(".hit").first).to_contain_text("Keys")
        expect(page.locator(".answer")).to_be_hidden()
        results_are_shown.set()
        expect(page.locator(".answer pre")).to_have_text("acme keys rotate")
        expect(page.locator(".answer h2")).to_contain_text("Written by a model")
        links = page.locator(".answer a").evaluate_all("links => links.map(link => link.href)")
        assert (len(links), set(links)) == (3, {home.docs.at("/keys#rotating")})

        page.goto("/?q=Where are the invoices sent?")
        expect(page.locator(".answer p")).to_contain_text("<img src=x onerror=alert(1)>")
        expect(page.locator(".answer h2")).to_have_text("Quoted from the page")
    assert len(chat.requests) == 1
