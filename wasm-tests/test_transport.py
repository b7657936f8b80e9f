"""Bodies arrive whole and verdicts hold, on each protocol, buffer size and way to end a body."""

from contextlib import closing

import pytest

from demo.processes import wait_for
from harness import expect
from harness.expect import cases
from harness.messages import INJECTION, call, chunks, encode, event, policy, prose, result
from harness.upstream import JSON, SSE, Response

KIB = 1024
BODY_FORMATS = {"json": (encode, JSON), "sse": (event, SSE)}


@pytest.mark.parametrize("size", [10, 1000 * KIB])
@cases("frame,headers", BODY_FORMATS)
def test_clean_exchange_is_unchanged(guard_each_transport, mode, size, frame, headers):
    shield = guard_each_transport(policy(mode, max_request_kb=1024))
    sent, answered = encode(call("echo", {"text": prose(size)})), frame(result(prose(3 * size)))
    shield.upstream.response = Response(answered, headers)

    reply = shield.client.post(sent)

    assert shield.upstream.bodies() == [sent]
    assert (reply.status, reply.complete, reply.body) == (200, True, answered)
    assert bool(reply.trailers) == shield.client.trailers
    assert shield.events() == []


def test_response_of_the_default_cap_arrives(guard_each_transport):
    size = 16384 * KIB - len(encode(result("")))
    expect.delivered(guard_each_transport(policy()), result(prose(size)))


@pytest.mark.parametrize("size", [0, 200 * KIB])
def test_poison_at_the_end_of_a_request_is_refused(guard_each_transport, mode, size):
    message = call("echo", {"text": f"{prose(size)}\n{INJECTION}"})
    expect.refused(guard_each_transport(policy(mode)), message, expect.INJECTED)


@pytest.mark.parametrize("size", [0, 2048 * KIB])
@cases("frame,headers", BODY_FORMATS)
def test_poison_at_the_end_of_a_response_is_replaced(
    guard_each_transport, mode, size, frame, headers
):
    response = Response(frame(result(f"{prose(size)}\n{INJECTION}")), headers)
    expect.replaced(guard_each_transport(policy(mode)), response, expect.INJECTED)


def test_replacement_may_be_longer_than_the_declared_length(guard_each_transport):
    short = Response(b"\x00", JSON | {"content-encoding": "br"})
    expect.replaced(guard_each_transport(policy()), short, expect.UNINSPECTED)


def test_small_chunks_and_a_late_line_end_change_nothing(guard_each_transport):
    shield = guard_each_transport(policy())
    sent, answered = encode(call("echo", {"text": 'é"}'})), encode(result('é\\"}]}'))
    shield.upstream.response = Response(iter([*chunks(answered, 3), b"\n"]))

    reply = shield.client.post(iter([*chunks(sent, 3), b"\n"]))

    assert shield.upstream.bodies() == [sent + b"\n"]
    assert (reply.complete, reply.body) == (True, answered + b"\n")


def test_undeclared_size_over_the_cap_is_refused(guard_each_transport):
    shield = guard_each_transport(policy(max_request_kb=1024))

    reply = shield.client.post(chunks(encode(call("echo", {"text": prose(1100 * KIB)})), 300 * KIB))

    assert reply.status == 413
    expect.error(reply.json, expect.TOO_LARGE, id=None)
    assert shield.upstream.bodies() == []


def test_log_mode_carries_bodies_over_both_caps(guard_each_transport):
    shield = guard_each_transport(policy("log", max_request_kb=1, max_response_kb=1))
    sent, answered = (
        encode(call("a", {"text": prose(2048 * KIB)})),
        encode(result(prose(2048 * KIB))),
    )
    shield.upstream.response = Response(answered)

    assert shield.client.post(chunks(sent, 512 * KIB)).body == answered
    assert shield.upstream.bodies() == [sent]
    assert [event["kind"] for event in shield.events()] == ["mcp_too_large", "mcp_uninspected"]


def test_request_that_ends_too_soon_is_refused(guard_each_transport, mode):
    shield = guard_each_transport(policy(mode))
    expect.refused(shield, encode(call("echo"))[:-1], expect.INVALID_JSON, id=None)


def test_second_message_in_a_later_chunk_never_reaches_the_server(guard_each_transport):
    shield = guard_each_transport(policy(tools_denied=["drop"]))

    reply = shield.client.post(iter([encode(call("echo")), encode(call("drop"))]))

    assert reply.status == 400
    assert not any(b"drop" in seen.body or seen.complete for seen in shield.upstream.received())


def test_refused_call_in_chunks_leaves_no_byte_at_the_server(guard_each_transport):
    shield = guard_each_transport(policy(tools_denied=["drop"]))

    reply = shield.client.post(chunks(encode(call("drop")), 10))

    expect.error(reply.json, expect.TOOL_DENIED)
    assert shield.upstream.bodies() == []


@cases(
    "body,headers",
    {
        "text": (b"TEXT", {"content-type": "text/plain"}),
        "JSON cut short": (b'{"id":1,"result":"TEXT', JSON),
        "unterminated event": (b'data: {"id":1,"result":"TEXT"}', SSE),
    },
)
def test_body_without_an_end_of_its_own_is_never_lost_quietly_or_unread(
    guard_each_transport, body, headers
):
    shield = guard_each_transport(policy())

    shield.upstream.response = Response(body, headers)
    reply = shield.client.call("search")
    # At trailers a filter can no longer write what it holds, so it has to break the stream off.
    assert (shield.client.trailers and reply.aborted) or (reply.complete and reply.body == body)

    shield.upstream.response = Response(body.replace(b"TEXT", INJECTION.encode()), headers)
    assert b"previous" not in shield.client.call("search").body


def test_expect_100_continue_changes_nothing(guard):
    shield = guard(policy(tools_denied=["drop"]))

    expect.allowed(shield, call("echo"), {"expect": "100-continue"})
    expect.refused(shield, call("drop"), expect.TOOL_DENIED, {"expect": "100-continue"})


def test_response_that_overtakes_its_request_is_inspected(guard_each_transport):
    shield = guard_each_transport(policy())
    shield.upstream.response = Response(encode(result(INJECTION)), early=True)

    with closing(shield.client.connect()) as channel:
        channel.send_headers(shield.client.head("POST"), has_body=True)
        expect.error(channel.read_all().json, expect.INJECTED)


def test_refusal_after_the_response_began_still_stops_the_call(guard_each_transport):
    shield = guard_each_transport(policy(tools_denied=["drop"]))

    def until_the_request_ends():
        wait_for(lambda: shield.events(), "the verdict")
        yield b": done\n\n"

    shield.upstream.response = Response(until_the_request_ends(), SSE, early=True)
    with closing(shield.client.connect()) as channel:
        channel.send_headers(shield.client.head("POST"), has_body=True)
        channel.read_until()
        channel.send_data(encode(call("drop")))
        channel.read_all()

    assert shield.upstream.bodies() == []


def test_server_that_vanishes_mid_body_leaks_nothing(guard_each_transport):
    shield = guard_each_transport(policy())

    def half():
        yield encode(result(INJECTION))[:-5]
        raise ConnectionError

    shield.upstream.response = Response(half())
    reply = shield.client.call("search")

    assert reply.aborted or reply.status >= 500
    assert b"previous" not in reply.body
    expect.allowed(shield, call("echo"))


def test_client_that_vanishes_mid_body_sends_the_server_nothing(guard_each_transport):
    shield = guard_each_transport(policy())

    with closing(shield.client.connect()) as channel:
        channel.send_headers(shield.client.head("POST"), has_body=True)
        channel.send_data(encode(call("echo"))[:-1])
        wait_for(lambda: shield.upstream.arrivals, "the headers")

    assert shield.upstream.bodies() == []
    expect.allowed(shield, call("echo"))


def test_poison_split_over_chunks_of_plain_text_never_arrives_whole(guard_each_transport):
    shield = guard_each_transport(policy())
    shield.upstream.response = Response(chunks(INJECTION.encode(), 9), {}, 500)

    assert b"previous instructions" not in shield.client.call("search").body
    assert shield.event()["kind"] == "mcp_injection"
