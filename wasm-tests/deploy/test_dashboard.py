"""Every query of the Grafana dashboard, against Prometheus scraping real Envoy."""

import re
import subprocess
import time

import pytest
import yaml

from demo.bootstrap import LOOPBACK
from demo.processes import free_port, wait_for
from deploy.examples import answering
from deploy.prometheus import DASHBOARD, MONITORING, PANELS, Prometheus
from harness.client import Client
from harness.credentials import aws_key
from harness.envoy import Envoy, Setup
from harness.messages import call, endpoint
from harness.upstream import Upstream

POLICY = {
    "mode": "enforce",
    "endpoints": [
        endpoint(f"/{action}", tools_allowed=["search"], inspect_responses=action)
        for action in ("log", "block", "redact")
    ],
}
# No two counts are alike, so that a query on the wrong counter fails.
LEAKS = {"/log": 2, "/block": 3, "/redact": 4}
PANELS_AFTER_TRAFFIC = {
    "Requests": {"requests": 15},
    "Requests logged": {"requests logged": 5},
    "Requests blocked": {"requests blocked": 1},
    "Responses logged": {"responses logged": 2},
    "Responses blocked": {"responses blocked": 3},
    "Responses redacted": {"responses redacted": 4},
    "Logged, by detector": {"dlp_aws_access_key": 7},
    "Blocked, by detector": {"dlp_aws_access_key": 3, "mcp_tool_not_allowed": 1},
    "Redacted, by detector": {"dlp_aws_access_key": 4},
    "Calls, by tool": {"search": 14, "other": 1},
    "Logged, by tool": {"search": 7},
    "Blocked, by tool": {"search": 3, "other": 1},
    "Redacted, by tool": {"search": 4},
    "Event lines suppressed": {"events suppressed": 0},
    "Rate counts evicted": {"rate evictions": 0},
    "Shared data errors": {"shared data errors": 0},
}
GRAPHS = {"Requests a second": 3, "Findings a second": 5}


class Stack:
    def __init__(self, envoy, upstream, prometheus):
        self.client, self.upstream, self.prometheus = Client(envoy.port), upstream, prometheus

    def await_scrape(self):
        later = f"timestamp(up) > {time.time()} and up == 1"
        wait_for(lambda: self.prometheus.query(later), "a scrape")

    def send_traffic(self):
        self.upstream.response = answering("ok")
        self.client.post(call("invented"), path="/block")
        for _ in range(5):
            self.client.post(call("search", {"query": aws_key()}), path="/log")
        self.upstream.response = answering(aws_key())
        for path, count in LEAKS.items():
            for _ in range(count):
                self.client.post(call("search"), path=path)
        self.await_scrape()


@pytest.fixture
def stack(tmp_path):
    tags = ["--config-yaml", (MONITORING / "stats-tags.yaml").read_text()]
    with (
        Upstream() as upstream,
        Envoy(Setup().bootstrap(POLICY, upstream.port).root, arguments=tags) as envoy,
    ):
        config = yaml.safe_load((MONITORING / "prometheus.yaml").read_bytes())
        config["global"]["scrape_interval"] = "500ms"
        (job,) = config["scrape_configs"]
        job["static_configs"] = [{"targets": [f"{LOOPBACK}:{envoy.admin_port}"]}]
        (tmp_path / "config").write_text(yaml.safe_dump(config))
        port = free_port()
        command = ["prometheus", "--config.file=config", "--storage.tsdb.path=data"]
        command.append(f"--web.listen-address={LOOPBACK}:{port}")
        with subprocess.Popen(command, cwd=tmp_path) as process:
            try:
                stack = Stack(envoy, upstream, Prometheus(port))
                wait_for(stack.prometheus.ready, "Prometheus")
                stack.await_scrape()
                stack.send_traffic()
                yield stack
            finally:
                process.kill()


def test_every_panel_shows_the_traffic(stack):
    shown = {title: stack.prometheus.panel(title) for title in PANELS}

    for title, line_count in GRAPHS.items():
        lines = shown.pop(title)
        assert [rate > 0 for rate in lines.values()] == [True] * line_count, lines
    assert shown == PANELS_AFTER_TRAFFIC


def test_endpoint_menu_lists_and_filters(stack):
    _, menu = DASHBOARD["templating"]["list"]
    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", menu["query"]).groups()
    choices = {series["metric"][label] for series in stack.prometheus.query(metric)}

    assert choices == {"log", "block", "redact"}
    assert stack.prometheus.panel("Requests", endpoint="(block|redact)") == {"requests": 8}
    assert stack.prometheus.panel("Calls, by tool", endpoint="redact") == {"search": 4}


def test_totals_leave_out_what_came_before_the_range(stack):
    start = time.time()
    for _ in range(6):
        stack.await_scrape()
    stack.send_traffic()

    span = f"{(time.time() - start) * 1000:.0f}ms"
    assert stack.prometheus.panel("Blocked, by tool", span=span)["other"] == 1
    assert stack.prometheus.panel("Blocked, by tool")["other"] == 2
