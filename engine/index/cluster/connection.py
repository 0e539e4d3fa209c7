"""Requests to the cluster: credentials, failing over, backing off, and errors that hold no secret."""

import base64
import logging
import random
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from engine import json_bytes
from engine.config import Settings
from engine.errors import BadInput, Unavailable

READ_SECONDS = 8
WRITE_SECONDS = 120
BACKOFF_SECONDS = (0.2, 0.5, 1, 2, 4, 8, 15)
BUSY = (429, 502, 503, 504)


class ClusterRefused(Unavailable):
    """The cluster answered with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def pauses() -> Iterator[None]:
    """Yields once for each attempt: the first at once, and the others after longer and longer waits."""
    yield
    for seconds in BACKOFF_SECONDS:
        time.sleep(seconds * random.uniform(0.75, 1.25))
        yield


def cause_of(error: Any) -> str:
    """The innermost reason in the `error` of an answer."""
    if not isinstance(error, dict):
        return str(error)[:300]
    inner = error.get("caused_by") or next(iter(error.get("root_cause", ())), None)
    return cause_of(inner) if inner else f"{error.get('type')}: {error.get('reason')}"[:300]


class Connection:
    def __init__(self, settings: Settings) -> None:
        assert settings.elasticsearch_url
        nodes = [_parse(url) for url in settings.elasticsearch_url.get_secret_value().split(",") if url.strip()]
        if not nodes:
            raise _bad_url()
        self._urls = [_without_secret(node) for node in nodes]
        self._authorization = _authorization(settings, nodes)
        self._ca = settings.elasticsearch_ca
        self.location = ", ".join(self._urls)
        self.server = ""  # as its latest answer names it, such as "OpenSearch/3.5.0"; not every server does

    def read(self, method: str, target: str, body: Any = None) -> Any:
        """Send a request for a search. A user is waiting, so each node is tried only once."""
        return self._request(method, target, body, READ_SECONDS)

    def write(self, method: str, target: str, body: Any = None) -> Any:
        """Send a request that changes the index, and retry it while the cluster is busy."""
        for _ in pauses():
            try:
                return self._request(method, target, body, WRITE_SECONDS)
            except ClusterRefused as error:
                if (last := error).status not in BUSY:
                    raise
        raise last

    def close(self) -> None:
        if "_transport" in vars(self):
            self._transport.close()

    def _request(self, method: str, target: str, body: Any, seconds: float) -> Any:
        from elasticsearch import SerializationError, TransportError

        # The client's API methods refuse OpenSearch, and its transport takes plain JSON to either.
        content_type = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
        headers = {"accept": "application/json", "content-type": content_type, **self._authorization}
        sent = json_bytes.dump(body) if isinstance(body, dict) else body
        try:
            meta, answer = self._transport.perform_request(
                method, target, body=sent, headers=headers, request_timeout=seconds
            )
        except SerializationError:
            raise self._not_a_cluster() from None
        except TransportError as error:
            raise Unavailable(f"Can't reach the cluster at {self.location}: {_why_unreachable(error)}.") from None
        self.server = meta.headers.get("x-opensearch-version", "")
        if meta.status >= 400:
            raise self._refusal(meta.status, answer)
        if not isinstance(answer, dict):
            raise self._not_a_cluster()
        return answer

    def _refusal(self, status: int, answer: Any) -> Unavailable:
        if status == 401:
            cause = "it wants other credentials. Set ORBWEAVE_ELASTICSEARCH_API_KEY, or _USER and _PASSWORD"
        elif isinstance(answer, dict) and isinstance(answer.get("error"), dict):
            cause = cause_of(answer["error"])
        elif status == 404 and not isinstance(answer, dict):
            return self._not_a_cluster()
        else:
            cause = "no reason given"  # a proxy's page could repeat the request's headers
        return ClusterRefused(f"The cluster at {self.location} answered {status}: {cause}.", status)

    def _not_a_cluster(self) -> Unavailable:
        return Unavailable(f"{self.location} doesn't answer as an Elasticsearch or OpenSearch cluster does.")

    @cached_property
    def _transport(self) -> Any:
        from elasticsearch import Elasticsearch

        # It logs a traceback for each node that it fails over from.
        logging.getLogger("elastic_transport").setLevel(logging.ERROR)
        try:
            transport = Elasticsearch(self._urls, **self._tls()).transport
        except (ValueError, OSError) as error:
            raise BadInput(f"Can't use the cluster at {self.location}: {error}.") from None
        transport.max_retries, transport.retry_on_timeout = len(self._urls) - 1, True
        return transport

    def _tls(self) -> dict[str, Any]:
        import ssl

        if not self._urls[0].startswith("https:"):
            return {}
        try:
            context = ssl.create_default_context(cafile=self._ca)
        except OSError:
            raise BadInput(f"ORBWEAVE_ELASTICSEARCH_CA should be a certificate in PEM form: {self._ca}") from None
        # From 3.13 Python refuses a CA with no keyUsage, and Elasticsearch made its own CAs that way until 2025.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return {"ssl_context": context}


def _parse(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
        # A slash in a password would leave the rest of it in the path.
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and url.count("@") == parts.netloc.count("@")
        ):
            return parts
    except ValueError:
        pass
    raise _bad_url()


def _bad_url() -> BadInput:
    return BadInput(
        "ORBWEAVE_ELASTICSEARCH_URL should look like https://host:9200, with commas between several nodes. "
        "A password with punctuation belongs in ORBWEAVE_ELASTICSEARCH_PASSWORD."
    )


def _without_secret(node: SplitResult) -> str:
    port = "" if node.port else ":443" if node.scheme == "https" else ":80"
    return f"{node.scheme}://{node.netloc.rpartition('@')[2].rstrip(':')}{port}{node.path.rstrip('/')}"


def _authorization(settings: Settings, nodes: list[SplitResult]) -> dict[str, str]:
    if settings.elasticsearch_api_key:
        key = settings.elasticsearch_api_key.get_secret_value().strip()
        if not (key.isascii() and key.isprintable()):
            raise BadInput("ORBWEAVE_ELASTICSEARCH_API_KEY holds characters that no API key has.")
        return {"authorization": f"ApiKey {base64.b64encode(key.encode()).decode() if ':' in key else key}"}
    named = next((node for node in nodes if node.username), nodes[0])
    user = settings.elasticsearch_user or unquote(named.username or "")
    secret = settings.elasticsearch_password
    password = secret.get_secret_value() if secret else unquote(named.password or "")
    if password and not user:
        raise BadInput("The cluster's password needs a user: set ORBWEAVE_ELASTICSEARCH_USER.")
    return {"authorization": f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"} if user else {}


def _why_unreachable(error: Exception) -> str:
    from elasticsearch import ConnectionTimeout, SSLError

    if isinstance(error, ConnectionTimeout):
        return "it didn't answer in time"
    if isinstance(error, SSLError):
        untrusted = "CERTIFICATE_VERIFY_FAILED" in repr(error)
        return "its certificate isn't trusted; see ORBWEAVE_ELASTICSEARCH_CA" if untrusted else "it doesn't speak https"
    details = repr(error)
    if "refused" in details:
        return "connection refused"
    return "its name doesn't resolve" if "resolve" in details else "the connection failed"
