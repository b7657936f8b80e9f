"""Bodies arrive whole and verdicts hold, on each protocol, buffer size and way to end a body."""

import pytest

from harness.messages import call, encode, policy, prose, result
from harness.upstream import Response

KIB = 1024


@pytest.mark.parametrize("size", [10, 1000 * KIB])
def test_clean_exchange_is_unchanged(guard_each_transport, size):
    shield = guard_each_transport(policy(max_request_kb=1024))
    sent, answered = encode(call("echo", {"text": prose(size)})), encode(result(prose(3 * size)))
    shield.upstream.response = Response(answered)

    reply = shield.client.post(sent)

    assert shield.upstream.bodies() == [sent]
    assert (reply.status, reply.complete, reply.body) == (200, True, answered)
    assert bool(reply.trailers) == shield.client.trailers
    assert shield.events() == []
