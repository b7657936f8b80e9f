"""Runs the built command-line tool."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from demo.bootstrap import ROOT

TOOL = ROOT / "dist" / "mcp-shield"


@dataclass(frozen=True)
class Run:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self) -> Any:
        assert self.stdout, self.stderr
        return json.loads(self.stdout)


def run(*arguments: str | Path, stdin: str = "", **environment: str) -> Run:
    done = subprocess.run(
        [TOOL, *arguments],
        input=stdin,
        capture_output=True,
        text=True,
        env=os.environ | {"NO_PROXY": "*"} | environment,
        timeout=60,
    )
    return Run(done.returncode, done.stdout, done.stderr)


def event_line(rule: str = "dlp.aws_access_key", path: str = "/result", **changes: Any) -> str:
    """A log line, which may hold what the filter itself would never write."""
    event = {
        "time": "2027-01-02T10:00:00.000Z",
        "host": "a.example",
        "endpoint": "/mcp",
        "mode": "log",
        "direction": "response",
        "action": "logged",
        "in_enforce": "blocked",
        "kind": "mcp_dlp",
        "detections": [rule],
        "method": "tools/call",
        "tool": "search",
        "token": "0123456789abcdef",
        "request_id": None,
        "matches": [{"rule": rule, "path": path, "offset": 0, "length": 20}],
    }
    return f"wasm log: mcp_shield {json.dumps(event | changes)}\n"
