"""Which requests an endpoint covers, by host, path and HTTP method."""

from contextlib import closing
from dataclasses import replace

import pytest

from harness import expect
from harness.envoy import Setup
from harness.expect import cases
from harness.messages import INJECTION, call, encode, endpoint, policy, refusal, result
from harness.upstream import Response

DROP = call("drop")
DENY_DROP = policy(tools_denied=["drop"])


@pytest.mark.parametrize(
    "path",
    [
        r"/mcp",
        r"/mcp/",
        r"/mcp/a/b",
        r"/mcp?a=b",
        r"/MCP",
        r"/%6dcp",
        r"/%4DCP",
        r"//mcp",
        r"/./mcp",
        r"/a/../mcp",
        r"/../mcp",
        r"/a/%2e%2e/mcp",
        r"/a\..\mcp",
        r"/mcp;a=b",
        r"/;a/mcp",
        r"/a/..;/mcp",
        r"/mcp%2fx",
        r"/a%2f..%2fmcp",
        r"/mcp/../a",
    ],
)
def test_every_reading_of_the_path_is_covered(guard, path):
    expect.refused(guard(DENY_DROP), DROP, expect.TOOL_DENIED, path=path)


@pytest.mark.parametrize("path", ["/", "/mcpx", "/mcp-admin", "/a/mcp", "/a?next=/mcp", "/%zz"])
def test_other_paths_pass_untouched(guard, path):
    shield = guard(DENY_DROP)
    shield.upstream.response = Response(encode(result(INJECTION)))

    reply = shield.client.post(DROP, {"accept-encoding": "gzip"}, path)

    [received] = shield.upstream.received()
    assert (received.body, received.header("accept-encoding")) == (encode(DROP), "gzip")
    assert reply.body == shield.upstream.response.body
    assert reply.header("content-length") == str(len(reply.body))
    assert (shield.events(), shield.counters()) == ([], {})


def test_root_prefix_covers_any_path(guard):
    shield = guard({"mode": "enforce", "endpoints": [endpoint("/", tools_denied=["drop"])]})
    expect.refused(shield, DROP, expect.TOOL_DENIED, path="/anything")


@pytest.mark.parametrize("order", [1, -1])
def test_longest_prefix_wins(guard, order):
    endpoints = [endpoint("/mcp", tools_denied=["drop"]), endpoint("/mcp/admin")][::order]
    shield = guard({"mode": "enforce", "endpoints": endpoints})

    expect.allowed(shield, DROP, path="/mcp/admin/x")
    expect.refused(shield, DROP, expect.TOOL_DENIED, path="/mcp/administrator")


@cases(
    "host,guarded",
    {
        "exact": ("open.example", False),
        "case": ("OPEN.Example", False),
        "port": ("open.example:8443", False),
        "trailing dot": ("open.example.:443", False),
        "subdomain": ("a.open.example", True),
        "address": ("[::1]:8080", True),
    },
)
def test_host_replaces_the_top_level_whole(guard, host, guarded):
    shield = guard(DENY_DROP | {"hosts": {"Open.example": policy()}})
    shield.client = replace(shield.client, host=host)

    assert ("error" in shield.client.post(DROP).json) == guarded


def test_host_has_its_own_mode(guard):
    shield = guard(policy("off") | {"hosts": {"live.example": DENY_DROP}})
    expect.allowed(shield, DROP)

    shield.client = replace(shield.client, host="live.example")
    expect.error(expect.stopped(shield, DROP).json, expect.TOOL_DENIED)
    assert shield.counters()["endpoint.live_example_mcp.requests_blocked"] == 1


@pytest.mark.parametrize("method", ["GET", "DELETE", "OPTIONS"])
def test_other_http_methods_are_neither_refused_nor_counted(guard, method):
    shield = guard(policy(methods_allowed=["ping"], rate_per_token=1))

    assert [shield.client.request(method).status for _ in range(3)] == [200] * 3
    assert len(shield.upstream.received()) == 3
    assert shield.events() == []


def test_lower_case_post_is_covered(guard):
    shield = guard(DENY_DROP)

    reply = replace(shield.client, http2=True).request("post", body=encode(DROP))

    expect.error(reply.json, expect.TOOL_DENIED)


def test_unlisted_http_method_is_not_covered(guard):
    shield = guard(
        {"mode": "enforce", "endpoints": [DENY_DROP["endpoints"][0] | {"methods": ["POST"]}]}
    )
    shield.upstream.response = Response(encode(result(INJECTION)))

    assert shield.client.get().json == result(INJECTION)
    assert shield.events() == []


def test_protocol_headers_pass_both_ways(guard):
    headers = {"mcp-session-id": "s-1", "mcp-protocol-version": "2025-11-25", "last-event-id": "9"}
    shield = guard(policy())

    reply = expect.exchange(shield, Response(encode(result(INJECTION)), headers), headers=headers)

    [received] = shield.upstream.received()
    assert {name: received.header(name) for name in headers} == headers
    assert {name: reply.header(name) for name in headers} == headers


@pytest.mark.parametrize(
    "name",
    [
        "authorization",
        "content-type",
        "mcp-protocol-version",
        "mcp-name",
        "x-request-id",
        "x-other",
    ],
)
def test_header_that_is_not_utf8_does_no_harm(guard, name):
    shield = guard(policy(tools_denied=["drop"], rate_per_token=9))
    headers = {name: "a\xff\xfe"}

    expect.stopped(shield, DROP, headers)
    shield.upstream.response = Response(encode(result(INJECTION)), headers, trailers={"x": "\xff"})
    assert b"previous" not in shield.client.call("search").body


def test_path_that_is_not_utf8_is_covered(guard):
    shield = guard(DENY_DROP)
    shield.client = replace(shield.client, http2=True)
    expect.stopped(shield, DROP, path="/mcp/\xff")


def test_connect_request_without_a_path_does_no_harm(guard):
    shield = guard(DENY_DROP)

    with closing(replace(shield.client, http2=True).connect()) as channel:
        channel.send_headers([(":method", "CONNECT"), (":authority", "mcp.example:80")], True)
        assert channel.read_until().status == 404


def enable_websockets(bootstrap):
    bootstrap.manager["upgrade_configs"] = [{"upgrade_type": "websocket"}]


@cases(
    "mode,path,status",
    {
        "enforce": ("enforce", "/mcp", 400),
        "log": ("log", "/mcp", 426),
        "other": ("enforce", "/", 426),
    },
)
def test_protocol_upgrade_is_refused_where_enforced(guard, mode, path, status):
    shield = guard(policy(mode), Setup(edit=enable_websockets))
    shield.upstream.response = Response(b"", status=426, early=True)

    reply = shield.client.get(path, {"connection": "upgrade", "upgrade": "websocket"})

    assert reply.status == status
    assert [event["detections"] for event in shield.events()] == [["mcp.upgrade"]] * (path != "/")
    if status == 400:
        assert refusal(reply.json)[1:] == ("mcp_invalid", ["mcp.upgrade"])


def test_path_that_reads_as_two_endpoints_is_refused(guard, mode):
    endpoints = [endpoint("/strict", tools_denied=["drop"]), endpoint("/lenient")]
    shield = guard({"mode": mode, "endpoints": endpoints})
    cause = expect.INVALID_JSONRPC._replace(detection="mcp.ambiguous_path")

    expect.refused(shield, call("echo"), cause, path="/strict/../lenient", id=None)


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_body_of_a_get_or_delete_passes_unread(guard, method):
    shield = guard(policy())

    assert shield.client.request(method, body=b"not JSON").status == 200
    assert shield.upstream.bodies() == [b"not JSON"]
