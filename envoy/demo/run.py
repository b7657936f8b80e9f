"""Guards an MCP server with the filter, and prints the filter's events until Ctrl-C."""

import argparse
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from demo.bootstrap import LOOPBACK, Bootstrap
from demo.processes import Envoy, StartError


def port_number(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not host or "/" in text:
        raise argparse.ArgumentTypeError(f"expected UPSTREAM=host:port, got {text!r}")
    return host.strip("[]"), port_number(port)


@contextmanager
def command() -> Iterator[None]:
    """Ends quietly on Ctrl-C or a signal, and with one message if something cannot start."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    except StartError as error:
        sys.exit(str(error))


@contextmanager
def guarding(upstream: tuple[str, int], config: Path, port: int) -> Iterator[Envoy]:
    try:
        policy = config.read_bytes()
    except OSError as error:
        raise StartError(f"Cannot read CONFIG={config}: {error.strerror}.") from error
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        reason = f"Port {port} is in use or not allowed. Choose another with PORT=."
        raise StartError(reason) from error
    bootstrap = Bootstrap(policy, upstream[1], upstream[0], port)
    with Envoy(bootstrap.root, arguments=["--log-format", "%v"]) as envoy:
        yield envoy


def follow(envoy: Envoy) -> None:
    """Prints what Envoy logs from now on."""
    with envoy.log_file.open(errors="replace") as log:
        log.seek(envoy.log_size())
        print(f"Listening on {envoy.url}. Events follow; Ctrl-C stops.", flush=True)
        while envoy.process.poll() is None:
            print(log.read(), end="", flush=True)
            time.sleep(0.1)
        sys.exit(f"{log.read()}Envoy stopped.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="make run", description=__doc__)
    parser.add_argument("--upstream", type=host_and_port, required=True)
    parser.add_argument("--config", type=Path, required=True)
    parser.add_argument("--port", type=port_number, required=True)
    options = parser.parse_args()
    with command(), guarding(options.upstream, options.config, options.port) as envoy:
        follow(envoy)


if __name__ == "__main__":
    main()
