"""Rate limits: whose requests count together, and that the count is exact."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from harness import expect
from harness.credentials import bearer
from harness.envoy import Setup
from harness.expect import cases
from harness.messages import call, endpoint, policy

ECHO = call("echo")
ALICE, BOB = bearer("alice"), bearer("bob")


def statuses(client, count, headers=(), body=ECHO, path="/mcp"):
    return [client.post(body, headers, path).status for _ in range(count)]


def test_request_over_the_rate_is_refused(guard, mode):
    shield = guard(policy(mode, rate_per_token=2))

    expect.allowed(shield, ECHO, ALICE)
    expect.allowed(shield, ECHO, ALICE)
    expect.refused(shield, ECHO, expect.RATE_LIMITED, ALICE, id=None)
    expect.allowed(shield, ECHO, BOB)


def test_refusal_says_when_to_retry_and_spares_the_server(guard):
    shield = guard(policy(rate_per_token=1))
    shield.client.post(ECHO, ALICE)

    reply = expect.stopped(shield, ECHO, ALICE)

    assert 1 <= int(reply.header("retry-after")) <= 60
    assert shield.upstream.received() == []


def test_rate_of_zero_is_no_limit(guard):
    assert statuses(guard(policy(rate_per_token=0)).client, 5) == [200] * 5


@cases(
    "headers",
    {
        "case of the scheme": {"authorization": "bEaReR alice"},
        "spaces": {"authorization": "Bearer   alice"},
        "tab": {"authorization": "Bearer\talice"},
        "extra word": {"authorization": "Bearer alice 123"},
        "second line": [*ALICE.items(), *BOB.items()],
    },
)
def test_spellings_of_one_token_share_its_count(guard, headers):
    shield = guard(policy(rate_per_token=1))
    shield.client.post(ECHO, ALICE)

    assert expect.stopped(shield, ECHO, headers).status in (400, 429)


def test_tokens_that_differ_in_case_are_two_tokens(guard):
    client = guard(policy(rate_per_token=1)).client
    assert statuses(client, 1, ALICE) + statuses(client, 1, bearer("Alice")) == [200, 200]


def test_without_a_token_the_address_counts(guard):
    client = guard(policy(rate_per_token=1)).client

    assert statuses(client, 2) == [200, 429]
    assert statuses(client, 1, {"x-forwarded-for": "203.0.113.9"}) == [429]
    assert statuses(replace(client, address="127.0.0.2"), 2) == [200, 429]


def test_batch_counts_once_for_each_member(guard):
    client = guard(policy(rate_per_token=4)).client

    assert statuses(client, 1, ALICE, [call("echo", id=n) for n in range(3)]) == [200]
    assert statuses(client, 2, ALICE) == [200, 429]


def test_batch_that_crosses_the_rate_is_stopped(guard):
    shield = guard(policy(rate_per_token=2))

    reply = expect.stopped(shield, [call("echo", id=n) for n in range(3)], ALICE)

    assert b"mcp.rate_limited" in reply.body


def test_refused_requests_count_too(guard):
    assert statuses(guard(policy(rate_per_token=2)).client, 3, body=b"{") == [400, 400, 429]


def test_each_endpoint_and_host_counts_apart(guard):
    endpoints = [endpoint(prefix, rate_per_token=1) for prefix in ("/a", "/b")]
    site = {"mode": "enforce", "endpoints": endpoints}
    client = guard(site | {"hosts": {"other.example": site}}).client

    assert statuses(client, 2, ALICE, path="/a") == [200, 429]
    assert statuses(client, 2, ALICE, path="/b") == [200, 429]
    assert statuses(replace(client, host="other.example"), 2, ALICE, path="/a") == [200, 429]
    assert statuses(replace(client, host="unlisted.example"), 1, ALICE, path="/a") == [429]


def test_count_survives_a_policy_update(guard):
    shield = guard(policy(rate_per_token=1))
    shield.client.post(ECHO, ALICE)

    shield.update(policy(rate_per_token=2))

    assert statuses(shield.client, 2, ALICE) == [200, 429]


def test_count_is_exact_across_two_workers(guard):
    shield = guard(policy(rate_per_token=150), Setup(workers=2))

    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda _: shield.client.post(ECHO, ALICE), range(400))

    assert Counter(reply.status for reply in replies) == {200: 150, 429: 250}
    assert len(shield.upstream.bodies()) == 150
    connections = shield.envoy.stats(r"listener\.127.*worker_\d\.downstream_cx_total")
    assert [count > 0 for count in connections.values()] == [True, True]


def test_jsonrpc_reply_carries_the_id(guard, mode):
    shield = guard(policy(mode, rate_per_token=1, rate_limit_reply="jsonrpc"))
    shield.client.post(ECHO)

    expect.refused(shield, call("echo", id="x"), expect.RATE_LIMITED._replace(status=200), id="x")


@pytest.mark.parametrize(("reply", "status"), [("http", 429), ("jsonrpc", 200)])
def test_tool_has_a_further_limit_for_each_token(guard, mode, reply, status):
    shield = guard(policy(mode, rate_per_tool={"send": 1, "pay": 1}, rate_limit_reply=reply))

    expect.allowed(shield, call("send"), ALICE)
    expect.refused(shield, call("send"), expect.RATE_LIMITED._replace(status=status), ALICE)
    expect.allowed(shield, call("pay"), ALICE)
    expect.allowed(shield, ECHO, ALICE)
    expect.allowed(shield, call("send"), BOB)


def test_tool_limit_holds_within_a_batch(guard):
    shield = guard(policy(rate_per_tool={"send": 2}))

    reply = expect.stopped(shield, [call("send", id=n) for n in range(3)])

    assert b"mcp.rate_limited" in reply.body
