"""What the filter and a server could read differently is refused, or read the server's way."""

import base64
import gzip

import pytest

from harness import expect
from harness.expect import cases
from harness.messages import REVISION_2025, REVISION_2026, call, encode, policy, refusal, request

ECHO = encode(call("echo"))


def with_params(params):
    return b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":%s}' % params


def with_value(value):
    return with_params(b'{"name":"echo","arguments":{"value":%s}}' % value)


def with_member(member):
    return ECHO[:-1] + b"," + member + b"}"


def with_id(id):
    return b'{"jsonrpc":"2.0","method":"ping","id":%s}' % id


def assert_invalid(shield, body, headers=(), cause=None):
    """Without a `cause`, either of the two codes for an invalid message will do."""
    if shield.enforcing:
        reply = expect.stopped(shield, body, headers)
        causes = [cause] if cause else [expect.INVALID_JSON, expect.INVALID_JSONRPC]
        assert reply.status == 400
        assert refusal(reply.json) in [(c.code, c.kind, [c.detection]) for c in causes]
    else:
        expect.forwarded(shield, body, headers)
    expect.recorded(shield, cause or expect.INVALID_JSON._replace(detection="mcp.*"), "request")


@cases(
    "body",
    {
        "text": b"hello",
        "form": b"method=tools%2Fcall&name=drop",
        "white space": b" \r\n",
        "cut short": ECHO[:-1],
        "trailing text": ECHO + b"x",
        "second message": ECHO + b"\n" + encode(call("drop")),
        "byte order mark": b"\xef\xbb\xbf" + ECHO,
        "UTF-16": ECHO.decode().encode("utf-16"),
        "UTF-16 without a mark": ECHO.decode().encode("utf-16-le"),
        "invalid UTF-8": with_value(b'"\xff"'),
        "overlong UTF-8": with_value(b'"\xc0\xa2"'),
        "raw control character": with_value(b'"a\nb"'),
        "unknown escape": with_value(rb'"\x41"'),
        "NaN": with_value(b"NaN"),
        "Infinity": with_value(b"-Infinity"),
        "leading zero": with_value(b"01"),
        "trailing comma": with_value(b"[1,]"),
        "comment": with_value(b"/**/1"),
    },
)
def test_what_is_not_json_is_refused(guard, mode, body):
    assert_invalid(guard(policy(mode)), body, cause=expect.INVALID_JSON)


@cases(
    "body",
    {
        "number": b"1",
        "string": b'"ping"',
        "empty object": b"{}",
        "empty batch": b"[]",
        "no version": b'{"id":1,"method":"ping"}',
        "other version": b'{"jsonrpc":"1.0","id":1,"method":"ping"}',
        "method is no string": b'{"jsonrpc":"2.0","id":1,"method":["ping"]}',
        "id is null": with_id(b"null"),
        "id is an object": with_id(b"{}"),
        "id is a boolean": with_id(b"true"),
        "method and result": with_member(b'"result":{}'),
        "method and error": with_member(b'"error":{"code":1,"message":""}'),
        "params is an array": with_params(b'["drop"]'),
        "no params": b'{"jsonrpc":"2.0","id":1,"method":"tools/call"}',
        "no name": with_params(b"{}"),
        "name is no string": with_params(b'{"name":["drop"]}'),
        "two methods": with_member(b'"method":"ping"'),
        "two names": with_params(b'{"name":"echo","name":"drop"}'),
        "two names, one escaped": with_params(rb'{"name":"echo","n\u0061me":"drop"}'),
        "duplicate deep inside": with_value(b'[{"a":1,"a":2}]'),
        "duplicate at the very end": with_member(b'"pad":"%s","id":2' % (b"x" * 100_000)),
        "name beside Name": with_params(b'{"name":"echo","Name":"drop"}'),
        "METHOD": with_member(b'"METHOD":"admin/reset"'),
        "long s": with_member('"param\u017f":{"name":"drop"}'.encode()),
        "Arguments": with_params(b'{"name":"echo","Arguments":{}}'),
    },
)
def test_what_is_not_plainly_jsonrpc_is_refused(guard, mode, body):
    assert_invalid(guard(policy(mode)), body, cause=expect.INVALID_JSONRPC)


@cases(
    "body",
    {
        "nesting 5000": with_value(b"[" * 5000 + b"]" * 5000),
        "nesting never closed": b"[" * 200_000,
        "lone surrogate in the method": rb'{"jsonrpc":"2.0","id":1,"method":"tasks/\ud800"}',
        "lone surrogate in the name": with_params(rb'{"name":"drop\ud800"}'),
        "lone surrogate in a key": with_value(rb'{"\udc00":1}'),
    },
)
def test_what_parsers_disagree_on_is_refused(guard, mode, body):
    assert_invalid(guard(policy(mode)), body)


@cases("member", {"number": b"1", "batch": b"[%s]" % ECHO, "no name": with_params(b"{}")})
def test_invalid_member_stops_its_batch(guard, member):
    shield = guard(policy())

    reply = expect.stopped(shield, b"[%s,%s]" % (ECHO, member))

    assert b"mcp.invalid_jsonrpc" in reply.body


@cases("body", {"no length": None, "length 0": b""})
def test_post_without_a_body_is_refused(guard_each_transport, body):
    shield = guard_each_transport(policy())

    reply = shield.client.request("POST", body=body)

    assert reply.status == 400
    expect.error(reply.json, expect.INVALID_JSON, id=None)
    assert not any(request.complete for request in shield.upstream.received())


@cases(
    "body",
    {
        "lone surrogate in a value": with_value(rb'"a\ud800b"'),
        "huge number": with_value(b"1e999"),
        "nesting 150": with_value(b"[" * 150 + b"]" * 150),
        "keys in arguments that differ in case": with_value(b'{"name":1,"Name":2}'),
        "one key in two objects": with_value(b'[{"a":1},{"a":2}]'),
        "escaped NUL": with_value(rb'"\u0000"'),
    },
)
def test_unusual_but_unambiguous_json_is_forwarded(guard, body):
    expect.allowed(guard(policy()), body)


def test_escapes_do_not_hide_a_method_or_name(guard, mode):
    body = rb'{"jsonrpc":"2.0","id":1,"m\u0065thod":"tools\/call","params":{"name":"dr\u006fp"}}'
    expect.refused(guard(policy(mode, tools_denied=["drop"])), body, expect.TOOL_DENIED)


@pytest.mark.parametrize(
    "content_type",
    [
        "Application/JSON",
        "application/json-rpc",
        "text/plain",
        "multipart/form-data; boundary=x",
        "application/json;charset=UTF-8",
        'application/json; Charset="utf-8"',
    ],
)
def test_post_is_checked_whatever_its_type(guard, content_type):
    shield = guard(policy(tools_denied=["drop"]))

    expect.allowed(shield, ECHO, {"content-type": content_type})
    expect.refused(shield, call("drop"), expect.TOOL_DENIED, {"content-type": content_type})


def test_post_without_a_type_is_checked(guard):
    shield = guard(policy(tools_denied=["drop"]))
    expect.error(shield.client.request("POST", body=encode(call("drop"))).json, expect.TOOL_DENIED)


def test_post_labelled_grpc_is_still_stopped(guard):
    shield = guard(policy(tools_denied=["drop"]))

    reply = expect.stopped(shield, call("drop"), {"content-type": "application/grpc"})

    assert "mcp.tool_denied" in reply.header("grpc-message")


@cases(
    "headers",
    {
        "UTF-7": {"content-type": "application/json; charset=utf-7"},
        "quoted": {"content-type": 'application/json;CHARSET="UTF-16"'},
        "two charsets": {"content-type": "application/json; charset=utf-8; charset=utf-7"},
        "two types": [("content-type", "application/json"), ("content-type", "text/plain")],
        "coding": {"content-encoding": "br"},
        "two codings": [("content-encoding", "identity"), ("content-encoding", "gzip")],
    },
)
def test_headers_that_change_how_the_body_reads_are_refused(guard, mode, headers):
    assert_invalid(guard(policy(mode)), encode(call("+AGQ-rop")), headers)


def test_compressed_request_is_refused(guard, mode):
    assert_invalid(guard(policy(mode)), gzip.compress(ECHO), {"content-encoding": "gzip"})


def test_identity_coding_is_accepted(guard):
    expect.allowed(guard(policy()), ECHO, {"content-encoding": "Identity"})


def wrapped(text):
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="


@cases(
    "message,headers",
    {
        "tool": (call("echo"), {"mcp-method": "tools/call", "mcp-name": "echo"}),
        "wrapped": (call("búsqueda"), {"mcp-name": wrapped("búsqueda")}),
        "resource": (request("resources/read", {"uri": "file:///a"}), {"mcp-name": "file:///a"}),
        "task": (request("tasks/get", {"taskId": "t1"}), {"mcp-name": "t1"}),
        "absent": (call("echo"), {}),
        "parameter": (call("echo", {"region": "eu"}), {"mcp-param-region": "us"}),
    },
)
def test_mirror_headers_that_agree_are_accepted(guard, message, headers):
    expect.allowed(guard(policy()), message, REVISION_2026 | headers)


@cases(
    "headers",
    {
        "method": [("mcp-method", "tools/list")],
        "name": [("mcp-name", "search")],
        "case": [("mcp-name", "Echo")],
        "wrapped": [("mcp-name", wrapped("search"))],
        "second line": [("mcp-name", "echo"), ("mcp-name", "search")],
    },
)
def test_mirror_headers_that_contradict_the_body_are_refused(guard, mode, headers):
    headers = [*REVISION_2026.items(), *headers]
    expect.refused(guard(policy(mode)), ECHO, expect.HEADER_MISMATCH, headers)


def test_before_2026_only_the_body_counts(guard):
    shield = guard(policy(tools_denied=["drop"]))

    expect.allowed(shield, ECHO, REVISION_2025 | {"mcp-method": "ping", "mcp-name": "drop"})
    expect.refused(shield, call("drop"), expect.TOOL_DENIED, REVISION_2025 | {"mcp-name": "echo"})


def test_batch_has_at_most_1000_members(guard):
    shield = guard(policy())
    pings = [request("ping", id=n) for n in range(1001)]

    expect.allowed(shield, pings[:1000])
    expect.refused(shield, pings, expect.TOO_LARGE, id=None)
