"""envoy/fleet/, with two real Envoys and a mock of the rate-limit service."""

import json
import shutil
import threading
from contextlib import closing
from itertools import cycle, islice

import pytest
import yaml

from demo.bootstrap import MODULE, ROOT
from demo.processes import wait_for
from deploy.examples import RATE_LIMIT_PORT, SERVER_PORT, answering, example
from deploy.rate_limit_service import serving
from harness.client import Client
from harness.credentials import bearer
from harness.messages import INJECTION, call, encode, event, kind, messages_in, prose, result
from harness.upstream import SSE, Response, Upstream

FLEET = "envoy/fleet"
LIMITS = yaml.safe_load((ROOT / FLEET / "limits.yaml").read_bytes())


class Node:
    def __init__(self, envoy, top):
        self.envoy = envoy
        self.client = Client(envoy.port)
        self.filter_file = top / FLEET / "filter.yaml"

    def update(self, old, new, outcome="success"):
        """Edits the shipped filter.yaml in the way that its comment says."""
        counter = f"http_filter.mcp_shield.update_{outcome}"
        before = self.envoy.stats(counter)
        draft = self.filter_file.with_suffix(".new")
        draft.write_text(self.filter_file.read_text().replace(old, new))
        draft.rename(self.filter_file)
        wait_for(lambda: self.envoy.stats(counter) != before, counter)

    def enforce(self):
        self.update('"mode": "log"', '"mode": "enforce"')

    def access_log(self, length):
        def entries():
            lines = [line for line in self.envoy.log().splitlines() if line.startswith("{")]
            return len(lines) >= length and [json.loads(line) for line in lines]

        return wait_for(entries, "the access log")


@pytest.fixture
def upstream():
    with Upstream() as server:
        server.response = answering("ok")
        yield server


@pytest.fixture
def service():
    with serving(LIMITS) as mock:
        yield mock


@pytest.fixture
def node(tmp_path_factory, upstream, service):
    top = tmp_path_factory.mktemp("node")
    shutil.copytree(ROOT / FLEET, top / FLEET)
    (top / "dist").symlink_to(MODULE.parent)
    ports = {SERVER_PORT: upstream.port, RATE_LIMIT_PORT: service.port}
    with example(top, f"{FLEET}/envoy.yaml", ports) as envoy:
        yield Node(envoy, top)


other_node = node


def statuses(nodes, count, tool, headers):
    """Deals `count` calls out to the nodes in turn."""
    return [one.client.call(tool, headers=headers).status for one in islice(cycle(nodes), count)]


def test_token_has_one_limit_across_nodes(node, other_node, upstream, service):
    nodes = [node, other_node]

    assert statuses(nodes, 102, "search", bearer("first")) == [200] * 100 + [429] * 2
    assert len(upstream.bodies()) == 100
    assert statuses(nodes, 2, "search", bearer("second")) == [200] * 2
    assert "first" not in repr(service.hits)


@pytest.mark.parametrize("headers", [bearer("first"), {}], ids=["token", "address"])
def test_tool_has_one_limit_across_nodes(node, other_node, headers):
    nodes = [node, other_node]

    assert statuses(nodes, 7, "send_email", headers) == [200] * 5 + [429] * 2
    assert statuses(nodes, 2, "search", headers) == [200] * 2


def test_refused_call_costs_no_quota_and_never_reaches_the_server(node, upstream, service):
    node.enforce()

    assert kind(node.client.call("delete_record", headers=bearer("a")).json) == "mcp_blocked_tool"
    assert (service.hits, upstream.received()) == ({}, [])


def test_node_keeps_its_own_limit_without_the_service(node, service):
    node.enforce()
    service.stop()

    assert statuses([node], 121, "search", bearer("first")) == [200] * 120 + [429]


def test_large_messages_pass_the_other_filters_unchanged(node, upstream):
    node.enforce()
    sent = encode(call("echo", {"text": prose(250_000)}))
    upstream.response = answering(prose(6 << 20))

    assert node.client.post(sent, bearer("first")).body == upstream.response.body
    assert upstream.bodies() == [sent]


def test_access_log_has_the_verdict_and_joins_with_events(node):
    node.client.call("search", headers=bearer("first"))
    node.client.call("delete_record", headers=bearer("first"))
    node.enforce()
    node.client.call("delete_record", headers=bearer("first"))

    entries = node.access_log(3)
    fields = ("mcp.method.name", "gen_ai.tool.name", "mcp_shield.verdict")
    assert [tuple(entry[field] for field in fields) for entry in entries] == [
        ("tools/call", "search", "allowed"),
        ("tools/call", "delete_record", "logged"),
        ("tools/call", "delete_record", "blocked"),
    ]
    assert [(entry["request_id"], entry["mcp_shield.token"]) for entry in entries[1:]] == [
        (found["request_id"], found["token"]) for found in node.envoy.events()
    ]


def test_open_stream_outlives_an_update_under_its_old_policy(node, upstream):
    updated = threading.Event()
    first, poisoned, last = result("first", 1), result(INJECTION, 2), result("last", 3)

    def stream():
        yield event(first) + event(poisoned)[:40]
        updated.wait()
        yield event(poisoned)[40:] + event(last)

    node.enforce()
    upstream.response = Response(stream(), SSE)
    with closing(node.client.open("GET")) as channel:
        channel.read_until(b"first")
        node.update('["delete_record"], "inspect_responses": "block"', '["search"]')
        assert kind(node.client.call("search").json) == "mcp_blocked_tool"
        updated.set()
        reply = channel.read_all()

    before, replaced, after = messages_in(reply.body)
    assert (before, kind(replaced), after, reply.complete) == (first, "mcp_injection", last, True)


def test_update_keeps_rate_counts(node):
    node.enforce()
    assert statuses([node], 3, "search", bearer("first")) == [200] * 3

    node.update('"rate_per_token": 120', '"rate_per_token": 4')

    assert statuses([node], 2, "search", bearer("first")) == [200, 429]


def test_faulty_update_is_rejected_and_the_old_policy_holds(node):
    node.enforce()

    node.update("tools_denied", "tool_denied", outcome="rejected")

    assert "tool_denied" in node.envoy.log()
    assert kind(node.client.call("delete_record").json) == "mcp_blocked_tool"
