"""What a job needs to make one site's requests: its fetcher, its robots.txt files and its login."""

from dataclasses import dataclass

from crawler.fetcher import Fetcher
from crawler.login.session import LoginSession
from crawler.middlewares.robotstxt import RobotsFiles


@dataclass(frozen=True, slots=True)
class SiteClient:
    fetcher: Fetcher
    robots: RobotsFiles
    session: LoginSession | None  # None for a site that needs no login

    def __post_init__(self) -> None:
        # The downloader middlewares are shared by all sites, and find each site's state in the request.
        self.fetcher.site_meta.update(robots=self.robots, session=self.session)
