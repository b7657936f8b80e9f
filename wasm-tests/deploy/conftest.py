"""Fixtures for the deployment tests."""

import subprocess
import sys
from pathlib import Path

import pytest

from demo.bootstrap import ROOT

# These need Docker, Prometheus, skopeo or a long build: `make compose-test`, `make deploy-test`.
collect_ignore = ["test_compose.py", "test_dashboard.py", "test_image.py", "test_install.py"]


@pytest.fixture(scope="session")
def dist(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with what `make dist` writes."""
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "envoy/package.py", "--platform=here", f"--output={folder}"]
    (folder / "printed").write_bytes(subprocess.check_output(command, cwd=ROOT))
    return folder
