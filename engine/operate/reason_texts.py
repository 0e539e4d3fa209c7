"""The messages for each `Reason`: a label for counts, a sentence for one URL, and advice."""

from typing import NamedTuple

from engine.model import Reason


class Words(NamedTuple):
    label: str
    message: str
    advice: str = ""


_RETRIED = "It is tried again later, and by any crawl that names the site."

WORDS = {
    Reason.INDEXED: Words("indexed", "It is in the results"),
    Reason.QUEUED: Words("not fetched yet", "It is waiting to be fetched", "Crawl the site again to go on."),
    Reason.NEVER_LINKED: Words(
        "never linked to",
        "No crawled page or sitemap links to it",
        "Link to it from a page of the site, or list it in a sitemap, and crawl again.",
    ),
    Reason.ORPHANED: Words(
        "no longer linked to",
        "No page or sitemap links to it any more",
        "Link to it again, or list it in a sitemap, and crawl again.",
    ),
    Reason.OUT_OF_SCOPE: Words(
        "out of scope",
        "It is out of the site's scope",
        "Change the site's include, exclude or hosts, or crawl it as a site of its own.",
    ),
    Reason.TOO_DEEP: Words("too deep", "It is too deep", "Raise the site's depth, or list the page in a sitemap."),
    Reason.NOFOLLOW: Words(
        "behind nofollow links",
        "Every link to it says nofollow, or is on a page that does",
        "Take nofollow off the link, or out of its page's robots meta tag or X-Robots-Tag. Or list it in a sitemap. "
        "On a site of your own, set ignore=nofollow.",
    ),
    Reason.TRAP: Words(
        "cut as a trap",
        "It looks like part of an endless URL space",
        "If these are real pages, list them in a sitemap, or set traps=follow.",
    ),
    Reason.PAGE_BUDGET: Words(
        "over the site's page budget",
        "The site's page budget is used up",
        "If these are real pages, raise page_budget. If the site makes them without end, exclude them.",
    ),
    Reason.HOST_BUDGET: Words(
        "over a host's budget", "Its host's budget is used up", "Raise host_pages, or name the host in hosts."
    ),
    Reason.URL_TOO_LONG: Words("with too long a URL", "Its URL is too long", "Link to it by a shorter URL."),
    Reason.SIGN_OUT: Words(
        "for signing in or out", "It looks like a link for signing in or out, which would end the crawler's session"
    ),
    Reason.PRIVATE_ADDRESS: Words(
        "at a private address",
        "Its host has a private address, and was not named",
        "If the host is yours, name it in the site's hosts.",
    ),
    Reason.ROBOTS: Words(
        "blocked by robots.txt", "robots.txt blocks it", "Change that line, or add a group for User-agent: Orbweave."
    ),
    Reason.ROBOTS_UNREACHABLE: Words(
        "with robots.txt unreachable",
        "Nothing is fetched from a host while its robots.txt fails",
        "Bring the server back, or make robots.txt answer 200 or 404, and crawl again.",
    ),
    Reason.NOINDEX: Words(
        "noindex",
        "It says noindex",
        "Take noindex out of its robots meta tag or its X-Robots-Tag header. "
        "On a site of your own, set ignore=noindex.",
    ),
    Reason.LANGUAGE: Words("in other languages", "Its language is left out", "Add it to the site's languages."),
    Reason.DUPLICATE: Words(
        "duplicate",
        "It is a copy of another page, and takes its place if that one goes",
        "To prefer this URL, name it as the canonical.",
    ),
    Reason.REDIRECTED: Words("redirected", "It redirects"),
    Reason.BAD_REDIRECT: Words("badly redirected", "Its redirect can't be followed", "Make it lead to a page."),
    Reason.NOT_FOUND: Words(
        "not found", "The server says that it is gone", "Restore the page, or mend the links to it."
    ),
    Reason.NOTICE: Words(
        "showing a notice",
        "It answers 200, but with a notice in place of the page, such as a bot check or an error",
        "See what the crawler gets with: orbweave why --live URL. If the site blocks it, ask to have it let in.",
    ),
    Reason.SOFT_404: Words(
        "saying 'not found'",
        "It answers 200, but with the page that the site shows for a URL that doesn't exist",
        "Restore the page, or mend the links to it.",
    ),
    Reason.HTTP_ERROR: Words("with HTTP errors", "The server answers with an error", _RETRIED),
    Reason.TIMEOUT: Words("timed out", "It timed out", f"{_RETRIED} For a slow server, raise DOWNLOAD_TIMEOUT."),
    Reason.UNREACHABLE: Words("unreachable", "The connection failed", _RETRIED),
    Reason.DEAD_NAME: Words("with a dead host name", "Its host name doesn't resolve", "Check the name's spelling."),
    Reason.CERTIFICATE: Words(
        "with a bad certificate",
        "Its host can't be verified",
        "Give the server a valid certificate with its intermediates, or name a private CA in ORBWEAVE_CA_FILE.",
    ),
    Reason.LOGIN_FAILED: Words(
        "behind a failed sign-in",
        "The crawler could not sign in",
        "Check the site's auth options, its secret and its user's rights.",
    ),
    Reason.TOO_LARGE: Words("too large", "It is too large to read", "Raise ORBWEAVE_MAX_RESPONSE_BYTES."),
    Reason.TOO_SLOW: Words(
        "too slow", "Its body came too slowly", f"{_RETRIED} To wait longer, raise DOWNLOAD_TIMEOUT."
    ),
    Reason.UNREADABLE: Words("unreadable", "Its text can't be read"),
    Reason.UNSUPPORTED: Words(
        "of other types", "No extractor reads its type", "A package can add one: see docs/content.md."
    ),
    Reason.NEEDS_BROWSER: Words(
        "in need of a browser",
        "Scripts write its text, and no browser was at hand",
        "Install Chromium (apt install chromium, or playwright install chromium), and crawl again.",
    ),
    Reason.RENDER_FAILED: Words("failed to render", "The browser could not render it", _RETRIED),
    Reason.DROPPED: Words(
        "dropped by your code", "Your own code dropped it", "Change that pipeline or middleware, and crawl again."
    ),
    Reason.NOT_YIELDED: Words(
        "not yielded by its spider",
        "The site's spider did not yield an item for it",
        "Have the spider yield an item with this url, and a title or a body.",
    ),
    Reason.CODE_ERROR: Words(
        "stopped by an error in your code",
        "A middleware or a pipeline failed on it",
        "The crawl's log has the traceback. Mend the code, and crawl again.",
    ),
    Reason.LISTING: Words("listing other pages", "It is a sitemap or a feed, of which only the links are used"),
    Reason.INDEX_BEHIND: Words(
        "not indexed yet", "It is stored, but the index has not taken it yet", "Let the crawl end, or run reindex."
    ),
    Reason.REJECTED: Words("rejected", "The index refused it", "Mend the cause, and run reindex."),
}
