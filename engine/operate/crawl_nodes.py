"""Where crawls run: processes on this machine, or scrapyd nodes."""

import base64
import json
import re
import socket
import subprocess
import threading
from contextlib import suppress
from http.client import HTTPException
from typing import Any, Protocol
from urllib.error import HTTPError
from urllib.parse import unquote, urlencode, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from engine.config import Settings
from engine.errors import BadInput, Unavailable
from engine.operate.crawl_command import crawl_arguments, scrapy_command

PROJECT = "orbweave"
STATUS_SECONDS = 5
# On its first job, scrapyd starts a process to list the project's spiders before it answers.
START_SECONDS = 50
STOP_SECONDS = 60


class CrawlNode(Protocol):
    name: str  # holds no secret
    region: str | None

    def jobs(self) -> dict[str, bool]:
        """The jobs that it knows of, and whether each is still going."""

    def start(self, job: str, arguments: dict[str, str]) -> None: ...

    def stop_own_jobs(self) -> list[str]:
        """Stop the jobs that are child processes of this scheduler, and return their names."""


class LocalNode:
    region: str | None = None

    def __init__(self, settings: Settings) -> None:
        self.name = socket.gethostname()
        self._settings = settings
        self._processes: dict[str, subprocess.Popen[Any]] = {}

    def jobs(self) -> dict[str, bool]:
        going = {job: process.poll() is None for job, process in self._processes.items()}
        self._processes = {job: process for job, process in self._processes.items() if going[job]}
        return going

    def start(self, job: str, arguments: dict[str, str]) -> None:
        # It shares the scheduler's log, which says how each site's crawl ended.
        command, environment = scrapy_command(self._settings, *crawl_arguments(arguments), "--loglevel=WARNING")
        try:
            # In our own session, Ctrl-C would reach it twice, and Scrapy takes a second signal as an order to abort.
            process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, start_new_session=True)
        except OSError as error:
            raise Unavailable(f"Can't start a crawl: {error.strerror}.") from None
        self._processes[job] = process
        # After `crawl_now` nothing polls the process, so it would stay a zombie.
        threading.Thread(target=process.wait, daemon=True).start()

    def stop_own_jobs(self) -> list[str]:
        for process in self._processes.values():
            process.terminate()
        for process in self._processes.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            process.kill()
        return list(self._processes)


class ScrapydNode:
    def __init__(self, entry: str, settings: Settings) -> None:
        match = re.fullmatch(r"(?:([^=:/]+?)\s*=\s*)?(https?://[!-~]+)", entry, re.IGNORECASE)
        try:
            url = urlsplit(match[2] if match else "")
            # A password with a raw / or ? in it would pass for a path, and be printed.
            valid = url.hostname and url.port != 0 and "@" not in url.path and not url.query and not url.fragment
        except ValueError:
            valid = False
        if not (match and valid):
            raise BadInput(
                "ORBWEAVE_SCRAPYD_URL should list nodes like http://host:6800 or eu=http://user:password@host:6800, "
                "with commas between them. Percent-encode punctuation in a password."
            )
        login, _, address = url.netloc.rpartition("@")
        self.region: str | None = match[1]
        self.name = f"{url.scheme}://{address}{url.path.rstrip('/')}"
        self._login = base64.b64encode(unquote(login).encode()).decode()
        self._settings = settings

    def jobs(self) -> dict[str, bool]:
        listed = self._ask(f"listjobs.json?project={PROJECT}", None, STATUS_SECONDS)
        return {job["id"]: state != "finished" for state in ("finished", "pending", "running") for job in listed[state]}

    def start(self, job: str, arguments: dict[str, str]) -> None:
        form = {"project": PROJECT, "spider": "site", "jobid": job, **arguments}
        if self._settings.database_url is None:
            # Site ids mean nothing in another store. A database URL is never sent: scrapyd logs what it is given.
            form["setting"] = f"ORBWEAVE_HOME={self._settings.home}"
        self._ask("schedule.json", urlencode(form).encode(), START_SECONDS)

    def stop_own_jobs(self) -> list[str]:
        return []

    def _ask(self, path: str, form: bytes | None, seconds: float) -> Any:
        request = Request(f"{self.name}/{path}", form)
        if self._login:
            request.add_unredirected_header("Authorization", f"Basic {self._login}")
        try:
            # Ignore a proxy in the environment: it is meant for crawling, and must not see this password.
            with build_opener(ProxyHandler({})).open(request, timeout=seconds) as response:
                answer = json.load(response)
            if answer["status"] == "ok":
                return answer
            cause = answer["message"].strip().splitlines()[-1].strip()
            if cause == f"project '{PROJECT}' not found":
                cause += "; run scrapyd-deploy"
        except HTTPError as error:
            cause = "it refused the user name or password" if error.code == 401 else f"it answered {error.code}"
        except (OSError, HTTPException) as error:
            cause = str(getattr(error, "reason", error))
        except (ValueError, LookupError, TypeError):
            cause = "its answer is not scrapyd's"
        raise Unavailable(f"Can't use the scrapyd node {self.name}: {cause}.")


def configured(settings: Settings) -> list[CrawlNode]:
    listed = settings.scrapyd_url.get_secret_value() if settings.scrapyd_url else ""
    nodes: list[CrawlNode] = [ScrapydNode(entry.strip(), settings) for entry in listed.split(",") if entry.strip()]
    return nodes or [LocalNode(settings)]
