"""A server that only lists tools, in the ways that the SDKs' servers cannot be made to."""

import json
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from demo.bootstrap import LOOPBACK, Json
from harness.messages import answer, encode, event, notification

STATELESS = "2026-07-28"
STATEFUL = "2025-06-18"
SESSION = "session-1"


@dataclass
class Catalogue:
    tools: dict[str, list[Json]]
    """By the revisions that the server speaks. Each page holds one tool."""
    streams: bool = False
    """Answers on an event stream that stays open."""
    authorization: str | None = None
    redirect: str | None = None
    stuck_cursor: bool = False
    sloppy: bool = False
    """Quotes the id, and gives a result a null error."""
    sessions_ended: list[str] = field(default_factory=list)

    def result(self, message: Json, revision: str, session: str | None) -> Json | None:
        if message["method"] == "initialize":
            return {"protocolVersion": STATEFUL} if STATEFUL in self.tools else None
        if revision not in self.tools or (revision == STATEFUL and session != SESSION):
            return None
        if message["method"] != "tools/list":
            return {"supportedVersions": [revision]}
        tools, page = self.tools[revision], int(message["params"].get("cursor", 0))
        cursor = {"nextCursor": "0" if self.stuck_cursor else str(page + 1)}
        return {"tools": tools[page : page + 1]} | (cursor if page + 1 < len(tools) else {})


@contextmanager
def serving(catalogue: Catalogue, tls: ssl.SSLContext | None = None) -> Iterator[str]:
    """Yields the server's URL."""
    stop = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            message = json.loads(self.rfile.read(int(self.headers["content-length"])))
            revision = self.headers.get("mcp-protocol-version", "")
            result = catalogue.result(message, revision, self.headers["mcp-session-id"])
            if catalogue.redirect:
                self.head(307, {"location": catalogue.redirect})
            elif self.headers["authorization"] != catalogue.authorization:
                self.head(401, {})
            elif result is None or "id" not in message:
                self.head(400 if result is None else 202, {})
            elif catalogue.sloppy:
                self.reply(answer(result, str(message["id"])) | {"error": None})
            else:
                self.reply(answer(result, message["id"]))

        def do_DELETE(self) -> None:
            catalogue.sessions_ended.append(self.headers["mcp-session-id"])
            self.head(200, {})

        def reply(self, message: Json) -> None:
            media = "text/event-stream" if catalogue.streams else "application/json"
            self.head(200, {"content-type": media, "mcp-session-id": SESSION})
            if catalogue.streams:
                chatter = b"id: 1\r\ndata:\r\n\r\n" + event(notification("notifications/message"))
                self.wfile.write(chatter + event(message))
                stop.wait()
            else:
                self.wfile.write(encode(message))

        def head(self, status: int, headers: dict[str, str]) -> None:
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://{LOOPBACK}:{server.server_port}/mcp"
        finally:
            stop.set()
            server.shutdown()
