"""HTTP a few bytes at a time, for what a well-behaved client would not do."""
import http.client
import select
import socket
from typing import Any, Mapping

from harness.daemon import PATIENCE, Endpoint, Reply, encode


class RawClient:
    """One connection. Leaving its `with` block closes it."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.socket = socket.create_connection((endpoint.host, endpoint.port), PATIENCE)

    def begin(self, method: str, path: str, headers: Mapping[str, object]) -> "RawClient":
        """Sends the headers alone."""
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.socket.sendall(f"{method} {path} HTTP/1.1\r\nHost: localhost\r\n{lines}\r\n".encode())
        return self

    def post(self, path: str, body: Any) -> "RawClient":
        """Sends a whole request, and does not wait."""
        content = encode(body) or b""
        self.begin("POST", path, {"Content-Length": len(content)}).socket.sendall(content)
        return self

    def send_chunk(self, content: bytes) -> None:
        self.socket.sendall(b"%x\r\n%s\r\n" % (len(content), content))

    def has_news(self, seconds: float = 0) -> bool:
        """Whether a reply, or the end of the connection, comes within that time."""
        poller = select.poll()
        poller.register(self.socket, select.POLLIN)
        return bool(poller.poll(1000 * seconds))

    def reply(self) -> Reply:
        with http.client.HTTPResponse(self.socket) as response:
            response.begin()
            return Reply(response.status, response.headers, response.read())

    def close(self) -> None:
        self.socket.close()

    def __enter__(self) -> "RawClient":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
