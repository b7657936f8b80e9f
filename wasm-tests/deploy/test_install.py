"""`cargo install --git`, which builds the last commit and not the working tree."""

import shutil
import subprocess

from demo.bootstrap import ROOT
from harness.messages import INJECTION


def test_installed_tool_works_away_from_the_project(tmp_path):
    # In the project's target folder, cargo would take the working tree's build for this one.
    folders = [f"--root={tmp_path}", f"--target-dir={tmp_path / 'target'}"]
    install = ["cargo", "install", "--locked", "--debug", f"--git={ROOT.as_uri()}", "mcp-shield"]
    subprocess.run([*install, *folders], cwd=tmp_path, check=True)
    shutil.rmtree(tmp_path / "target")

    command = ["bin/mcp-shield", "scan"]
    scan = subprocess.run(command, input=INJECTION, cwd=tmp_path, capture_output=True, text=True)

    assert scan.returncode == 1
    assert "injection." in scan.stdout
