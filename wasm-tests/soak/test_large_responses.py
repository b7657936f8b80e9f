"""Many large responses at once, and clients that read them slowly."""

import time
from collections import Counter
from contextlib import closing
from threading import Barrier

import pytest

from demo.processes import PATIENCE_SECONDS
from harness.messages import INJECTION, call, encode, kind
from harness.upstream import JSON, SSE, Response
from soak.rig import KIB, MIB, assert_memory_levels_off, at_once, large_result, scaled

CLIENTS = scaled(200)


def fetch_all_at_once(shield, size):
    """Every response is unfinished at one moment. Counts (what was sent, what came of it)."""
    bodies = {"clean": large_result(size), "poisoned": large_result(size, INJECTION)}
    all_but_done = Barrier(CLIENTS, timeout=PATIENCE_SECONDS)

    def held_back(body):
        yield memoryview(body)[:-1]
        all_but_done.wait()
        yield body[-1:]

    def fetch(number):
        sent = "poisoned" if number % 4 == 0 else "clean"
        reply = shield.client.call("search", headers={"x-sent": sent})
        assert (reply.status, reply.complete) == (200, True)
        if reply.body == bodies[sent]:
            return sent, "whole"
        assert reply.json["id"] == 1
        return sent, kind(reply.json)

    shield.upstream.response = lambda request: Response(held_back(bodies[request.header("x-sent")]))
    return Counter(at_once(fetch, range(CLIENTS)))


JUDGED = {("clean", "whole"), ("poisoned", "mcp_injection")}
TURNED_AWAY = {("clean", "mcp_uninspected"), ("poisoned", "mcp_uninspected")}


@pytest.mark.parametrize(
    ("size", "outcomes"),
    [(1900 * KIB, JUDGED), (8 * MIB, JUDGED | TURNED_AWAY)],
    ids=["within the budget", "past the budget"],
)
def test_each_large_response_is_judged_or_replaced(shield, size, outcomes):
    def wave(_number):
        seen = fetch_all_at_once(shield, size)
        print(dict(seen))
        assert set(seen) <= outcomes
        assert seen["clean", "whole"]

    # The order of allocations differs from wave to wave, and with it the heap's high-water mark.
    assert_memory_levels_off(shield, wave, slack_mib=64)


@pytest.mark.parametrize("framing", ["json", "sse"])
def test_slow_readers_get_every_byte(shield, framing):
    if framing == "json":
        response = Response(large_result(4 * MIB), JSON)
    else:
        events = (b"id: %d\ndata: %s\n\n" % (n, large_result(4 * KIB)) for n in range(1000))
        response = Response(b"".join(events), SSE)
    shield.upstream.response = response

    def read_slowly(_number):
        with closing(shield.client.open("POST", "/mcp", JSON, encode(call("search")))) as channel:
            time.sleep(1)
            while not channel.incoming.over:
                channel.receive()
                time.sleep(0.1)
        return channel.incoming.complete and channel.incoming.body == response.body

    def wave(_number):
        assert all(at_once(read_slowly, range(scaled(50))))

    assert_memory_levels_off(shield, wave, slack_mib=64)
