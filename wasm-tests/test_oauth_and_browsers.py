"""Login and cross-origin requests keep working."""

import pytest

from harness import expect, filters
from harness.credentials import aws_key
from harness.envoy import Setup
from harness.expect import cases
from harness.messages import INJECTION, call, encode, endpoint, policy
from harness.upstream import JSON, Response

CHALLENGE = {"www-authenticate": 'Bearer resource_metadata="https://mcp.example/.well-known/a"'}
FORM = {"content-type": "application/x-www-form-urlencoded"}
WITH_CORS = Setup(before=[filters.CORS], edit=filters.allow_origin)


@pytest.mark.parametrize("status", [401, 403])
@cases("body", {"empty": None, "text": b"Unauthorized", "OAuth": b'{"error":"invalid_token"}'})
def test_challenge_arrives_as_sent(guard, status, body):
    shield = guard(policy())

    reply = expect.exchange(shield, Response(body, CHALLENGE, status))

    assert reply.header("www-authenticate") == CHALLENGE["www-authenticate"]
    assert (reply.body, shield.events()) == (body or b"", [])


def test_challenge_with_a_poisoned_body_keeps_status_and_headers(guard):
    reply = expect.exchange(guard(policy()), Response(INJECTION.encode(), CHALLENGE, 401))

    assert reply.header("www-authenticate") == CHALLENGE["www-authenticate"]
    assert b"previous" not in reply.body


@pytest.mark.parametrize(
    "path",
    [
        "/.well-known/oauth-protected-resource/mcp",
        "/.well-known/oauth-authorization-server",
        "/.well-known/openid-configuration",
        "/mcp/.well-known/openid-configuration",
    ],
)
def test_discovery_passes_even_under_a_root_prefix(guard, path):
    everything = endpoint("/", inspect_responses="block", methods_allowed=["ping"])
    shield = guard({"mode": "enforce", "endpoints": [everything]})
    metadata = {"issuer": "https://id.example", "token_endpoint": "https://id.example/oauth/token"}
    shield.upstream.response = Response(encode(metadata))

    assert shield.client.get(path).json == metadata
    assert shield.events() == []


def test_exempt_path_passes_on_both_legs(guard, mode):
    shield = guard(policy(mode, exempt_paths=["/mcp/token"], rate_per_token=1))
    shield.upstream.response = Response(encode({"access_token": aws_key()}), JSON)

    for path in ("/mcp/token", "/mcp/token?tenant=a"):
        reply = shield.client.post(b"grant_type=authorization_code", FORM, path)
        assert reply.json == {"access_token": aws_key()}

    assert (shield.events(), shield.counters()) == ([], {})


@pytest.mark.parametrize(
    "path",
    ["/mcp/token/..", "/mcp/token/x", "/mcp/tokens", "/mcp?/mcp/token", "/mcp/token/%2e%2e/"],
)
def test_exemption_is_for_the_exact_path(guard, path):
    shield = guard(policy(exempt_paths=["/mcp/token"], tools_denied=["drop"]))
    expect.refused(shield, call("drop"), expect.TOOL_DENIED, path=path)


def test_preflight_needs_no_token_and_is_not_counted(guard):
    shield = guard(policy(rate_per_token=1), WITH_CORS)
    preflight = {"origin": filters.ORIGIN, "access-control-request-method": "POST"}

    for _ in range(3):
        reply = shield.client.request("OPTIONS", headers=preflight)
        assert (reply.status, reply.header("access-control-allow-origin")) == (200, filters.ORIGIN)

    expect.allowed(shield, call("echo"))


def test_own_replies_are_readable_across_origins(guard):
    shield = guard(policy(tools_denied=["drop"], max_request_kb=1, rate_per_token=3), WITH_CORS)
    bodies = [call("drop"), b"{", b" " * 2000, call("echo")]

    replies = [shield.client.post(body, {"origin": filters.ORIGIN}) for body in bodies]

    assert [reply.status for reply in replies] == [200, 400, 413, 429]
    assert {reply.header("access-control-allow-origin") for reply in replies} == {filters.ORIGIN}
