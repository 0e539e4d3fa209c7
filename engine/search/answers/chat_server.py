"""Streams text from a server with OpenAI's API for chat completions."""

import json
import time
from collections.abc import Iterator

import httpx2

from engine.config import Settings
from engine.crawl.addresses import is_loopback
from engine.errors import Unavailable

_MOST_TOKENS = 400
_MOST_BYTES = 2 * 2**20  # of one stream


class ReplyTooLong(Unavailable):
    """The model was stopped at the limit of tokens. What it wrote until then has arrived whole."""


class ChatServer:
    """A client of the chat server. The model is offered no tools, and only the text of its reply is read."""

    def __init__(self, settings: Settings) -> None:
        assert settings.llm_url
        address, key = settings.llm_url.get_secret_value(), settings.llm_key
        url, is_local = httpx2.URL(str(address)), is_loopback(address.host or "")
        self.may_read_private_text = is_local or settings.llm_private
        self._url = url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
        self._server = f"The chat server at {url.netloc.decode()}"
        self._model, self._seconds = settings.llm_model, settings.llm_seconds
        headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
        # A proxy would take text that is meant for this machine away from it.
        self._client = httpx2.Client(headers=headers, timeout=self._seconds, trust_env=not is_local)

    def reply(self, instructions: str, message: str) -> Iterator[str]:
        """The reply in pieces. Raises Unavailable if it fails, is late, or breaks off before its end."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": message}]
        body = {
            "model": self._model,
            "messages": messages,
            "stream": True,
            "temperature": 0,
            "max_tokens": _MOST_TOKENS,
        }
        deadline = time.monotonic() + self._seconds
        try:
            with self._client.stream("POST", self._url, json=body) as response:
                if not response.is_success:
                    raise Unavailable(
                        f"{self._server} answered {response.status_code} for the model {self._model}. "
                        "Check ORBWEAVE_LLM_URL, ORBWEAVE_LLM_MODEL and ORBWEAVE_LLM_KEY."
                    )
                yield from self._pieces(self._events(response, deadline))
        except httpx2.HTTPError as error:
            raise Unavailable(f"{self._server} gave no whole answer ({type(error).__name__}).") from None

    def close(self) -> None:
        self._client.close()

    def _events(self, response: httpx2.Response, deadline: float) -> Iterator[bytes]:
        """The events of the response stream. Limits are checked for each chunk, since a server may never end a line."""
        unfinished = b""
        for chunk in response.iter_bytes():
            if time.monotonic() > deadline or response.num_bytes_downloaded > _MOST_BYTES:
                raise Unavailable(f"{self._server} did not finish in time. ORBWEAVE_LLM_SECONDS sets how long it has.")
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            yield from (line.removeprefix(b"data:").strip() for line in lines if line.startswith(b"data:"))

    def _pieces(self, events: Iterator[bytes]) -> Iterator[str]:
        for event in events:
            if event == b"[DONE]":
                return
            try:
                [choice] = json.loads(event)["choices"] or [{}]
                piece, ending = (choice.get("delta") or {}).get("content") or "", choice.get("finish_reason")
                piece = piece.encode(errors="replace").decode()
            except (ValueError, TypeError, KeyError, AttributeError):
                raise Unavailable(f"{self._server} sent an error, or something that is no chat completion.") from None
            yield piece
            if ending == "stop":
                return
            if ending == "length":
                raise ReplyTooLong(f"{self._server} was stopped after {_MOST_TOKENS} tokens.")
            if ending:
                raise Unavailable(f"{self._server} cut its answer short ({str(ending)[:50]}).")
        raise Unavailable(f"{self._server} broke off its answer.")
