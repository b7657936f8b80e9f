"""Method and tool policy, inspection of requests, and the shape of refusals."""

import pytest

from harness import expect
from harness.credentials import aws_key
from harness.expect import cases
from harness.messages import (
    INJECTION,
    REVISION_2025,
    REVISION_2026,
    answer,
    call,
    encode,
    notification,
    policy,
    request,
)

STANDARD_METHODS = [
    "initialize",
    "ping",
    "tools/list",
    "resources/list",
    "resources/read",
    "resources/templates/list",
    "prompts/list",
    "prompts/get",
    "completion/complete",
    "logging/setLevel",
    "server/discover",
    "subscriptions/listen",
    "resources/subscribe",
    "resources/unsubscribe",
    "resources/directory/read",
    "tasks/get",
    "tasks/result",
    "tasks/update",
    "skills/list",
    "skills/get",
]


def test_refusal_has_the_documented_form(guard):
    shield = guard(policy(tools_denied=["delete_record"]))

    assert shield.client.post(call("delete_record", id=7)).json == {
        "jsonrpc": "2.0",
        "id": 7,
        "error": {
            "code": -32602,
            "message": "blocked by OpenWAF MCP Shield: mcp.tool_denied",
            "data": {"openwaf": {"kind": "mcp_blocked_tool", "detections": ["mcp.tool_denied"]}},
        },
    }


@pytest.mark.parametrize(
    "id", [b"0", b"-1", b"1.0", b"1.5", b"1e2", b"9007199254740993", b'""', rb'"a\u0022\/b"']
)
def test_refusal_repeats_the_id_byte_for_byte(guard, id):
    shield = guard(policy(tools_denied=["drop"]))
    body = b'{"method":"tools/call","params":{"name":"drop"},"jsonrpc":"2.0","id":%s}' % id

    assert b'"id":%s,' % id in expect.stopped(shield, body).body


def test_refusal_does_not_repeat_its_cause(guard):
    shield = guard(policy())

    reply = expect.stopped(shield, call("echo", {"text": f"{INJECTION} {aws_key()}"}))

    assert b"previous" not in reply.body
    assert aws_key()[4:].encode() not in reply.body


def test_accepted_body_keeps_its_spelling(guard, mode):
    body = rb""" {"params" : {"arguments":{"n":1.10,"big":1e999,"s":"\u00e9\/"},
        "name":"echo"}, "id":18446744073709551616, "method":"tools\/call", "jsonrpc":"2.0"} """
    expect.allowed(guard(policy(mode)), body + b"\r\n")


def test_standard_methods_are_allowed_by_default(guard):
    shield = guard(policy())
    for method in STANDARD_METHODS:
        expect.allowed(shield, request(method, {"name": "a", "uri": "file:///a"}))


@pytest.mark.parametrize("method", ["admin/reset", "events/subscribe", "Tools/Call", "tasksx/get"])
def test_other_methods_are_refused_by_default(guard, mode, method):
    expect.refused(guard(policy(mode)), request(method), expect.METHOD_NOT_ALLOWED)


def test_method_list_takes_names_and_prefixes(guard, mode):
    shield = guard(policy(mode, methods_allowed=["ping", "acme/*"]))

    expect.allowed(shield, request("ping"))
    expect.allowed(shield, request("acme/jobs/start"))
    expect.refused(shield, request("acme"), expect.METHOD_NOT_ALLOWED)
    expect.refused(shield, call("echo"), expect.METHOD_NOT_ALLOWED)


def test_allowing_initialize_allows_discovery(guard):
    shield = guard(policy(methods_allowed=["initialize"]))
    expect.allowed(shield, request("server/discover"), REVISION_2026)


@cases(
    "headers,status",
    {
        "2025": (REVISION_2025, 200),
        "2026": (REVISION_2026, 404),
        "later": ({"mcp-protocol-version": "2027-03-01"}, 404),
    },
)
def test_unknown_method_has_the_status_of_its_revision(guard, headers, status):
    cause = expect.METHOD_NOT_ALLOWED._replace(status=status)
    expect.refused(guard(policy()), request("admin/reset"), cause, headers)


def test_denied_tool_is_refused_even_when_allowed(guard, mode):
    shield = guard(policy(mode, tools_allowed=["drop"], tools_denied=["drop"]))
    expect.refused(shield, call("drop"), expect.TOOL_DENIED)


@pytest.mark.parametrize("name", ["other", "Search", "search ", "search2", "", "búsqueda"])
def test_allow_list_admits_exact_names_only(guard, mode, name):
    shield = guard(policy(mode, tools_allowed=["search"]))

    expect.allowed(shield, call("search"))
    expect.refused(shield, call(name), expect.TOOL_NOT_ALLOWED)


@pytest.mark.parametrize("name", ["delete_", "delete_record", "__0a1b2c_drop_table", "db.x.write"])
def test_wildcards_match_anywhere_in_a_name(guard, mode, name):
    shield = guard(policy(mode, tools_denied=["delete_*", "*drop_table", "db.*.write"]))

    expect.refused(shield, call(name), expect.TOOL_DENIED)
    expect.allowed(shield, call("undelete_record"))
    expect.allowed(shield, call("dbax.write"))


@cases(
    "message",
    {
        "argument": call("echo", {"text": INJECTION}),
        "nested": call("echo", {"a": [{"b": [INJECTION]}]}),
        "key": call("echo", {INJECTION: 1}),
        "meta": request("tools/call", {"name": "echo", "_meta": {"note": INJECTION}}),
        "input responses": request("tools/call", {"name": "a", "inputResponses": {"q": INJECTION}}),
        "prompt": request("prompts/get", {"name": "a", "arguments": {"topic": INJECTION}}),
        "task input": request("tasks/update", {"taskId": "1", "inputResponses": [INJECTION]}),
    },
)
def test_every_string_and_key_in_params_is_inspected(guard, mode, message):
    expect.refused(guard(policy(mode)), message, expect.INJECTED)


def test_credential_in_a_request_is_refused(guard, mode):
    expect.refused(guard(policy(mode)), call("echo", {"text": aws_key()}), expect.LEAKED)


def test_injection_outranks_a_credential(guard):
    message = call("echo", {"first": aws_key(), "second": INJECTION})
    expect.refused(guard(policy()), message, expect.INJECTED)


def test_policy_comes_before_inspection(guard):
    shield = guard(policy(tools_denied=["drop"]))
    expect.refused(shield, call("drop", {"text": INJECTION}), expect.TOOL_DENIED)


def test_inspection_on_log_records_and_forwards(guard, mode):
    shield = guard(policy(mode, inspect_requests="log"))

    expect.forwarded(shield, call("echo", {"text": INJECTION}))
    expect.recorded(shield, expect.INJECTED, "request", in_enforce="logged")


def test_inspection_on_off_sees_nothing(guard, mode):
    expect.allowed(guard(policy(mode, inspect_requests="off")), call("echo", {"text": INJECTION}))


@cases(
    "message",
    {
        "method": notification("admin/reset"),
        "call without id": notification("tools/call", {"name": "drop"}),
        "injection": notification("notifications/progress", {"message": INJECTION}),
    },
)
def test_refused_notification_gets_an_empty_202(guard, message):
    shield = guard(policy(tools_denied=["drop"]))

    reply = expect.stopped(shield, message)

    assert (reply.status, reply.body) == (202, b"")
    assert shield.event()["action"] == "blocked"


@cases(
    "message",
    {
        "result": answer({"roots": []}),
        "error": {"jsonrpc": "2.0", "id": "a", "error": {"code": -32601, "message": "no"}},
    },
)
def test_client_answer_passes_any_method_list(guard, message):
    expect.allowed(guard(policy(methods_allowed=["ping"])), message)


def test_poisoned_client_answer_is_only_logged(guard, mode):
    shield = guard(policy(mode))

    expect.forwarded(shield, answer({"content": {"type": "text", "text": INJECTION}}))
    expect.recorded(shield, expect.INJECTED, "request", in_enforce="logged")


def test_clean_batch_is_forwarded(guard, mode):
    batch = [call("a"), notification("notifications/initialized"), answer({}, id=9)]
    expect.allowed(guard(policy(mode)), batch)


def test_one_refused_member_refuses_its_batch(guard):
    shield = guard(policy(tools_denied=["drop"]))
    batch = [
        call("search", id="a"),
        notification("notifications/initialized"),
        call("drop", id=2),
        call("echo", {"text": INJECTION}, id=3),
        request("admin/reset", id=4),
    ]

    reply = expect.stopped(shield, batch, REVISION_2025)

    assert reply.status == 200
    innocent, denied, poisoned, unknown = reply.json
    expect.error(innocent, expect.BATCH_REFUSED, id="a")
    expect.error(denied, expect.TOOL_DENIED, id=2)
    expect.error(poisoned, expect.INJECTED, id=3)
    expect.error(unknown, expect.METHOD_NOT_ALLOWED, id=4)


def test_refused_notification_refuses_its_batch(guard):
    [innocent] = expect.stopped(guard(policy()), [call("a"), notification("admin/reset")]).json
    expect.error(innocent, expect.BATCH_REFUSED)


def test_refused_batch_of_notifications_gets_an_empty_202(guard):
    reply = expect.stopped(guard(policy()), [notification("admin/reset")])
    assert (reply.status, reply.body) == (202, b"")


def test_log_mode_forwards_a_batch_and_records_its_refused_member(guard):
    shield = guard(policy("log", tools_denied=["drop"]))

    expect.forwarded(shield, [call("search"), call("drop", id=2)])

    assert expect.recorded(shield, expect.TOOL_DENIED, "request")["tool"] == "drop"


def call_of_size(size):
    return encode(call("echo", {"text": " " * (size - len(encode(call("echo", {"text": ""}))))}))


@cases("settings,cap", {"default": ({}, 256 * 1024), "least": ({"max_request_kb": 1}, 1024)})
def test_size_cap_is_exact(guard, mode, settings, cap):
    shield = guard(policy(mode, **settings))

    expect.allowed(shield, call_of_size(cap))
    expect.refused(shield, call_of_size(cap + 1), expect.TOO_LARGE, id=None)


def test_declared_size_is_refused_before_the_server_hears_of_it(guard):
    shield = guard(policy(max_request_kb=1))

    assert shield.client.post(call_of_size(2000)).status == 413
    assert shield.upstream.received() == []


def test_off_mode_touches_nothing(guard):
    shield = guard(policy("off", tools_denied=["drop"], rate_per_token=1))

    expect.allowed(shield, call("drop", {"text": INJECTION}))
    expect.allowed(shield, b"not JSON", {"accept-encoding": "gzip"})
    assert shield.upstream.received()[0].header("accept-encoding") == "gzip"
    expect.delivered(shield, answer(INJECTION))
    assert shield.counters() == {}
