"""Starts Envoy and the demo server, and stops them again."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Self, TypeVar

from demo.bootstrap import LOOPBACK, Json

PATIENCE_SECONDS = 60
SERVER = Path(__file__).with_name("server.py")
EVENT_MARKER = "mcp_shield {"

T = TypeVar("T")


class StartError(Exception):
    """A process did not come up. The message says why."""


def wait_for(probe: Callable[[], T | None], what: str) -> T:
    """The first true value that `probe` returns."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.005)
    return value


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def events_in(log: str) -> list[Json]:
    """The filter's events among Envoy's log lines."""
    parts = (line.partition(EVENT_MARKER) for line in log.split("\n"))
    return [json.loads("{" + rest) for _, marker, rest in parts if marker]


@contextmanager
def listening(command: Sequence[str | Path], port: int) -> Iterator[int]:
    """Runs a server, and yields its port once it takes connections there."""
    # In its own session, Ctrl-C reaches only the parent, which stops things in order.
    with subprocess.Popen(command, start_new_session=True) as process:

        def is_up() -> bool:
            if process.poll() is not None:
                raise StartError(f"The server did not start: {command}")
            with socket.socket() as probe:
                return probe.connect_ex((LOOPBACK, port)) == 0

        try:
            wait_for(is_up, f"a server on port {port}")
            yield port
        finally:
            process.kill()


def python_server(script: Path, *options: str) -> AbstractContextManager[int]:
    """Runs a script that takes `--port`, on a free one."""
    port = free_port()
    return listening([sys.executable, script, f"--port={port}", *options], port)


def demo_server(*options: str) -> AbstractContextManager[int]:
    return python_server(SERVER, *options)


class Envoy:
    """The binary that $ENVOY names, running for the length of a `with` block."""

    def __init__(self, config: Json, workers: int = 1, arguments: Sequence[str] = ()) -> None:
        self.config = config
        self.arguments = arguments
        self.workers = workers

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="mcp-shield-")
        self.folder = Path(self._folder.name)
        self.log_file = self.folder / "envoy.log"
        self.process = self._spawn()
        try:
            self.admin_port = wait_for(self._admin_port, "Envoy's admin port")
            wait_for(lambda: self.admin("/ready").startswith("LIVE"), "Envoy to be ready")
            listeners = json.loads(self.admin("/listeners?format=json"))["listener_statuses"]
        except ConnectionError as error:
            self.process.wait(PATIENCE_SECONDS)
            raise StartError(self.log().strip()) from error
        except BaseException:
            self.process.kill()
            raise
        self.ports: dict[str, int] = {
            listener["name"]: listener["local_address"]["socket_address"]["port_value"]
            for listener in listeners
        }
        self.port = next(iter(self.ports.values()))
        self.url = f"http://{LOOPBACK}:{self.port}"
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()

    def admin(self, path: str, method: str = "GET") -> str:
        with closing(HTTPConnection(LOOPBACK, self.admin_port, PATIENCE_SECONDS)) as connection:
            connection.request(method, path)
            return connection.getresponse().read().decode()

    def log(self, start: int = 0) -> str:
        """The whole lines that Envoy has logged, from byte `start` on."""
        with self.log_file.open("rb") as log:
            log.seek(start)
            lines, newline, _ = log.read().rpartition(b"\n")
        return (lines + newline).decode(errors="surrogateescape")

    def log_size(self) -> int:
        return self.log_file.stat().st_size

    def events(self) -> list[Json]:
        return events_in(self.log())

    def _spawn(self) -> subprocess.Popen[bytes]:
        binary = os.environ.get("ENVOY", "envoy")
        (self.folder / "envoy.json").write_text(json.dumps(self.config))
        command = [
            binary,
            *("--config-path", str(self.folder / "envoy.json")),
            *("--admin-address-path", str(self.folder / "admin")),
            *("--concurrency", str(self.workers)),
            *("--log-level", "warn"),
            *("--file-flush-interval-msec", "20"),
            "--disable-hot-restart",
            *self.arguments,
        ]
        with self.log_file.open("ab") as log:
            try:
                return subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
            except OSError as error:
                raise StartError(f"Cannot run ENVOY={binary}: {error.strerror}.") from error

    def _admin_port(self) -> int | None:
        if self.process.poll() is not None:
            raise ConnectionError("Envoy exited")
        address = self.folder / "admin"
        port = address.read_text().rpartition(":")[2] if address.exists() else ""
        return int(port) if port else None
