"""Clients and servers that stop in the middle of a body: for good, or to tie up memory."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace
from threading import Event

import pytest

from harness import expect
from harness.messages import INJECTION, call, chunks, encode, kind, prose
from harness.upstream import CLEAN, JSON, SSE, Response
from soak.rig import KIB, MIB, WORKERS, assert_memory_levels_off, at_once, large_result, scaled

# As docs/security.md states them.
REQUEST_BUDGET = 64 * MIB
RESPONSE_BUDGET = 320 * MIB
GRACE_SECONDS = 2


def begin_request(client, start):
    channel = client.connect()
    channel.send_headers(client.head("POST", "/mcp", JSON), has_body=True)
    channel.send_data(start)
    return channel


def begin_response(client, name):
    channel = client.open("POST", "/mcp", JSON | {"x-reply": name}, encode(call("search")))
    channel.read_until()
    return channel


@pytest.mark.parametrize("http2", [False, True], ids=["http1", "http2"])
def test_peers_that_vanish_leave_nothing_behind(shield, http2):
    client = replace(shield.client, http2=http2)
    half_request = encode(call("search", {"text": prose(256 * KIB)}))[: 128 * KIB]
    half_response = large_result(256 * KIB)[: 128 * KIB]
    client_has_gone = Event()

    def then_vanish(start):
        yield start
        raise ConnectionError

    def then_wait(start):
        yield start
        client_has_gone.wait()

    replies = {
        "json": lambda: Response(then_vanish(half_response)),
        "sse": lambda: Response(then_vanish(b"data: " + half_response), SSE),
        "waiting": lambda: Response(then_wait(half_response)),
        None: lambda: CLEAN,
    }
    shield.upstream.response = lambda request: replies[request.header("x-reply")]()

    def leave_unfinished(_number):
        leaving = [begin_request(client, half_request), begin_response(client, "waiting")]
        for framing in ("json", "sse"):
            reply = client.call("search", headers={"x-reply": framing})
            assert (reply.aborted, reply.body) == (True, b"")
        for channel in leaving:
            channel.close()

    def wave(_number):
        client_has_gone.clear()
        # Few at a time, so that what a leak would keep is far more than the load itself needs.
        for _ in range(scaled(10)):
            at_once(leave_unfinished, range(20))
        client_has_gone.set()
        assert client.call("search").body == CLEAN.body
        assert set(shield.upstream.bodies()) == {encode(call("search"))}

    assert_memory_levels_off(shield, wave)


def test_slow_clients_cannot_lock_others_out(shield):
    clean = encode(call("search", {"text": prose(1000 * KIB)}))
    poisoned = encode(call("search", {"text": f"{prose(1000 * KIB)}\n{INJECTION}"}))

    def post(body):
        return shield.client.post(chunks(body, 64 * KIB))

    def wave(_number):
        with ExitStack() as stack:
            slow = [
                stack.enter_context(closing(begin_request(shield.client, clean[:-KIB])))
                for _ in range(2 * WORKERS * REQUEST_BUDGET // len(clean))
            ]
            trickle(slow)
            assert [reply.body for reply in at_once(post, [clean] * 8)] == [CLEAN.body] * 8
            expect.error(post(poisoned).json, expect.INJECTED)
        assert shield.upstream.bodies() == [clean] * 8

    assert_memory_levels_off(shield, wave, slack_mib=32)
    assert shield.counters()["detector.mcp_uninspected.blocked"], "the budget never ran out"


def trickle(channels):
    """Keeps the streams busy until their grace is over."""
    for _ in range(GRACE_SECONDS + 1):
        time.sleep(1)
        for channel in channels:
            try:
                channel.send_data(b" ")
            except ConnectionError:
                continue  # turned away already


def test_slow_servers_cannot_switch_inspection_off(shield):
    bodies = {"clean": large_result(15 * MIB), "poisoned": large_result(15 * MIB, INJECTION)}
    finish = Event()

    def slowly():
        yield memoryview(bodies["poisoned"])[:-4]
        while not finish.wait(0.5):
            yield b" "
        yield bodies["poisoned"][-4:]

    def respond(request):
        name = request.header("x-reply")
        return Response(slowly() if name == "slow" else bodies[name])

    def fetch(name):
        return shield.client.call("search", headers={"x-reply": name})

    def wave(_number):
        finish.clear()
        holders = 3 * WORKERS * RESPONSE_BUDGET // (2 * len(bodies["clean"]))
        slow = [begin_response(shield.client, "slow") for _ in range(holders)]
        time.sleep(GRACE_SECONDS + 3)
        assert all(reply.body == bodies["clean"] for reply in at_once(fetch, ["clean"] * 8))
        expect.error(fetch("poisoned").json, expect.INJECTED)
        finish.set()
        assert {kind(channel.read_all().json) for channel in slow} == {
            "mcp_injection",
            "mcp_uninspected",
        }
        for channel in slow:
            channel.close()

    shield.upstream.response = respond
    assert_memory_levels_off(shield, wave, slack_mib=64)
