"""A server that answers as a test tells it to, and records what reached it."""

import socket
import socketserver
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

from demo.bootstrap import LOOPBACK
from demo.processes import wait_for
from harness.client import TRAILERS, Client
from harness.messages import encode, result
from harness.wire import Body, Headers, Http1, Http2, Message, fields

JSON = {"content-type": "application/json"}
SSE = {"content-type": "text/event-stream"}
BARRIER = "/barrier"


@dataclass(frozen=True)
class Response:
    """A generator as `body` can wait between chunks, or raise ConnectionError to hang up."""

    body: Body | None = None
    headers: Headers = field(default_factory=lambda: JSON)
    status: int = 200
    trailers: Headers | None = None
    early: bool = False
    """Sent on the request's headers, without waiting for its body."""


CLEAN = Response(encode(result("ok")))


class Upstream(socketserver.ThreadingTCPServer):
    """Speaks HTTP/1.1 and HTTP/2, one exchange a connection."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__((LOOPBACK, 0), _Exchange)
        self.port = self.server_address[1]
        self.reset()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def reset(self) -> None:
        self.response: Response | Callable[[Message], Response] = CLEAN
        self.trailers = False
        self.arrivals: list[Message] = []

    def received(self) -> list[Message]:
        """Every request so far, whole or cut short."""
        # What Envoy has already sent gets its turn before a request that starts now.
        Client(self.port).get(BARRIER)
        wait_for(lambda: all(request.over for request in self.arrivals), "requests to end")
        return list(self.arrivals)

    def forget(self) -> None:
        self.received()
        self.arrivals = []

    def bodies(self) -> list[bytes]:
        """The bodies of the requests that brought at least one byte."""
        return [bytes(request.body) for request in self.received() if request.body]

    def response_to(self, request: Message) -> Response:
        if request.header(":path") == BARRIER:
            return CLEAN
        self.arrivals.append(request)
        response = self.response(request) if callable(self.response) else self.response
        return replace(response, trailers=TRAILERS) if self.trailers and response.body else response


class _Exchange(socketserver.BaseRequestHandler):
    server: Upstream
    request: socket.socket

    def handle(self) -> None:
        with suppress(EOFError, ConnectionError):
            http2 = self.request.recv(3, socket.MSG_PEEK | socket.MSG_WAITALL) == b"PRI"
            channel = (Http2 if http2 else Http1)(self.request, client=False)
            response = self.server.response_to(channel.read_until())
            if not (response.early or channel.read_all().complete):
                return
            head = [(":status", str(response.status)), *fields(response.headers)]
            if not channel.send(head, response.body, response.trailers):
                with suppress(OSError):
                    self.request.shutdown(socket.SHUT_WR)
            channel.read_all()
            # Envoy must close first, or it drops what it has not yet passed on.
            while self.request.recv(4096):
                pass
