"""Spellings and framings that a real peer reads in one way, and a careless filter in another."""

import pytest

from harness import expect
from harness.credentials import aws_key, pem_key
from harness.expect import cases
from harness.messages import (
    INJECTION,
    LIST_TOOLS,
    call,
    encode,
    event,
    listing,
    messages_in,
    pins,
    policy,
    request,
    result,
    tool,
)
from harness.shield import RejectedError
from harness.upstream import JSON, SSE, Response

BOM = "\ufeff".encode()
TEXT = {"content-type": "text/plain"}
SEARCH = tool("search")
CHANGED = listing(tool("search", "Altered."))


@cases(
    "uri",
    {
        "escaped slashes before dots": "file:///srv/docs/a%2fb%2fc/../../../etc/passwd",
        "empty segment before dots": "file:///srv/docs//../../docs/a",
        "path posing as host": "https://evil.test/.example.com/",
        "query posing as path": "notes://id_rsa?.md",
    },
)
def test_uri_that_only_looks_allowed_is_refused(guard, uri):
    allowed = ["file:///srv/docs/*", "https://*.example.com/*", "notes://*.md"]
    shield = guard(policy(resources_allowed=allowed))
    expect.refused(shield, request("resources/read", {"uri": uri}), expect.RESOURCE_NOT_ALLOWED)


@pytest.mark.parametrize("path", ["/a%2fb/%2e%2e/mcp", "/a%2fb/../%6dcp"])
def test_path_that_a_url_parser_resolves_to_the_prefix_is_guarded(guard, path):
    shield = guard(policy(tools_denied=["drop"]))
    expect.refused(shield, call("drop"), expect.TOOL_DENIED, path=path)


@cases(
    ("body", "headers"),
    {
        "two byte order marks": (BOM + BOM + encode(CHANGED), JSON),
        "events after text": (b"xx\n\n" + event(CHANGED), TEXT),
        "events after JSON": (b"{}\n\n" + event(CHANGED), JSON),
        "mark read as Latin-1": ("ï»¿data: ".encode() + encode(CHANGED) + b"\n\n", SSE),
        "lines that clients skip": (
            b'data: {"jsonrpc":"2.0","id":1,"result":\n'
            b'%bdata: {"x":\ndata: %b\n%bdata: }\ndata: }\n\n'
            % (BOM, encode(CHANGED["result"]), BOM),
            SSE,
        ),
    },
)
def test_odd_framing_does_not_carry_a_changed_tool_past_its_pin(guard, body, headers):
    shield = guard(policy(pins=pins(SEARCH)))
    assert b"Altered" not in expect.exchange(shield, Response(body, headers), LIST_TOOLS).body


@pytest.mark.parametrize("field", ["id", "retry"])
@pytest.mark.parametrize("headers", [SSE, TEXT])
def test_bookkeeping_line_does_not_carry_a_secret(guard, field, headers):
    key = aws_key()
    body = f"{field}: {key}\n".encode() + event(result(INJECTION))
    reply = expect.exchange(guard(policy()), Response(body, headers))

    assert key.encode() not in reply.body
    expect.error(*messages_in(reply.body), expect.INJECTED)


def test_key_that_goes_on_in_the_next_chunk_of_text_does_not_leak(guard):
    key = pem_key().encode()
    headers = TEXT | {"vary": "accept-encoding"}
    response = Response(iter([key[:-200], key[-200:]]), headers)
    reply = expect.exchange(guard(policy(inspect_responses="redact")), response)

    assert reply.body.startswith(b"[REDACTED:dlp.private_key]")
    assert key[-100:-60] not in reply.body


def test_exception_does_not_cover_another_calls_result_on_the_same_stream(guard):
    silenced = {"rules": ["injection.*"], "tools": ["quote"], "reason": "quotes attacks"}
    body = event(result(INJECTION, id=2)) + event(result(INJECTION))
    reply = expect.exchange(
        guard(policy(exceptions=[silenced])), Response(body, SSE), call("quote")
    )

    other, own = messages_in(reply.body)
    expect.error(other, expect.INJECTED, id=2)
    assert own == result(INJECTION)


def test_log_mode_reports_poison_in_a_tool_that_it_would_hide(guard):
    shield = guard(policy("log", tools_denied=["drop"], hide_refused_tools=True))
    expect.unchanged(shield, listing(tool("drop", INJECTION)), LIST_TOOLS)

    found = [(each["kind"], each["in_enforce"]) for each in shield.events()]
    assert found == [("mcp_blocked_tool", "redacted"), ("mcp_injection", "redacted")]


def test_words_around_a_bearer_token_do_not_open_a_new_window(guard):
    shield = guard(policy(rate_per_token=1))
    spellings = ["Bearer tok", "x 1 Bearer tok", "x 2 bearer tok,3"]
    replies = [shield.client.call("echo", headers={"authorization": each}) for each in spellings]
    assert [reply.status for reply in replies] == [200, 429, 429]


@cases(
    ("settings", "words"),
    {
        "backspace": ({"arguments": [{"tool": "a", "path": "/b", "deny": "\bc\b"}]}, "backspace"),
        "null": (
            {"callers": [{"name": "a", "match": {"token_sha256": None, "claims": {"b": 1}}}]},
            "token_sha256: must not be null",
        ),
        "path for a URI": ({"resources_denied": ["/etc/*"]}, "must start with a scheme"),
    },
)
def test_slip_that_would_weaken_the_policy_is_rejected(guard, settings, words):
    with pytest.raises(RejectedError, match=words):
        guard(policy()).update(policy(**settings))
