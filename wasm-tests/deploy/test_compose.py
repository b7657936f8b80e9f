"""`make up` and `make down`, under a project name and on ports of their own."""

import json
import os
import secrets
import shlex
import subprocess

import pytest

from demo.bootstrap import LOOPBACK, ROOT
from demo.processes import events_in, wait_for
from demo.tour import call_tool
from deploy.examples import assert_guards_the_demo_server
from deploy.prometheus import Prometheus
from harness.messages import policy

COMPOSE = [*shlex.split(os.environ["COMPOSE"]), "--file=envoy/compose.yaml"]


def make(*arguments):
    command = ["make", "PORT=0", "CONFIG=envoy/policy.json", "PROFILE=", *arguments]
    return subprocess.run(command, cwd=ROOT).returncode


def compose(*arguments):
    return subprocess.check_output([*COMPOSE, *arguments], cwd=ROOT, text=True)


def published(service, port):
    return int(compose("port", service, str(port)).rpartition(":")[2])


def envoy_url():
    return f"http://{LOOPBACK}:{published('envoy', 10000)}"


@pytest.fixture(autouse=True)
def own_project(monkeypatch):
    monkeypatch.setenv("COMPOSE_PROJECT_NAME", f"mcp-shield-test-{secrets.token_hex(4)}")
    monkeypatch.setenv("PROMETHEUS_PORT", "0")
    yield
    assert make("down") == 0
    assert compose("--profile=monitoring", "ps", "--all", "--quiet").split() == []


def test_every_port_is_on_loopback():
    services = json.loads(compose("--profile=monitoring", "config", "--format=json"))["services"]

    hosts = [port["host_ip"] for service in services.values() for port in service.get("ports", [])]
    assert hosts == [LOOPBACK] * 3


def test_harness_guards_logs_and_counts():
    assert make("up") == 0
    compose("up", "--detach", "prometheus")

    assert_guards_the_demo_server(envoy_url())

    kinds = [found["kind"] for found in events_in(compose("logs", "envoy"))]
    assert kinds == ["mcp_blocked_tool", "mcp_injection", "mcp_dlp", "mcp_rate_limited"]
    prometheus = Prometheus(published("prometheus", 9090))
    wait_for(prometheus.ready, "Prometheus")
    wait_for(lambda: prometheus.panel("Blocked, by tool").get("delete_record") == 1, "a scrape")


def test_second_up_loads_another_policy(tmp_path):
    (tmp_path / "my policy.json").write_text(json.dumps(policy("log", tools_denied=["echo"])))
    assert make("up") == 0

    assert make("up", f"CONFIG={tmp_path}/my policy.json") == 0

    _, reply = call_tool(f"{envoy_url()}/mcp", "token", "echo", {"text": "hello"})
    assert "result" in reply
    (found,) = events_in(compose("logs", "envoy"))
    assert (found["tool"], found["action"]) == ("echo", "logged")


def test_faulty_policy_fails_with_the_reason(tmp_path, capfd):
    (tmp_path / "policy.json").write_text(json.dumps(policy(tool_denied=["echo"])))

    assert make("up", f"CONFIG={tmp_path}/policy.json") != 0
    assert "tool_denied" in capfd.readouterr().out
