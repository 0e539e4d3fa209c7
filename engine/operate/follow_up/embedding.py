"""Which pages wait for vectors."""

from engine.crawl.addresses import is_loopback
from engine.index.vectors.model_choice import ModelChoice, chosen_models
from engine.operate.follow_up.backlog import Backlog
from engine.store.crawl import sites
from engine.store.database import SiteIds, Store
from engine.store.indexing import vectors
from engine.store.indexing.vectors import PagesToEmbed


def pages_to_embed(store: Store, choice: ModelChoice, site_ids: SiteIds = None) -> PagesToEmbed:
    """Which pages get vectors. A private site's text is not sent to another machine unless the operator agrees."""
    settings = store.settings
    url = settings.embedding_url
    if not url or is_loopback(url.get_secret_value().host or "") or settings.embedding_private:
        return PagesToEmbed(choice.id, (), site_ids)
    with store.read() as db:
        return PagesToEmbed(choice.id, [site.id for site in sites.every(db) if not site.public], site_ids)


def backlog(store: Store, site_ids: SiteIds = None) -> Backlog:
    choice = chosen_models(store.settings)
    wanted = choice and pages_to_embed(store, choice, site_ids)
    with store.read() as db:
        count = vectors.count_waiting_pages(db, wanted) if wanted else 0
    return Backlog(count, "Pages waiting for vectors")
