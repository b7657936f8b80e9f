"""The archive of `make dist`, unpacked away from the project."""

import hashlib
import subprocess
import tarfile

import pytest

from demo.processes import demo_server
from deploy.examples import SERVER_PORT, assert_guards_the_demo_server, example


@pytest.fixture(scope="module")
def unpacked(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    (archive,) = dist.glob("*.tar.gz")
    subprocess.run(["tar", "-xzf", archive], cwd=folder, check=True)
    (top,) = folder.iterdir()
    return top


def test_checksums_match(dist):
    checksums = [path.read_text().split() for path in dist.glob("*.sha256")]

    assert len(checksums) == 3
    for digest, name in checksums:
        assert hashlib.sha256((dist / name).read_bytes()).hexdigest() == digest


def test_archive_says_nothing_of_who_built_it_or_when(dist):
    with tarfile.open(next(dist.glob("*.tar.gz"))) as archive:
        assert {(entry.uid, entry.uname, entry.mtime) for entry in archive} == {(0, "", 0)}


def test_tool_accepts_the_example_policy(unpacked):
    subprocess.run(["dist/mcp-shield", "check", "envoy/policy.json"], cwd=unpacked, check=True)


def test_archive_guards_a_server_and_reports_on_it(unpacked):
    with demo_server() as port, example(unpacked, "envoy/envoy.yaml", {SERVER_PORT: port}) as envoy:
        assert_guards_the_demo_server(envoy.url)
        command = ["dist/mcp-shield", "report", envoy.log_file]
        report = subprocess.run(command, cwd=unpacked, capture_output=True, text=True)

    assert report.returncode == 1
    assert "delete_record" in report.stdout
