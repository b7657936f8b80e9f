"""The archive of `make dist`, unpacked away from the project."""

import hashlib
import subprocess

import pytest

from demo.processes import demo_server
from deploy.examples import SERVER_PORT, assert_guards_the_demo_server, example, pack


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


def test_packing_again_gives_the_same_bytes(dist, tmp_path):
    pack(tmp_path)

    for checksum in dist.glob("*.sha256"):
        assert (tmp_path / checksum.name).read_text() == checksum.read_text()


def test_archive_holds_the_licences_of_what_is_linked(unpacked):
    notices = (unpacked / "THIRD-PARTY-LICENSES.txt").read_text()

    listed = {line.split()[0] for line in notices.split("=" * 80)[0].splitlines() if line}
    assert {"proxy-wasm", "regex-lite", "clap"} <= listed
    assert not {"mcp-shield-core", "serde_derive"} & listed
    assert "Copyright (c) 2015 Andrew Gallant" in notices


def test_tool_accepts_the_example_policy(unpacked):
    subprocess.run(["dist/mcp-shield", "check", "envoy/policy.json"], cwd=unpacked, check=True)


def test_archive_guards_a_server_and_reports_on_it(unpacked):
    with demo_server() as port, example(unpacked, "envoy/envoy.yaml", {SERVER_PORT: port}) as envoy:
        assert_guards_the_demo_server(envoy.url)
        command = ["dist/mcp-shield", "report", envoy.log_file]
        report = subprocess.run(command, cwd=unpacked, capture_output=True, text=True)

    assert report.returncode == 1
    assert "delete_record" in report.stdout
