"""An HTTP client that sends exactly what it is told, on a new connection each time."""

import socket
import ssl
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from demo.bootstrap import LOOPBACK
from demo.processes import PATIENCE_SECONDS
from harness.messages import call, encode
from harness.wire import Body, Channel, Fields, Headers, Http1, Http2, Message, fields

TRAILERS = {"x-checksum": "1"}


@dataclass(frozen=True)
class Client:
    port: int
    http2: bool = False
    trailers: bool = False
    """Ends each request body with trailers."""
    host: str = "mcp.example"
    address: str = LOOPBACK
    """The loopback address to connect from."""
    tls: ssl.SSLContext | None = None

    def call(self, tool: str, arguments: Any = None, **options: Any) -> Message:
        return self.post(call(tool, arguments), **options)

    def post(
        self, body: dict[str, Any] | list[Any] | Body, headers: Headers = (), path: str = "/mcp"
    ) -> Message:
        """Posts JSON, or a raw body: bytes, or any iterable of chunks but a list."""
        raw = encode(body) if isinstance(body, dict | list) else body
        lines = fields(headers)
        if "content-type" not in dict(lines):
            lines.append(("content-type", "application/json"))
        return self.request("POST", path, lines, raw)

    def get(self, path: str = "/mcp", headers: Headers = ()) -> Message:
        return self.request("GET", path, headers)

    def request(
        self, method: str, path: str = "/mcp", headers: Headers = (), body: Body | None = None
    ) -> Message:
        with closing(self.open(method, path, headers, body)) as channel:
            return channel.read_all()

    def open(
        self, method: str, path: str = "/mcp", headers: Headers = (), body: Body | None = None
    ) -> Channel:
        """Sends a request and leaves its response to be read."""
        channel = self.connect()
        trailers = TRAILERS if self.trailers and body else None
        channel.send(self.head(method, path, headers), body, trailers)
        return channel

    def head(self, method: str, path: str = "/mcp", headers: Headers = ()) -> Fields:
        first_line = {":method": method, ":scheme": "http", ":authority": self.host, ":path": path}
        return [*first_line.items(), *fields(headers)]

    def connect(self) -> Channel:
        server = (LOOPBACK, self.port)
        connection = socket.create_connection(server, PATIENCE_SECONDS, (self.address, 0))
        if self.tls:
            connection = self.tls.wrap_socket(connection, server_hostname=self.host)
        return (Http2 if self.http2 else Http1)(connection, client=True)
