"""Packs the example configurations, and runs them as they are shipped but for their ports."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import yaml

from demo.bootstrap import ROOT
from demo.tour import scenes
from harness.envoy import Envoy
from harness.messages import encode, kind, result
from harness.upstream import JSON, Response

SERVER_PORT = 3001
RATE_LIMIT_PORT = 8081


def answering(text: str) -> Response:
    """A result that tells Envoy not to reuse the connection: the scripted server cannot."""
    return Response(encode(result(text)), JSON | {"connection": "close"})


def pack(folder: Path) -> str:
    """Runs the last step of `make dist`, and returns what it prints."""
    platform = subprocess.check_output(["rustc", "--print=host-tuple"], text=True).strip()
    command = [sys.executable, "envoy/package.py", f"--platform={platform}", f"--output={folder}"]
    return subprocess.check_output(command, cwd=ROOT, text=True)


@contextmanager
def example(top: Path, config: str, ports: dict[int, int]) -> Iterator[Envoy]:
    """Envoy on `config`, started from `top`. A port that `ports` does not map becomes any port."""
    text = re.sub(
        r"(?<=port_value: )\d+",
        lambda port: str(ports.get(int(port[0]), 0)),
        (top / config).read_text(),
    )
    with chdir(top), Envoy(yaml.safe_load(text)) as envoy:
        yield envoy


def assert_guards_the_demo_server(url: str) -> None:
    allowed, *refused = scenes(f"{url}/mcp")
    assert allowed.reply["result"]["content"][0]["text"] == "hello"
    assert [(scene.status, kind(scene.reply)) for scene in refused] == [
        (200, "mcp_blocked_tool"),
        (200, "mcp_injection"),
        (200, "mcp_dlp"),
        (429, "mcp_rate_limited"),
    ]
