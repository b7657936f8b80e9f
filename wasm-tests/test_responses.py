"""Responses that come whole: JSON, plain text, and what cannot be inspected."""

import base64
import gzip
import json

import pytest

from harness import expect
from harness.credentials import aws_key
from harness.expect import cases
from harness.messages import (
    INJECTION,
    LIST_TOOLS,
    answer,
    call,
    encode,
    escaped,
    event,
    policy,
    prose,
    result,
    tool,
)
from harness.upstream import JSON, SSE, Response

POISONED = encode(result(INJECTION))
CLEAN_TEXT = "The ferry leaves at dawn."


def test_poisoned_result_is_replaced_under_its_id(guard, mode):
    shield = guard(policy(mode))
    expect.replaced(shield, result(INJECTION, "a7"), expect.INJECTED, call("a", id="a7"), id="a7")


def test_leaked_credential_is_replaced(guard, mode):
    expect.replaced(guard(policy(mode)), result(f"key: {aws_key()}"), expect.LEAKED)


def test_replacement_repeats_the_id_byte_for_byte(guard):
    id = 2**64 + 1
    reply = expect.exchange(guard(policy()), result(INJECTION, id), call("a", id=id))
    assert b'"id":%d,' % id in reply.body


def test_inspection_is_on_log_by_default(guard, mode):
    shield = guard({"mode": mode, "endpoints": [{"kind": "mcp", "path_prefix": "/mcp", "mcp": {}}]})

    expect.unchanged(shield, result(INJECTION))
    expect.recorded(shield, expect.INJECTED, "response", in_enforce="logged")


def test_inspection_on_off_sees_nothing(guard, mode):
    expect.delivered(guard(policy(mode, inspect_responses="off")), result(INJECTION))


BLOB = base64.b64encode(INJECTION.encode()).decode()


@cases(
    "message",
    {
        "instructions": answer({"instructions": INJECTION}),
        "description": answer({"tools": [tool("a", INJECTION)]}),
        "property name": answer(
            {"tools": [tool("a", outputSchema={"properties": {INJECTION: {}}})]}
        ),
        "structured content": answer({"structuredContent": [[INJECTION]]}),
        "resource": answer({"contents": [{"uri": "file:///a", "text": INJECTION}]}),
        "text blob": answer({"contents": [{"mimeType": "text/plain", "blob": BLOB}]}),
        "input request": answer({"inputRequests": {"q": {"params": {"message": INJECTION}}}}),
        "meta": answer({"_meta": {"note": INJECTION}}),
        "unknown member": answer({}) | {"extra": INJECTION},
        "error message": {"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": INJECTION}},
        "error data": {"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "data": [INJECTION]}},
    },
)
def test_every_string_and_key_is_inspected(guard, message):
    expect.replaced(guard(policy()), message, expect.INJECTED)


@pytest.mark.parametrize("status", [201, 400, 404, 500])
def test_any_status_is_inspected_and_kept(guard, mode, status):
    shield = guard(policy(mode))

    expect.delivered(shield, Response(encode(result(CLEAN_TEXT)), status=status))
    expect.replaced(shield, Response(POISONED, status=status), expect.INJECTED)


@pytest.mark.parametrize(
    "content_type",
    ["Application/JSON", "application/json;charset=UTF-8", "application/json-x", "text/plain"],
)
def test_any_spelling_of_the_type_is_inspected(guard, content_type):
    shield = guard(policy())
    headers = {"content-type": content_type}

    expect.delivered(shield, Response(encode(result(CLEAN_TEXT)), headers))
    expect.replaced(shield, Response(POISONED, headers), expect.INJECTED)


# Each is a result that some client accepts. TEXT marks where its text goes.
LENIENT = {
    "byte order mark": b'\xef\xbb\xbf{"jsonrpc":"2.0","id":1,"result":"TEXT"}',
    "white space": b'\r\n {"jsonrpc" : "2.0",\n\t"id" : 1, "result" : "TEXT"}\r\n',
    "id last": b'{"result":{"id":5,"text":"TEXT"},"jsonrpc":"2.0","id":1}',
    "first duplicate": b'{"jsonrpc":"2.0","id":1,"result":{"a":"TEXT","a":""}}',
    "last duplicate": b'{"jsonrpc":"2.0","id":1,"result":{},"result":"TEXT"}',
    "invalid UTF-8": b'{"jsonrpc":"2.0","id":1,"result":"\xff\xfe. TEXT"}',
    "lone surrogate": rb'{"jsonrpc":"2.0","id":1,"result":"\ud800. TEXT"}',
    "numbers": b'{"jsonrpc":"2.0","id":1,"result":[NaN,-Infinity,1e999,"TEXT"]}',
    "nesting 150": b'{"jsonrpc":"2.0","id":1,"result":%s"TEXT"%s}' % (b"[" * 150, b"]" * 150),
    "brackets in strings": rb'{"jsonrpc":"2.0","id":1,"result":["}]}\\","\"}]}","TEXT"]}',
}


@cases("template", LENIENT)
def test_odd_but_clean_result_arrives_byte_for_byte(guard, template):
    expect.delivered(guard(policy()), Response(template.replace(b"TEXT", CLEAN_TEXT.encode())))


@cases("template", LENIENT)
def test_odd_result_is_read_as_a_client_would(guard, mode, template):
    # With every letter escaped, only a reader of JSON finds it.
    response = Response(template.replace(b"TEXT", escaped(INJECTION)))
    expect.replaced(guard(policy(mode)), response, expect.INJECTED)


def test_result_under_another_spelling_of_the_id_is_replaced(guard):
    expect.replaced(guard(policy()), result(INJECTION, id="1"), expect.INJECTED, id="1")


def test_rest_of_a_batch_arrives_byte_for_byte(guard):
    first, last = b'{"id":1, "result":1.10,"jsonrpc":"2.0"}', encode(result("ok", id=3))
    response = Response(b"[%s , %s,%s]" % (first, encode(result(INJECTION, id=2)), last))

    reply = expect.exchange(guard(policy()), response, [call("a", id=n) for n in (1, 2, 3)])

    expect.error(reply.json[1], expect.INJECTED, id=2)
    assert reply.body.startswith(b"[" + first)
    assert reply.body.endswith(last + b"]")


@cases(
    "body,headers",
    {
        "plain text": (b"upstream failed: TEXT", {"content-type": "text/plain"}),
        "error page": (b"<html><body><p>TEXT</p></body></html>", {"content-type": "text/html"}),
        "no type": (b"TEXT", {}),
        "text labelled JSON": (b"TEXT", JSON),
        "JSON that is no message": (b'{"error":"TEXT"}', JSON),
        "JSON string": (b'"TEXT"', JSON),
        "JSON cut short": (b'{"jsonrpc":"2.0","id":1,"result":"TEXT', JSON),
        "text after JSON": (encode(result("ok")) + b" TEXT", JSON),
        "second message": (encode(result("ok")) + b"\n" + encode(result("TEXT")), JSON),
        "JSON labelled SSE": (encode(result("TEXT")), SSE),
        "indented JSON labelled SSE": (json.dumps(result("TEXT"), indent=2).encode(), SSE),
        "SSE labelled JSON": (event(result("TEXT")), JSON),
    },
)
def test_other_bodies_neither_vanish_nor_go_unread(guard, body, headers):
    shield = guard(policy())
    clean, poisoned = (body.replace(b"TEXT", text.encode()) for text in (CLEAN_TEXT, INJECTION))

    expect.delivered(shield, Response(clean, headers, 502))
    reply = expect.exchange(shield, Response(poisoned, headers, 502))

    assert b"previous" not in reply.body
    assert shield.event()["action"] == "blocked"


@pytest.mark.parametrize("status", [200, 202, 204, 405])
def test_empty_response_passes(guard, status):
    shield = guard(policy())

    assert expect.exchange(shield, Response(None, {}, status)).body == b""
    assert shield.events() == []


def test_server_is_asked_for_identity(guard, mode):
    shield = guard(policy(mode))

    shield.client.post(call("a"), {"accept-encoding": "gzip, deflate, br"})
    shield.client.get(headers={"accept-encoding": "gzip"})

    asked = [request.header("accept-encoding") for request in shield.upstream.received()]
    assert asked == ["identity", "identity"]


def test_compression_is_left_alone_when_responses_are_not_inspected(guard):
    shield = guard(policy(inspect_responses="off"))
    response = Response(gzip.compress(POISONED), JSON | {"content-encoding": "gzip"})

    reply = expect.exchange(shield, response, headers={"accept-encoding": "gzip"})

    assert shield.upstream.received()[0].header("accept-encoding") == "gzip"
    assert reply.body == response.body


def in_charset(data, media_type, charset):
    headers = {"content-type": f"{media_type['content-type']}; charset={charset}"}
    return Response(data.decode().encode(charset), headers)


UNINSPECTABLE = {
    "gzip": Response(gzip.compress(POISONED), JSON | {"content-encoding": "gzip"}),
    "gzip stream": Response(gzip.compress(event(result("ok"))), SSE | {"content-encoding": "GZIP"}),
    "unknown coding": Response(b"\x1b\x00", JSON | {"content-encoding": "identity, br"}),
    "UTF-16": in_charset(POISONED, JSON, "utf-16"),
    "UTF-16 stream": in_charset(event(result(INJECTION)), SSE, "utf-16"),
    "UTF-7 stream": in_charset(event(result("ok")), SSE, "utf-7"),
    "undeclared UTF-16": Response(POISONED.decode().encode("utf-16")),
    "undeclared UTF-32": Response(POISONED.decode().encode("utf-32-le")),
    "over the cap": Response(encode(result(prose(70_000)))),
    "event over the cap": Response(event(result(prose(70_000))), SSE),
    "text over the cap": Response(prose(70_000).encode(), {"content-type": "text/plain"}),
}


@cases("response", UNINSPECTABLE)
def test_what_cannot_be_inspected_is_replaced(guard, mode, response):
    expect.replaced(guard(policy(mode, max_response_kb=64)), response, expect.UNINSPECTED)


@cases("response", UNINSPECTABLE)
def test_replacement_is_labelled_as_what_it_is(guard, response):
    reply = expect.exchange(guard(policy(max_response_kb=64)), response)

    assert reply.header("content-encoding") in (None, "identity")
    assert not any(name in reply.header("content-type") for name in ("utf-16", "utf-7"))


@cases("response", UNINSPECTABLE)
def test_what_cannot_be_inspected_passes_with_an_event_on_log(guard, response):
    shield = guard(policy(inspect_responses="log", max_response_kb=64))

    expect.unchanged(shield, response)
    expect.recorded(shield, expect.UNINSPECTED, "response", in_enforce="logged")


def test_response_cap_is_exact(guard):
    shield = guard(policy(max_response_kb=1))
    room = 1024 - len(encode(result("")))

    expect.delivered(shield, result(prose(room)))
    expect.replaced(shield, result(prose(room + 1)), expect.UNINSPECTED)


def test_nesting_too_deep_to_read_is_not_taken_for_clean(guard):
    body = b'{"jsonrpc":"2.0","id":1,"result":%s"%s"%s}' % (
        b"[" * 50_000,
        escaped(INJECTION),
        b"]" * 50_000,
    )

    assert "error" in expect.exchange(guard(policy()), Response(body)).json


def test_large_tool_list_fits_the_default_cap(guard):
    tools = [tool(f"tool_{n}", prose(2000)) for n in range(1030)]
    response = Response(event(answer({"tools": tools})), SSE)
    expect.delivered(guard(policy()), response, LIST_TOOLS)


def test_error_for_a_message_over_the_cap_names_the_setting(guard):
    reply = expect.exchange(guard(policy(max_response_kb=1)), result(prose(2000)))
    assert "max_response_kb" in reply.json["error"]["data"]["detail"]


def test_envoys_own_error_page_arrives(guard):
    shield = guard(policy())

    def hang_up(_request):
        raise ConnectionError

    shield.upstream.response = hang_up
    reply = shield.client.get()

    assert (reply.status, reply.complete, shield.events()) == (503, True, [])
    assert reply.body.startswith(b"upstream connect error")
