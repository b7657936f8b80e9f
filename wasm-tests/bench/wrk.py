"""wrk, making an exact number of calls."""

import json
import subprocess
from pathlib import Path

from demo.bootstrap import LOOPBACK
from harness.credentials import bearer, noise
from harness.messages import REVISION_2025

SCRIPT = Path(__file__).with_name("load.lua")
SECONDS_AT_MOST = 300


class WrongReplyError(Exception):
    """Calls did not get the replies that they should."""


def run(
    port: int, requests: list[Path], calls: int, connections: int, script: Path = SCRIPT
) -> int:
    """Sends the raw requests in turn, and returns the 99th percentile of latency in µs."""
    options = [
        f"--connections={connections}",
        f"--duration={SECONDS_AT_MOST}",
        f"--timeout={SECONDS_AT_MOST}",
    ]
    arguments = [f"http://{LOOPBACK}:{port}", str(calls), str(connections), *map(str, requests)]
    command = ["wrk", "--threads=1", f"--script={script}", *options, *arguments]
    summary = json.loads(subprocess.check_output(command, cwd=script.parent).splitlines()[-1])
    if summary["calls"] != calls or summary["failures"]:
        raise WrongReplyError(f"of {calls} calls: {summary}")
    return int(summary["p99_us"])


def headers_for(reply: str) -> dict[str, str]:
    return {
        "content-type": "application/json",
        "accept": "application/json, text/event-stream",
        "accept-encoding": "gzip, deflate",
        "user-agent": "node",
        "mcp-session-id": noise(32, seed=reply),
        **REVISION_2025,
        **bearer(noise(48, seed=reply)),
        "x-reply": reply,
    }


def raw_post(path: str, headers: dict[str, str], body: bytes) -> bytes:
    fields = {"host": "mcp.example", "content-length": len(body), **headers}
    lines = [f"POST {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
    return "\r\n".join([*lines, "", ""]).encode() + body
