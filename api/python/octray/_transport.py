"""HTTP over kept connections, with retries. Every route is idempotent, so any may be repeated."""
import email.utils
import http.client
import json
import os
import random
import time
import urllib.parse
from dataclasses import dataclass
from typing import Any, Callable, Sequence

from ._errors import Error

Body = Sequence[bytes | memoryview]

CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
DROPPED = (ConnectionResetError, ConnectionAbortedError, BrokenPipeError,
           http.client.IncompleteRead)
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 8.0  # seconds, when the server names none
SLICE_BYTES = 1 << 22  # how often an upload reports its progress


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytearray

    def json(self) -> Any:
        return json.loads(self.body)


class Transport:
    def __init__(self, url: str, token: str | None, retries: int, timeout: float | None) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._parts = urllib.parse.urlsplit(self.url)
        if self._parts.scheme not in CONNECTIONS or not self._parts.hostname:
            raise ValueError(f"{url!r} is not an http or https URL")
        self._headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self._retries, self._timeout = retries, timeout
        # By process, because a forked child must not talk on its parent's sockets.
        self._idle: dict[int, list[http.client.HTTPConnection]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_idle": {}}

    def close(self) -> None:
        for connection in self._idle.pop(os.getpid(), []):
            connection.close()

    def request(self, method: str, target: str, body: Body = (),
                on_sent: Callable[[int], None] | None = None) -> Reply:
        attempt = 0
        while True:
            last = attempt >= self._retries
            pause = min(FIRST_PAUSE * 2 ** attempt, LONGEST_PAUSE) * random.uniform(0.5, 1)
            try:
                reply = self._send(method, target, body, on_sent)
            except DROPPED:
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

    def _send(self, method: str, target: str, body: Body,
              on_sent: Callable[[int], None] | None) -> Reply:
        idle = self._idle.setdefault(os.getpid(), [])
        while True:
            try:
                connection = idle.pop()
            except IndexError:
                connection = CONNECTIONS[self._parts.scheme](self._parts.netloc,
                                                             timeout=self._timeout)
            reused = connection.sock is not None
            try:
                self._write(connection, method, target, body, on_sent)
                reply = _read(connection)
            except BaseException as error:
                connection.close()
                if isinstance(error, ConnectionRefusedError):
                    error.strerror = f"nothing listens at {self.url}; is octrayd running?"
                # A server may close an idle connection at any time; that costs no retry.
                if not (reused and isinstance(error, DROPPED)):
                    raise
            else:
                idle.append(connection)
                return reply

    def _write(self, connection: http.client.HTTPConnection, method: str, target: str, body: Body,
               on_sent: Callable[[int], None] | None) -> None:
        size = {"Content-Length": str(sum(map(len, body)))} if method == "POST" else {}
        connection.request(method, self._parts.path + target, headers={**self._headers, **size})
        sent = 0
        try:
            for part in map(memoryview, body):
                for start in range(0, len(part), SLICE_BYTES):
                    piece = part[start:start + SLICE_BYTES]
                    connection.send(piece)
                    sent += len(piece)
                    if on_sent:
                        on_sent(sent)
        except DROPPED:
            pass  # The server may have refused the body early, and its reason waits to be read.


def _read(connection: http.client.HTTPConnection) -> Reply:
    response = connection.getresponse()
    if not response.length:
        return Reply(response.status, response.headers, bytearray(response.read()))
    # Arrays are made over this buffer, so they are writable and never copied.
    body = bytearray(response.length)
    if (size := response.readinto(body)) < len(body):
        response.close()
        raise http.client.IncompleteRead(b"", len(body) - size)
    return Reply(response.status, response.headers, body)


def _refusal(reply: Reply) -> Error:
    phrase = http.client.responses.get(reply.status, "")
    problem = {"status": reply.status, "detail": f"the server answered {reply.status} {phrase}"}
    if reply.headers.get_content_type() == "application/problem+json":
        problem.update(reply.json())
    return Error(problem)


def _asked_pause(retry_after: str, default: float) -> float:
    """The header holds either seconds or a date."""
    if retry_after.strip().isdecimal():
        return int(retry_after)
    date = email.utils.parsedate_tz(retry_after)
    return max(email.utils.mktime_tz(date) - time.time(), 0) if date else default
