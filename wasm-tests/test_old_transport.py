"""HTTP+SSE of 2024-11-05: calls go to a second path, and all results come on one GET."""

import pytest

from harness import expect
from harness.messages import BLOCK_BOTH, INJECTION, call, endpoint, event, messages_in, result
from harness.upstream import SSE, Response

ANNOUNCEMENT = (
    b"event: endpoint\r\ndata: /messages/?session_id=5f0c1e7a9b3d4c2e8a6f1b0d7c9e3a54\r\n\r\n"
)


def both_paths(mode="enforce"):
    paths = ("/sse", "/messages")
    endpoints = [endpoint(path, tools_denied=["drop"], **BLOCK_BOTH) for path in paths]
    return {"mode": mode, "endpoints": endpoints}


def test_endpoint_event_passes_and_results_are_inspected(guard):
    shield = guard(both_paths())
    clean = ANNOUNCEMENT + event(result("ok"))
    shield.upstream.response = Response(clean + event(result(INJECTION, id=2)), SSE)

    stream = shield.client.get("/sse").body

    assert stream.startswith(clean)
    [replaced] = messages_in(stream.removeprefix(clean))
    expect.error(replaced, expect.INJECTED, id=2)


def test_accepted_call_gets_the_servers_202(guard):
    shield = guard(both_paths())
    shield.upstream.response = Response(b"Accepted", {}, 202)

    reply = shield.client.post(call("echo"), path="/messages/?session_id=1")

    assert (reply.status, reply.body, shield.events()) == (202, b"Accepted", [])


@pytest.mark.parametrize("path", ["/messages/?session_id=1", "/messages?a=b&sessionId=1"])
def test_refusal_is_a_403_since_clients_ignore_the_body_of_a_200(guard, mode, path):
    cause = expect.TOOL_DENIED._replace(status=403)
    expect.refused(guard(both_paths(mode)), call("drop"), cause, path=path)
