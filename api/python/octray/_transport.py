"""HTTP over kept connections, with retries. Every route is idempotent, so any may be repeated."""
import email.utils
import http.client
import json
import os
import random
import ssl
import time
import urllib.parse
from dataclasses import dataclass
from typing import Any, Callable, Iterator, Mapping, Sequence

import urllib3

from ._errors import Error

Body = Sequence[bytes | memoryview]

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 8.0  # seconds, when the server names none
SLICE_BYTES = 1 << 22  # how often an upload reports its progress
READ_BYTES = 1 << 18  # urllib3 copies what it reads, which is cheap while that stays in the cache
KEPT_CONNECTIONS = 64


class Dropped(ConnectionError):
    """The connection ended before the reply did."""


def _cut_short(size: int) -> Dropped:
    return Dropped(f"the reply was cut short, after {size} bytes of its body")


class Download:
    """A reply's body, for a reader that knows from the content how much there is to read."""

    def __init__(self, response: Any) -> None:
        self._response = response

    def read(self, size: int) -> bytes:
        """At least one byte."""
        piece: bytes = self._response.read(min(size, READ_BYTES), decode_content=False)
        if not piece:
            raise _cut_short(self._response.tell())
        return piece


Reader = Callable[[Download], Any]


@dataclass
class Reply:
    status: int
    headers: Mapping[str, str]
    body: Any  # its bytes, or what the request's reader made of them

    def json(self) -> Any:
        return json.loads(self.body)


class Transport:
    def __init__(self, url: str, token: str | None, retries: int, timeout: float | None) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._parts = urllib.parse.urlsplit(self.url)
        if self._parts.scheme not in ("http", "https") or not self._parts.hostname:
            raise ValueError(f"{url!r} is not an http or https URL")
        self._headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self._retries, self._timeout = retries, timeout
        # By process, because a forked child must not talk on its parent's sockets.
        self._pools: dict[int, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_pools": {}}

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    def request(self, method: str, target: str, body: Body = (),
                on_sent: Callable[[int], None] | None = None,
                reader: Reader | None = None, headers: Mapping[str, str] | None = None) -> Reply:
        # A server may close a kept connection just as it is used; that costs no retry.
        attempt, may_be_stale = 0, os.getpid() in self._pools
        while True:
            last = attempt >= self._retries
            pause = min(FIRST_PAUSE * 2 ** attempt, LONGEST_PAUSE) * random.uniform(0.5, 1)
            try:
                reply = self._send(method, target, body, on_sent, reader, headers or {})
            except Dropped:
                if may_be_stale:
                    may_be_stale = False
                    continue
                if last:
                    raise
            else:
                if reply.status < 300:
                    return reply
                if last or reply.status not in (502, 503):
                    raise _refusal(reply)
                pause = _asked_pause(reply.headers.get("Retry-After", ""), pause)
            time.sleep(pause)
            attempt += 1

    def _pool(self) -> Any:
        if pool := self._pools.get(os.getpid()):
            return pool
        tls = {"ssl_context": _tls_context()} if self._parts.scheme == "https" else {}
        return self._pools.setdefault(os.getpid(), urllib3.connection_from_url(
            self.url, maxsize=KEPT_CONNECTIONS, timeout=self._timeout, retries=False, **tls))

    def _send(self, method: str, target: str, body: Body, on_sent: Callable[[int], None] | None,
              reader: Reader | None, headers: Mapping[str, str]) -> Reply:
        size = {"Content-Length": str(sum(map(len, body)))} if method == "POST" else {}
        try:
            response = self._pool().urlopen(
                method, self._parts.path + target, body=_slices(body, on_sent) if size else None,
                headers={**self._headers, **headers, **size}, redirect=False,
                preload_content=False)
            content = _read(response, reader if response.status < 300 else None)
            response.release_conn()
            return Reply(response.status, response.headers, content)
        except urllib3.exceptions.HTTPError as error:
            raise self._as_os_error(error) from None

    def _as_os_error(self, error: Exception) -> OSError:
        cause = error.__context__
        if isinstance(cause, ConnectionRefusedError):
            return ConnectionRefusedError(cause.errno,
                                          f"nothing listens at {self.url}; is octrayd running?")
        if isinstance(error, urllib3.exceptions.SSLError) and not isinstance(cause, OSError):
            return ssl.SSLCertVerificationError(str(error))  # urllib3 1 checks the name itself
        if isinstance(cause, (ConnectionError, http.client.HTTPException, ssl.SSLEOFError,
                              ssl.SSLZeroReturnError)) or not isinstance(cause, OSError):
            return Dropped(f"the connection to {self.url} was lost: {cause or error!r}")
        return cause


def _tls_context() -> Any:
    # Debian's urllib3 would otherwise ignore SSL_CERT_FILE.
    context = urllib3.util.ssl_.create_urllib3_context()
    context.load_default_certs()
    return context


def _slices(body: Body, on_sent: Callable[[int], None] | None) -> Iterator[memoryview]:
    sent = 0
    for part in map(memoryview, body):
        for start in range(0, len(part), SLICE_BYTES):
            yield (piece := part[start:start + SLICE_BYTES])
            sent += len(piece)
            if on_sent:
                on_sent(sent)


def _read(response: Any, reader: Reader | None) -> Any:
    if reader:
        content = reader(Download(response))
        response.drain_conn()
        return content
    declared = response.length_remaining
    body = response.read()
    # A reply that is cut in its headers looks like a whole one with no length and no body.
    if len(body) < (1 if declared is None and not response.chunked else declared or 0):
        raise _cut_short(len(body))
    return body


def _refusal(reply: Reply) -> Error:
    phrase = http.client.responses.get(reply.status, "")
    problem = {"status": reply.status, "detail": f"the server answered {reply.status} {phrase}"}
    if reply.headers.get("Content-Type", "").startswith("application/problem+json"):
        problem.update(reply.json())
    return Error(problem)


def _asked_pause(retry_after: str, default: float) -> float:
    """The header holds either seconds or a date."""
    if retry_after.strip().isdecimal():
        return int(retry_after)
    date = email.utils.parsedate_tz(retry_after)
    return max(email.utils.mktime_tz(date) - time.time(), 0) if date else default
