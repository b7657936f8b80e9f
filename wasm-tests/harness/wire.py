"""One HTTP exchange on one socket, from either side, with its framing left to the caller."""

import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from json import loads
from typing import Any

import h2.config
import h2.connection
import h2.events
import h2.exceptions
import h11

Fields = list[tuple[str, str]]
Headers = Mapping[str, str] | Sequence[tuple[str, str]]
Body = bytes | Iterable[bytes]
"""Bytes travel with a Content-Length. An iterable is sent one chunk at a time, without one."""

# Long enough for Envoy to see two chunks as two, on a machine that is not overloaded.
CHUNK_GAP_SECONDS = 0.002
READ_SIZE = 1 << 18


def fields(headers: Headers) -> Fields:
    return list(headers.items()) if isinstance(headers, Mapping) else list(headers)


def _encode(headers: Fields) -> list[tuple[bytes, bytes]]:
    # Latin-1 maps characters to bytes one to one, so a test can send any byte.
    return [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]


def _decode(headers: Iterable[tuple[bytes, bytes]]) -> Fields:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers]


@dataclass
class Message:
    """What has arrived of a request or response. Its first line is kept as pseudo-headers."""

    headers: Fields = field(default_factory=list)
    body: bytearray = field(default_factory=bytearray)
    trailers: Fields = field(default_factory=list)
    complete: bool = False
    aborted: bool = False

    def header(self, name: str) -> str | None:
        return next((value for key, value in self.headers if key == name), None)

    @property
    def status(self) -> int:
        return int(self.header(":status") or 0)

    @property
    def json(self) -> Any:
        return loads(self.body)

    @property
    def over(self) -> bool:
        return self.complete or self.aborted


class Channel(ABC):
    """Sends one message, and reads the peer's into `incoming`."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connection = connection
        self.incoming = Message()

    def send(self, headers: Fields, body: Body | None, trailers: Headers | None = None) -> bool:
        """Sends a whole message. False if either side hung up before its end."""
        if isinstance(body, bytes) and not trailers:
            headers = [*headers, ("content-length", str(len(body)))]
        with suppress(ConnectionError, h2.exceptions.ProtocolError):
            self.send_headers(headers, has_body=bool(body or trailers))
            if not (body or trailers):
                return True
            if isinstance(body, bytes):
                self.send_data(body)
            else:
                for chunk in body or ():
                    self.send_data(chunk)
                    time.sleep(CHUNK_GAP_SECONDS)
            self.send_end(fields(trailers or {}))
            return True
        return False

    def receive(self) -> None:
        """Waits for the peer's next bytes."""
        try:
            data = self.connection.recv(READ_SIZE)
        except ConnectionError:
            data = b""
        self._parse(data)
        if not data and not self.incoming.complete:
            self.incoming.aborted = True

    def read_all(self) -> Message:
        while not self.incoming.over:
            self.receive()
        return self.incoming

    def read_until(self, ending: bytes = b"") -> Message:
        """Reads until the headers are in and the body holds `ending`."""
        while not (self.incoming.headers and ending in self.incoming.body):
            if self.incoming.over:
                raise EOFError(f"the stream ended before {ending!r}: {self.incoming}")
            self.receive()
        return self.incoming

    def close(self) -> None:
        self.connection.close()

    @abstractmethod
    def send_headers(self, headers: Fields, has_body: bool) -> None: ...

    @abstractmethod
    def send_data(self, data: bytes) -> None: ...

    @abstractmethod
    def send_end(self, trailers: Fields) -> None: ...

    @abstractmethod
    def _parse(self, data: bytes) -> None: ...


class Http1(Channel):
    def __init__(self, connection: socket.socket, client: bool) -> None:
        super().__init__(connection)
        self._codec = h11.Connection(h11.CLIENT if client else h11.SERVER)

    def send_headers(self, headers: Fields, has_body: bool) -> None:
        named = dict(headers)
        plain = [(name, value) for name, value in headers if not name.startswith(":")]
        if has_body and "content-length" not in named:
            plain.append(("transfer-encoding", "chunked"))
        if ":status" in named:
            plain.append(("connection", "close"))
            self._send(h11.Response(status_code=int(named[":status"]), headers=_encode(plain)))
        else:
            lines = _encode([("host", named[":authority"]), *plain])
            self._send(h11.Request(method=named[":method"], target=named[":path"], headers=lines))
        if not has_body:
            self.send_end([])

    def send_data(self, data: bytes) -> None:
        self._send(h11.Data(data))

    def send_end(self, trailers: Fields) -> None:
        self._send(h11.EndOfMessage(headers=_encode(trailers)))

    def _send(self, event: h11.Event) -> None:
        self.connection.sendall(self._codec.send(event) or b"")

    def _parse(self, data: bytes) -> None:
        self._codec.receive_data(data)
        while not self.incoming.over:
            try:
                event = self._codec.next_event()
            except h11.RemoteProtocolError:
                self.incoming.aborted = True
                return
            match event:
                case h11.Request(method=method, target=path):
                    first_line = [(b":method", method), (b":path", path)]
                    self.incoming.headers = _decode([*first_line, *event.headers])
                case h11.Response(status_code=status):
                    self.incoming.headers = [(":status", str(status)), *_decode(event.headers)]
                case h11.InformationalResponse():
                    pass
                case h11.Data():
                    self.incoming.body += event.data
                case h11.EndOfMessage():
                    self.incoming.trailers = _decode(event.headers)
                    self.incoming.complete = True
                case _:
                    return


class Http2(Channel):
    STREAM = 1

    def __init__(self, connection: socket.socket, client: bool) -> None:
        super().__init__(connection)
        settings = h2.config.H2Configuration(client_side=client, validate_outbound_headers=False)
        self._codec = h2.connection.H2Connection(settings)
        self._codec.initiate_connection()
        self._flush()

    def send_headers(self, headers: Fields, has_body: bool) -> None:
        self._codec.send_headers(self.STREAM, _encode(headers), end_stream=not has_body)
        self._flush()

    def send_data(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            window = self._codec.local_flow_control_window(self.STREAM)
            size = min(window, self._codec.max_outbound_frame_size)
            if size <= 0:
                self._wait_for_window()
                continue
            self._codec.send_data(self.STREAM, bytes(rest[:size]))
            self._flush()
            rest = rest[size:]

    def send_end(self, trailers: Fields) -> None:
        if trailers:
            self.send_headers(trailers, has_body=False)
        else:
            self._codec.end_stream(self.STREAM)
            self._flush()

    def _wait_for_window(self) -> None:
        if self.incoming.aborted or (self.incoming.complete and self.incoming.status):
            raise ConnectionError("the peer takes no more")
        if not self.connection.recv(1, socket.MSG_PEEK):
            raise ConnectionError("the peer hung up")
        self.receive()

    def _flush(self) -> None:
        self.connection.sendall(self._codec.data_to_send())

    def _parse(self, data: bytes) -> None:
        for event in self._codec.receive_data(data):
            match event:
                case h2.events.RequestReceived() | h2.events.ResponseReceived():
                    self.incoming.headers = _decode(event.headers)
                case h2.events.DataReceived():
                    self.incoming.body += event.data
                    self._codec.acknowledge_received_data(event.flow_controlled_length, self.STREAM)
                case h2.events.TrailersReceived():
                    self.incoming.trailers = _decode(event.headers)
                case h2.events.StreamEnded():
                    self.incoming.complete = True
                case h2.events.StreamReset():
                    self.incoming.aborted = not self.incoming.complete
        with suppress(ConnectionError):
            self._flush()
