"""These tests take minutes, so `make soak` runs them, by name, and `make test` does not."""

import resource
from collections.abc import Iterator
from pathlib import Path

import pytest

from bench.upstream import nginx
from harness.shield import Shield, running
from soak.rig import POLICY, setup

collect_ignore_glob = ["test_*.py"]


@pytest.fixture
def shield(tmp_path: Path) -> Iterator[Shield]:
    """A new Envoy with two workers. The test fails on a panic, or on any 5xx."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with nginx(tmp_path, chunk=None) as port, running(setup(port)) as shield:
        shield.load(POLICY)
        yield shield
        shield.assert_healthy()
        assert not any(shield.envoy.stats("downstream_rq_5xx").values())
