"""Fixtures for the deployment tests."""

from pathlib import Path

import pytest

from deploy.examples import pack

# These need Docker, Prometheus, skopeo or a long build: `make compose-test`, `make deploy-test`.
collect_ignore = ["test_compose.py", "test_dashboard.py", "test_image.py", "test_install.py"]


@pytest.fixture(scope="session")
def dist(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with what `make dist` writes."""
    folder = tmp_path_factory.mktemp("dist")
    (folder / "printed").write_text(pack(folder))
    return folder
