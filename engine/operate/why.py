"""Whether a URL is in the results, and if not, why: from the crawl's own records."""

import shlex
from contextlib import closing
from dataclasses import dataclass, field, replace

from engine.crawl import removal_guard, saved_robots
from engine.crawl.admission import Admission
from engine.errors import BrokenIndex, Unavailable
from engine.index import integrity
from engine.index.backend_choice import open_backend
from engine.model import Excluded, Page, Reason, Role, Site
from engine.operate.fields.problems import describe_field_problems
from engine.operate.reason_texts import WORDS
from engine.operate.repairs import REBUILD_ADVICE
from engine.operate.unread_parts import describe_unread_parts
from engine.signals.editions.results import ResultGroups
from engine.store.crawl import (
    held_visits,
    kept_snapshots,
    option_hashes,
    pages,
    replaced_texts,
    routes,
    sites,
    snapshots,
    visits,
)
from engine.store.database import Connection, Store
from engine.store.indexing import index_queue
from engine.store.signals import page_signals
from engine.timestamps import iso
from engine.urls import host_of, origin_of, parse_url, url_key

LONGEST_ROUTE = 100
SELF_CANONICAL_ADVICE = "Both URLs claim the same text. Give this page text of its own, or exclude the other URL."
# If the start page can't be crawled, that is also the reason for every page behind it.
_HOST_TROUBLE = (Reason.ROBOTS_UNREACHABLE, Reason.DEAD_NAME, Reason.CERTIFICATE, Reason.LOGIN_FAILED)
_DEAD_ENDS = (Reason.QUEUED, Reason.TOO_DEEP, Reason.ROBOTS, Reason.NOFOLLOW, Reason.TRAP, Reason.TOO_LARGE)
_CUT_SHORT = (Reason.QUEUED, Reason.TOO_DEEP, Reason.PAGE_BUDGET)
_BY_OPTIONS = (Reason.OUT_OF_SCOPE, Reason.TOO_DEEP, Reason.PAGE_BUDGET, Reason.HOST_BUDGET)
_FAILURES = (Reason.TIMEOUT, Reason.TOO_SLOW, Reason.HTTP_ERROR, Reason.UNREACHABLE, Reason.NEEDS_BROWSER)


@dataclass(frozen=True, slots=True)
class PastVisit:
    at: str
    outcome: str
    status: int | None
    detail: str | None


@dataclass(slots=True)
class Explanation:
    url: str
    searchable: bool
    reason: Reason
    message: str
    advice: str = ""
    site: str | None = None
    target: str | None = None  # where it redirects to, or the page that it is a copy of
    depth: int | None = None
    next_visit: str | None = None
    route: list[str] = field(default_factory=list)  # from the start page or a sitemap, to the URL itself
    visits: list[PastVisit] = field(default_factory=list)  # newest first
    replaced_text: str | None = None  # what the page said before a short text took its place


def explain(store: Store, typed_url: str) -> Explanation:
    url = parse_url(typed_url)
    with store.read() as db:
        site, page = owner(db, url)
        if site is None:
            advice = f"Crawl it with: orbweave crawl {shlex.quote(url)}"
            return Explanation(url, False, Reason.OUT_OF_SCOPE, "It belongs to no site that is crawled.", advice)
        if site.options.spider:
            answer = _of_own_spider(db, site, page, url)
        else:
            answer = _of_known_page(db, site, page) if page else _of_unknown_url(db, site, url)
        if page and snapshots.find_damaged(db, [page.id]):
            answer.message += " Its stored copy is damaged, so it may only be found by its name and anchor text."
            answer.advice = answer.advice or "The next crawl fetches it again."
        elif page and (document := snapshots.documents(db, [page.id]).get(page.id)):
            notes, advice = describe_unread_parts(document, store.settings)
            notes += describe_field_problems(db, page, document) if page.searchable else []
            answer.message, answer.advice = " ".join([answer.message, *notes]), answer.advice or advice
    if answer.searchable:
        _add_index_problem(store, answer)
    return answer


def _add_index_problem(store: Store, answer: Explanation) -> None:
    try:
        with closing(open_backend(store.settings)) as backend:
            integrity.check_complete(store, backend)
    except BrokenIndex as problem:
        answer.searchable, answer.reason = False, Reason.INDEX_BEHIND
        answer.message, answer.advice = f"It is stored, but can't be searched. {problem}", REBUILD_ADVICE
    except Unavailable as outage:
        answer.message += f" The index can't be searched just now. {outage}"


def owner(db: Connection, url: str) -> tuple[Site | None, Page | None]:
    """The site that a URL belongs to, and its page there. A site that has it in the results comes first."""
    met = sorted(pages.by_url(db, url), key=lambda page: (not page.searchable, page.next_visit is None, page.id))
    met.sort(key=lambda page: page.reason is Reason.NOT_YIELDED)
    if inside := [page for page in met if page.reason is not Reason.OUT_OF_SCOPE]:
        return sites.get(db, inside[0].site_id), inside[0]
    scopes = [(site, Admission(site).scope) for site in sites.every(db)]
    scopes.sort(key=lambda pair: bool(pair[0].options.spider))
    covering = [site for site, scope in scopes if not scope.refusal(url)]
    if met and not covering:
        return sites.get(db, met[0].site_id), met[0]
    return next(iter(covering or [site for site, scope in scopes if host_of(url) in scope.folders]), None), None


def _of_own_spider(db: Connection, site: Site, page: Page | None, url: str) -> Explanation:
    """The answer for a site of the user's own spider.

    It has no scope or schedule: the spider decides what is fetched.
    """
    if page and page.reason is not Reason.NOT_YIELDED:
        return replace(_of_known_page(db, site, page), next_visit=None, depth=None)
    if line := saved_robots.load(db, site.id, origin_of(url)).blocking_line(url):
        return explain_reason(url, site, Reason.ROBOTS, f"{origin_of(url)}/robots.txt, {line}")
    return explain_reason(url, site, Reason.NOT_YIELDED, None)


def _of_unknown_url(db: Connection, site: Site, url: str) -> Explanation:
    if refusal := Admission(site).refusal(Page(0, site.id, url_key(url), url, host_of(url))):
        return explain_reason(url, site, refusal.reason, refusal.detail)
    start = next(iter(pages.by_keys(db, site.id, [url_key(site.options.url)]).values()), None)
    if start is None:
        return explain_reason(url, site, Reason.QUEUED, "the site has not been crawled")
    if start.reason in _HOST_TROUBLE or (start.reason is Reason.ROBOTS and site.crawled_at is None):
        return explain_reason(url, site, start.reason, start.detail)
    if line := saved_robots.load(db, site.id, origin_of(url)).blocking_line(url):
        return explain_reason(url, site, Reason.ROBOTS, f"{origin_of(url)}/robots.txt, {line}")
    answer = explain_reason(url, site, Reason.NEVER_LINKED, None)
    counts = pages.count_by_reason(db, site.id)
    if _options_changed(db, site) and not counts.keys().isdisjoint(_BY_OPTIONS):
        return explain_reason(url, site, Reason.QUEUED, "the last crawl had other options, and the next may reach it")
    if unread := [f"{counts[reason]:,} {WORDS[reason].label}" for reason in _DEAD_ENDS + _FAILURES if reason in counts]:
        answer.message += f" It may lie behind a page that was not read: {', '.join(unread)}."
    # If the crawl stopped at a limit, advise on that limit: a page beyond it may already link to this URL.
    answer.advice = next((WORDS[reason].advice for reason in _CUT_SHORT if reason in counts), answer.advice)
    return answer


def _options_changed(db: Connection, site: Site) -> bool:
    """Whether the site's stored reasons come from other options than it has now."""
    return option_hashes.of_site(db, site.id).scope != Admission(site).signature


def _apply_new_options(db: Connection, site: Site, page: Page, answer: Explanation) -> None:
    """Correct an answer that comes from the last crawl by what the next one will do with the current options."""
    refusal = Admission(site).refusal(page)
    changed = _options_changed(db, site)
    if changed and refusal and page.searchable:
        cause = refusal.detail or WORDS[refusal.reason].label
        answer.message += f" The site's new options leave it out ({cause}), so the next crawl removes it."
        return
    now_kept = page.reason is Reason.LANGUAGE and site.options.keeps_language(page.language)
    if (changed and page.reason in _BY_OPTIONS) or now_kept:
        cause_now = refusal or Excluded(Reason.QUEUED, "the site's options have changed since its last crawl")
        current = explain_reason(page.url, site, cause_now.reason, cause_now.detail)
        answer.reason, answer.message, answer.advice = current.reason, current.message, current.advice


def explain_reason(url: str, site: Site, reason: Reason, detail: str | None) -> Explanation:
    words = WORDS[reason]
    message = f"{words.message}: {detail.rstrip('.')}." if detail else f"{words.message}."
    return Explanation(url, False, reason, message, words.advice, site.name)


def _of_known_page(db: Connection, site: Site, page: Page) -> Explanation:
    target = pages.get(db, page.target_id) if page.target_id else None
    detail = None if page.reason is Reason.INDEXED else target.url if target else page.detail
    answer = explain_reason(page.url, site, _cause(db, page, page.reason), detail)
    answer.searchable, answer.depth, answer.next_visit = page.searchable, page.depth, iso(page.next_visit)
    answer.target = target.url if target else None
    answer.route = _route(db, page)
    answer.visits = [PastVisit(iso(v.at) or "", v.outcome, v.status, v.detail) for v in visits.of_page(db, page.id)]
    if page.searchable:
        _add_notes(db, site, page, answer)
    elif page.reason is Reason.REDIRECTED and target:
        _add_destination(db, page, target, answer)
    elif page.reason is Reason.DUPLICATE and page.canonical_key == page.key:
        answer.advice = SELF_CANONICAL_ADVICE
    if not site.options.spider:
        _apply_new_options(db, site, page, answer)
    if (kept_until := kept_snapshots.kept_until(db, page.id)) is not None:
        answer.message += f" Its last text is hidden, and kept until {iso(kept_until)} at least."
    if replaced := replaced_texts.get(db, page.id):
        answer.replaced_text = replaced.text
        answer.message += (
            f" A text that it had before is kept until {iso(replaced.kept_until)}, and `why --json` gives it."
        )
    return answer


def _cause(db: Connection, page: Page, reason: Reason) -> Reason:
    """The reason to report. An orphaned page that still has nofollow links to it is reported as `nofollow`."""
    return Reason.NOFOLLOW if reason is Reason.ORPHANED and routes.is_linked_with_nofollow(db, page.id) else reason


def _add_notes(db: Connection, site: Site, page: Page, answer: Explanation) -> None:
    """Add what else affects how a searchable page is found: holds, copies, groups and the index."""
    notes = []
    if page.reason is not Reason.INDEXED:
        notes.append("It is still found by its name and anchor text.")
    elif page.failing_since is not None:
        notes.append(f"Its stored copy is kept, though it has failed since {iso(page.failing_since)}: {page.detail}.")
    if page.role is Role.EMBED:
        notes.append("As it is only shown inside pages, it is found with filetype:, such as filetype:image.")
    if not site.public:
        notes.append(f"On the web, only these groups find it: {', '.join(site.groups)}.")
    if (hold := held_visits.of_page(db, page.id)) and hold.blocked:
        cause = _cause(db, page, hold.reason)
        change = "overwrite it" if cause is Reason.INDEXED else f"remove it ({WORDS[cause].label})"
        notes.append(f"The guard holds a change that would {change}.")
        if hold.change in removal_guard.NOTICES:
            notes.append(
                "Its last answer looked like a notice, such as a bot check or an error, and not like the page."
            )
        answer.advice = f"If that is right, apply it with: orbweave site confirm {shlex.quote(site.name)}"
    indexed = page_signals.index_status(db, page.id)
    groups = ResultGroups(db, page_signals.by_ids(db, [page.id]))
    if (edition := groups.edition(page.id)) and edition.position and (lead := pages.get(db, edition.lead_id)):
        notes.append(f"It is another version or a translation of {lead.url}, and the two are one result.")
    if (original_id := groups.original_outside_family(page.id)) and (original := pages.get(db, original_id)):
        answer.target = original.url
        notes.append(f"It is a near copy of {original.url}, and is folded under it where both match.")
    if indexed and indexed.notes:
        notes.append(f"It is ranked lower: {' '.join(indexed.notes)}")
    if indexed and indexed.rejected:
        answer.searchable, answer.reason = False, Reason.REJECTED
    elif indexed is None and index_queue.is_marked(db, page.id):
        answer.searchable, answer.reason = False, Reason.INDEX_BEHIND
    if not answer.searchable:
        plain = explain_reason(page.url, site, answer.reason, indexed.rejected if indexed else None)
        answer.message, answer.advice = plain.message, plain.advice
    answer.message = " ".join([answer.message, *notes])


def _add_destination(db: Connection, page: Page, end: Page, answer: Explanation) -> None:
    passed = {page.id}
    while end.reason is Reason.REDIRECTED and end.id not in passed and end.target_id:
        passed.add(end.id)
        end = pages.get(db, end.target_id) or end
    if end.id in passed:
        answer.message += " The redirects go round in a loop."
        answer.advice = WORDS[Reason.BAD_REDIRECT].advice
    else:
        answer.message += f" That ends at {end.url}." * (end.url != answer.target)
        answer.message += f" {WORDS[end.reason].message.replace('It ', 'That page ', 1)}."
        answer.advice = "" if end.searchable else f"See: orbweave why {shlex.quote(end.url)}"


def _route(db: Connection, page: Page) -> list[str]:
    route = {page.id: page.url}
    step: Page | None = page
    while step and step.found_on and step.found_on not in route and len(route) < LONGEST_ROUTE:
        if step := pages.get(db, step.found_on):
            route[step.id] = step.url
    return list(reversed(route.values()))
