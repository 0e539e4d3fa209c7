"""The summary that is printed at the end of a crawl."""

from collections import Counter
from contextlib import suppress

from crawler.job import Job
from engine.errors import Unavailable
from engine.model import Reason
from engine.operate.follow_up.registry import describe_backlogs
from engine.operate.status import advice, counted, describe_reasons, describe_run
from engine.store.crawl import held_visits, pages, runs, sites
from engine.store.indexing import index_record
from engine.store.signals import site_rankings

SITES_IN_FULL = 10


def summarise(job: Job) -> list[str]:
    lines = list(job.status.notes)
    with suppress(Unavailable), job.store.read() as db:
        known = sites.by_ids(db, [site.id for site in job.plan.sites])
        done = [run for run in runs.of_job(db, job.id) if run.site_id in known]
        if not job.plan.sites:
            return [
                "Nothing is due."
                if index_record.any_site(db)
                else "There are no sites yet. Crawl one with: orbweave crawl URL"
            ]
        held = held_visits.count_blocked(db)
        all_reasons: Counter[Reason] = Counter()
        for run in done:
            site, reasons = known[run.site_id], pages.count_by_reason(db, run.site_id)
            all_reasons.update(reasons)
            if len(done) <= SITES_IN_FULL:
                lines.append(f"{site.name}: {counted(pages.count_searchable(db, site.id), 'page')} in the results")
                lines += [f"  {line}" for line in (describe_run(run), describe_reasons(reasons)) if line]
            if site.options.folder:
                lines.append(f"  Read from {site.options.folder}. To crawl over the network, add: --folder ''")
            lines += advice(db, site, reasons, held.get(site.id, 0))
        if len(done) > SITES_IN_FULL:
            visited, total = sum(run.visited for run in done), sum(run.pages or 0 for run in done)
            lines.append(f"{len(done):,} sites: {counted(total, 'page')} in the results, {visited:,} visited")
            lines += filter(None, [describe_reasons(all_reasons)])
        own = {run.site_id for run in done}
        lines += describe_backlogs(job.store, None if job.plan.is_for_every_site else own)
        if not own.isdisjoint(site_rankings.provisional(db)):
            lines.append(
                "The links to and from other sites are not ranked yet. `serve` and `schedule` do this in the "
                "background. To do it now: orbweave crawl"
            )
        if job.status.ending not in (None, "failed"):
            lines.append("The crawl is unfinished. The same command goes on from here.")
        elif set(all_reasons) - {Reason.INDEXED}:
            lines.append("For any one URL: orbweave why URL")
    return lines
