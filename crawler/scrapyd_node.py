"""What deploy/scrapyd.conf adds to scrapyd: a guard, since it runs any code that it is sent, and a clean stop."""

import os
import sys
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from scrapyd import app, launcher, website
from scrapyd.config import Config
from twisted.internet.defer import DeferredList
from twisted.internet.error import ProcessExitedAlready
from twisted.web import pages


def application(config: Config) -> Any:
    address = _option(config, "bind_address")
    if address and not _loopback(address) and not _has_password(config):
        sys.exit(
            f"scrapyd runs any code that it is sent. To listen on {address}, set SCRAPYD_USERNAME and SCRAPYD_PASSWORD."
        )
    # When scrapyd lists the spiders of a project that has no egg, it overlooks its own [settings].
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", config.cp.get("settings", "orbweave"))
    return app.application(config)


class Root(website.Root):
    def __init__(self, config: Config, application: Any) -> None:
        super().__init__(config, application)
        self._open = not _has_password(config)

    def getChildWithDefault(self, path: bytes, request: Any) -> Any:
        # Any page open in a browser on this machine can post to loopback, or point a name of its own at it.
        renamed = self._open and not _loopback(request.getRequestHostname().decode(errors="replace").strip("[]"))
        if renamed or request.getHeader("Origin") is not None:
            return pages.forbidden(message="scrapyd takes no requests from web pages.")
        if b"name" in request.args:
            # scrapyd's queue keeps the spider's own name under this key, and fails on an argument that has it too.
            request.args[b"site"] = request.args.pop(b"name")
        return super().getChildWithDefault(path, request)


class Launcher(launcher.Launcher):
    def stopService(self) -> Any:
        """Stop the running jobs too, and return a Deferred that fires when they have ended.

        Stock scrapyd exits and leaves its jobs running, where nobody can list or cancel them.
        """
        super().stopService()
        for job in self.processes.values():
            with suppress(ProcessExitedAlready):
                job.transport.signalProcess("TERM")
        return DeferredList([job.deferred for job in self.processes.values()])


def _option(config: Config, name: str) -> str:
    return os.environ.get(f"SCRAPYD_{name.upper()}") or config.get(name, "")


def _has_password(config: Config) -> bool:
    return bool(_option(config, "username") and _option(config, "password"))


def _loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
