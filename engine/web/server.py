"""Running the web application until it is told to stop."""

import errno
import gc
import logging
import os
import signal
import socket
import threading
from contextlib import closing, nullcontext

import uvicorn

from engine.config import Settings
from engine.errors import BadInput, Unavailable
from engine.operate import logs
from engine.operate.follow_up.background import working_in_background
from engine.operate.scheduler import scheduling_in_background
from engine.search.searcher import Searcher
from engine.store.database import Store
from engine.web import background_tasks
from engine.web.app import create_app
from engine.web.credentials import offer_setup
from engine.web.feedback_queue import FeedbackQueue
from engine.web.request_guard import access_log, is_loopback
from engine.web.services import Services

GRACE_SECONDS = 10
REBUILD_PATIENCE_SECONDS = 10  # searches get 503 for the rest of a longer rebuild


def serve(settings: Settings, host: str, port: int, *, log_requests: bool = False, schedule: bool = True) -> None:
    logs.configure(settings)
    settings = settings.model_copy(update={"allowed_hosts": f"{settings.allowed_hosts},{host}"})
    access_log.setLevel(logging.INFO if log_requests else logging.WARNING)
    with (
        _listen(host, port) as listener,
        Store(settings) as store,
        closing(Searcher(store, rebuild_patience=REBUILD_PATIENCE_SECONDS)) as searcher,
    ):
        services = Services(store, searcher, FeedbackQueue(store))
        address, port = listener.getsockname()[:2]
        config = uvicorn.Config(
            create_app(services, loopback=is_loopback(address)),
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="warning",
            access_log=False,  # it would hold addresses
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        server = uvicorn.Server(config)
        # Uvicorn passes a signal on once it has stopped, and the default handler would skip our own clean-up.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        # What has been imported and built so far stays. Collecting garbage among it would hold up a search for long.
        gc.freeze()
        _announce(store, address, port)
        threading.Thread(target=searcher.warm_up, daemon=True).start()
        with (
            background_tasks.running(store, services.feedback_queue, scrub=not schedule),
            working_in_background(store),
            scheduling_in_background(store) if schedule and not store.read_only else nullcontext(),
        ):
            server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        if number == errno.EADDRINUSE:
            raise Unavailable(f"Port {port} is in use. Stop what holds it, or choose another with --port.") from None
        cause = os.strerror(number) if number > 0 else "no such host"
        raise BadInput(f"Can't listen on {host!r}, port {port}: {cause}.") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(store: Store, address: str, port: int) -> None:
    host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(address, f"[{address}]" if ":" in address else address)
    url = f"http://{host}:{port}{store.settings.base_path}/"
    lines = [f"Search at {url}"]
    if token := offer_setup(store):
        lines.append(f"Create the administrator, once, at {url}setup?token={token}")
    else:
        lines.append(f"Console at {url}admin")
    if store.settings.log_format == "text":
        print("\n".join(lines), flush=True)
    else:
        for line in lines:
            logging.getLogger(__name__).info(line)
