"""The official conformance suite cannot tell the filter from plain Envoy."""

import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from demo.processes import python_server
from harness.envoy import start
from harness.messages import policy

SUITE = Path(__file__).with_name("node_modules") / ".bin/conformance"
PASSED_BY_PLAIN_ENVOY = {"2025-11-25": 84, "2026-07-28": 169}


def checks_through(config, revision, folder):
    """How often each (scenario, check, status) occurs, on a server that no other run has used."""
    server = python_server(Path(os.environ["REFERENCE_SERVER"]), "--log-level=CRITICAL")
    with server as port, start(config, port) as envoy:
        options = ["--url", f"{envoy.url}/mcp", "--requirements", revision, "--output-dir", folder]
        run = subprocess.run([SUITE, "server", *options], capture_output=True, text=True)
        assert run.returncode == 0, f"{run.stdout}\n{run.stderr}\n{envoy.log()}"
        envoy.assert_healthy()
        if config:
            assert envoy.stats()["wasmcustom.mcp_shield.endpoint.mcp.requests"] > 0
    return Counter(
        (re.sub(r"-\d{4}-\d\d-\d\dT.*", "", report.parent.name), check["id"], check["status"])
        for report in folder.glob("*/checks.json")
        for check in json.loads(report.read_bytes())
        if check["status"] != "INFO"
    )


@pytest.mark.parametrize("revision", PASSED_BY_PLAIN_ENVOY)
def test_every_check_ends_as_it_does_through_plain_envoy(revision, tmp_path, capsys):
    plain = checks_through(None, revision, tmp_path / "plain")
    shielded = checks_through(policy(), revision, tmp_path / "shielded")

    assert shielded == plain
    statuses = Counter(status for _, _, status in shielded.elements())
    assert statuses["SUCCESS"] == PASSED_BY_PLAIN_ENVOY[revision]
    scenarios = {scenario for scenario, _, _ in shielded}
    with capsys.disabled():
        print(f"\n{revision}: {len(scenarios)} scenarios, {dict(statuses)}, as through plain Envoy")
