"""`cargo install --git`, which builds the last commit and not the working tree."""

import os
import subprocess

from demo.bootstrap import ROOT
from harness.messages import INJECTION


def test_installed_tool_works_away_from_the_project(tmp_path):
    # Sharing the target folder spares compiling every library again.
    target = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
    install = ["cargo", "install", "--locked", f"--git={ROOT.as_uri()}", "mcp-shield"]
    subprocess.run([*install, f"--root={tmp_path}", f"--target-dir={target}"], check=True)

    command = ["bin/mcp-shield", "scan"]
    scan = subprocess.run(command, input=INJECTION, cwd=tmp_path, capture_output=True, text=True)

    assert scan.returncode == 1
    assert "injection." in scan.stdout
