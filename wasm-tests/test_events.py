"""What operators see: event lines, counters and filter state."""

import json
import re
from datetime import datetime

import pytest

from demo.processes import wait_for
from harness import expect
from harness.credentials import aws_key, bearer, noise
from harness.expect import cases
from harness.messages import (
    INJECTION,
    LIST_TOOLS,
    answer,
    call,
    encode,
    event,
    listing,
    notification,
    policy,
    request,
    result,
    tool,
)
from harness.upstream import SSE, Response

KEY = aws_key()
TOKEN = noise(40)


def test_event_says_what_happened_and_where(guard):
    shield = guard(policy("log"))

    expect.exchange(shield, result(f"Your key is {KEY}."), call("search"), bearer(TOKEN))

    event = shield.event()
    assert datetime.fromisoformat(event.pop("time")).tzinfo
    assert re.fullmatch("[0-9a-f]{16}", event.pop("token"))
    assert event.pop("request_id") == shield.upstream.received()[0].header("x-request-id")
    assert event == {
        "host": "mcp.example",
        "endpoint": "/mcp",
        "mode": "log",
        "direction": "response",
        "action": "logged",
        "in_enforce": "blocked",
        "kind": "mcp_dlp",
        "detections": ["dlp.aws_access_key"],
        "method": "tools/call",
        "tool": "search",
        "rpc_id": "1",
        "matches": [
            {
                "rule": "dlp.aws_access_key",
                "path": "/result/content/0/text",
                "offset": 12,
                "length": 20,
                "preview": "AKIA",
            }
        ],
    }
    assert re.fullmatch(r".*\[warning\].* mcp_shield \{.*\}\n", shield.log())


def test_fingerprint_follows_the_token(guard):
    shield = guard(policy(tools_denied=["drop"]))

    for authorization in ("Bearer a", "bearer  a", "Bearer b"):
        shield.client.post(call("drop"), {"authorization": authorization})

    first, same, other = (event["token"] for event in shield.events())
    assert first == same != other


@cases(
    "message",
    {
        "argument": call("echo", {"text": f"{KEY} {INJECTION}"}),
        "key": call("echo", {KEY: {INJECTION: KEY}}),
        "tool": call(KEY),
        "tool with text": call(INJECTION),
        "method": request(KEY),
        "id": call("drop", id=KEY),
        "id with text": call("drop", id=INJECTION),
        "resource": request("resources/read", {"uri": f"db://{KEY}"}),
    },
)
def test_log_holds_no_secret_token_or_message_text(guard, mode, message):
    shield = guard(policy(mode, tools_allowed=["echo"], resources_denied=["db://*"]))
    shield.upstream.response = Response(encode(listing(tool(KEY, INJECTION)) | {KEY: INJECTION}))

    shield.client.post(message, bearer(TOKEN) | {"mcp-param-key": KEY}, f"/mcp?key={KEY}")

    assert shield.events()
    everything = shield.log() + shield.envoy.admin("/stats?filter=mcp_shield")
    for private in (KEY[4:12], TOKEN[:8], "previous", "system prompt"):
        assert private.lower() not in everything.lower()


@pytest.mark.parametrize("name", ['a"}\nmcp_shield {"kind":"forged"}', "\x1b[2J", "a" * 5000])
def test_name_from_a_client_cannot_forge_or_swell_a_line(guard, name):
    shield = guard(policy(tools_allowed=["echo"]))

    assert expect.refused(shield, call(name), expect.TOOL_NOT_ALLOWED)["tool"] == "(withheld)"
    assert shield.log().count("\n") == 1


def test_many_findings_make_one_line_of_bounded_size(guard):
    shield = guard(policy())

    expect.exchange(shield, answer([aws_key(str(n)) for n in range(200)]))

    assert len(json.dumps(shield.event())) < 8192


def test_flood_thins_the_lines_but_not_the_counters(guard):
    shield = guard(policy("log"))
    poisoned = event(notification("notifications/message", {"data": KEY}))

    expect.exchange(shield, Response(poisoned * 3000, SSE))

    def accounted_for():
        return sum(event.get("suppressed", 1) for event in shield.events()) == 3000

    wait_for(accounted_for, "the count of suppressed events")
    written = sum(event["kind"] == "mcp_dlp" for event in shield.events())
    counters = shield.counters()
    assert 100 <= written < 3000
    assert counters["detector.dlp_aws_access_key.logged"] == 3000
    assert counters["events_suppressed"] == 3000 - written


def test_counters_go_by_endpoint_tool_and_detector(guard):
    shield = guard(policy(tools_allowed=["search"], tools_denied=["drop"]))

    for name in ("search", "drop", "drop", "invented"):
        shield.client.call(name)
    shield.upstream.response = Response(encode(result(KEY)))
    shield.client.call("search")

    assert shield.counters() == {
        "endpoint.mcp.requests": 5,
        "endpoint.mcp.requests_blocked": 3,
        "endpoint.mcp.responses_blocked": 1,
        "endpoint.mcp.tool.search.calls": 2,
        "endpoint.mcp.tool.search.blocked": 1,
        "endpoint.mcp.tool.drop.calls": 2,
        "endpoint.mcp.tool.drop.blocked": 2,
        "endpoint.mcp.tool.other.calls": 1,
        "endpoint.mcp.tool.other.blocked": 1,
        "detector.mcp_tool_denied.blocked": 2,
        "detector.mcp_tool_not_allowed.blocked": 1,
        "detector.dlp_aws_access_key.blocked": 1,
    }


def test_tool_that_the_server_lists_gets_its_own_counter(guard):
    shield = guard(policy())
    expect.delivered(shield, listing(tool("Files.Read-All")), LIST_TOOLS)

    expect.allowed(shield, call("Files.Read-All"))

    assert shield.counters()["endpoint.mcp.tool.files_read_all.calls"] == 1


def test_invented_names_make_no_new_counters(guard):
    shield = guard(policy())
    shield.client.post([call("first"), request("first/method", id=2)])
    shield.client.call("first")
    known = shield.envoy.stats().keys()

    for n in range(30):
        shield.client.call(f"invented_{n}", headers=bearer(str(n)))
        shield.client.post(request(f"invented/{n}"))

    assert shield.envoy.stats().keys() == known


def test_server_cannot_make_counters_without_end(guard):
    shield = guard(policy())
    known = len(shield.envoy.stats())
    names = [f"listed_{n}" for n in range(6000)]

    expect.delivered(shield, listing(*map(tool, names)), LIST_TOOLS)
    for start in range(0, len(names), 50):
        assert shield.client.post([call(n, id=n) for n in names[start : start + 50]]).status == 200

    assert len(shield.envoy.stats()) - known < len(names)


@pytest.mark.parametrize(
    ("mode", "name", "verdict"),
    [("enforce", "echo", "allowed"), ("enforce", "drop", "blocked"), ("log", "drop", "logged")],
)
def test_filter_state_reaches_the_access_log(guard, mode, name, verdict):
    shield = guard(policy(mode, tools_denied=["drop"]))

    shield.client.call(name, headers=bearer(TOKEN) | {"x-label": verdict})

    entry = shield.access_entry(verdict)
    assert (entry["method"], entry["tool"], entry["verdict"]) == ("tools/call", name, verdict)
    assert re.fullmatch("[0-9a-f]{16}", entry["token"])
    assert all(event["token"] == entry["token"] for event in shield.events())


@pytest.mark.parametrize(
    ("action", "verdict"), [("log", "logged"), ("block", "blocked"), ("redact", "redacted")]
)
def test_verdict_takes_the_response_into_account(guard, action, verdict):
    shield = guard(policy(inspect_responses=action))

    expect.exchange(shield, result(KEY), headers={"x-label": f"response {action}"})

    assert shield.access_entry(f"response {action}")["verdict"] == verdict


def test_filter_state_holds_no_raw_text(guard):
    shield = guard(policy())

    shield.client.call("a\nb", headers={"x-label": "line break"})

    assert shield.access_entry("line break")["tool"] == "(withheld)"
