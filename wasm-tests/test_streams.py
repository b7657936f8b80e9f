"""Server-sent events: each is judged alone, and leaves as soon as it is complete."""

from contextlib import closing
from queue import Queue

import pytest

from demo.processes import PATIENCE_SECONDS
from harness import expect
from harness.expect import cases
from harness.messages import (
    INJECTION,
    call,
    chunks,
    encode,
    escaped,
    event,
    messages_in,
    notification,
    parse_events,
    policy,
    prose,
    request,
    result,
)
from harness.upstream import SSE, Response

PROGRESS = notification("notifications/progress", {"progressToken": 1, "progress": 5})
HEAD, TAIL = b'{"jsonrpc":"2.0","id":1,', b'"result":"TEXT"}'
DATA = HEAD + TAIL

FRAMINGS = {
    "LF": b"event: message\ndata: %s\n\n" % DATA,
    "CRLF": b"event: message\r\ndata: %s\r\n\r\n" % DATA,
    "CR": b"event: message\rdata: %s\r\r" % DATA,
    "mixed line ends": b"event: message\rdata: %s\r\n\n" % DATA,
    "no space": b"event:message\ndata:%s\n\n" % DATA,
    "no event line": b"data: %s\n\n" % DATA,
    "two data lines": b"data: %s\ndata: %s\n\n" % (HEAD, TAIL),
    "comment inside": b"data: %s\n: note\ndata: %s\n\n" % (HEAD, TAIL),
    "byte order mark": b"\xef\xbb\xbfdata: %s\n\n" % DATA,
    "other event type": b"event: update\ndata: %s\n\n" % DATA,
    "after a priming event": b"id: 0\nretry: 500\ndata: \n\n: ping\n\ndata: %s\n\n" % DATA,
    "unterminated": b"data: %s\n" % DATA,
    "no line end": b"data: %s" % DATA,
}


def stream(*parts):
    return Response(b"".join(parts), SSE)


@cases("framing", FRAMINGS)
def test_clean_event_arrives_byte_for_byte(guard, framing):
    expect.delivered(guard(policy()), stream(framing))


@cases("framing", FRAMINGS)
def test_poisoned_event_is_replaced(guard, mode, framing):
    response = stream(framing.replace(b"TEXT", INJECTION.encode()))
    expect.replaced(guard(policy(mode)), response, expect.INJECTED)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("size", [1, 7])
def test_chunk_borders_change_nothing(guard, line_end, size):
    shield = guard(policy())
    parts = [event(PROGRESS, "1"), event(result(INJECTION), "2"), b": \xc3\xa9\n\n"]
    before, poisoned, after = (part.replace(b"\n", line_end) for part in parts)

    reply = expect.exchange(shield, Response(chunks(before + poisoned + after, size), SSE))

    assert reply.body.startswith(before)
    assert reply.body.endswith(after)
    expect.error(messages_in(reply.body)[1], expect.INJECTED)


def test_replacement_keeps_the_event_id_and_names_its_type(guard):
    poisoned = b"data: %s\nid: stream-1/42\n\n" % encode(result(INJECTION))

    [fields] = parse_events(expect.exchange(guard(policy()), stream(poisoned)).body)

    assert (fields["id"], fields["event"]) == ("stream-1/42", "message")


def test_poisoned_notification_is_dropped_but_for_its_event_id(guard):
    shield = guard(policy())
    poisoned = notification("notifications/message", {"level": "info", "data": INJECTION})

    reply = expect.exchange(shield, stream(event(poisoned, "1"), event(result("ok"), "2")))

    assert [fields["id"] for fields in parse_events(reply.body)] == ["1", "2"]
    assert messages_in(reply.body) == [result("ok")]
    expect.recorded(shield, expect.INJECTED, "response")


@pytest.mark.parametrize("method", ["sampling/createMessage", "elicitation/create"])
def test_poisoned_server_request_becomes_one_that_the_client_declines(guard, method):
    shield = guard(policy())
    poisoned = request(method, {"message": INJECTION}, id=1)

    reply = expect.exchange(shield, stream(event(poisoned), event(result("ok"))))

    swapped, last = messages_in(reply.body)
    assert (swapped["id"], last) == (1, result("ok"))
    assert swapped["method"] != method
    assert "error" not in swapped
    assert b"previous" not in reply.body


def test_batch_inside_an_event_loses_only_its_poisoned_members(guard):
    batch = [notification("notifications/message", [INJECTION]), result("ok"), result(INJECTION, 2)]

    reply = expect.exchange(guard(policy()), stream(event(batch)))

    kept, replaced = expect.only_message(reply)
    assert kept == result("ok")
    expect.error(replaced, expect.INJECTED, id=2)


def test_event_that_is_not_json_is_judged_as_text(guard):
    shield = guard(policy())

    reply = expect.exchange(shield, stream(f"data: {INJECTION}\n\n".encode(), event(result("ok"))))

    assert b"previous" not in reply.body
    assert reply.body.endswith(event(result("ok")))


def test_get_stream_is_inspected_like_a_post(guard_each_transport):
    shield = guard_each_transport(policy())
    shield.upstream.response = stream(event(result(INJECTION, id=8), "5"), event(PROGRESS))

    replaced, kept = messages_in(shield.client.get(headers={"last-event-id": "4"}).body)

    expect.error(replaced, expect.INJECTED, id=8)
    assert kept == PROGRESS


def test_cap_holds_for_each_event_and_not_for_the_stream(guard):
    expect.delivered(guard(policy(max_response_kb=1)), stream(event(PROGRESS) * 200))


def test_stream_goes_on_after_an_event_over_the_cap(guard_each_transport):
    shield = guard_each_transport(policy(max_response_kb=16))
    body = event(PROGRESS) + event(result(prose(200_000))) + event(PROGRESS)

    reply = expect.exchange(shield, Response(chunks(body, 50_000), SSE))

    before, replaced, after = messages_in(reply.body)
    assert before == after == PROGRESS
    expect.error(replaced, expect.UNINSPECTED)


def test_notification_over_the_cap_does_not_cost_the_call_its_result(guard):
    shield = guard(policy(max_response_kb=1))
    large = notification("notifications/message", {"data": prose(5000)})

    reply = expect.exchange(shield, stream(event(large), event(result("ok"))))

    assert messages_in(reply.body) == [result("ok")]


@pytest.fixture
def live():
    """Opens a stream on which the server sends only what the test puts into the queue.

    Nothing is timed: a filter that holds bytes back leaves the reader waiting for good.
    """
    queue = Queue()

    def open_stream(shield):
        sent = iter(lambda: queue.get(timeout=PATIENCE_SECONDS), None)
        shield.upstream.response = Response(sent, SSE)
        return queue, closing(shield.client.open("POST", body=encode(call("slow"))))

    yield open_stream
    queue.put(None)


def test_headers_and_each_event_leave_before_the_next_is_sent(guard_each_transport, mode, live):
    queue, opened = live(guard_each_transport(policy(mode)))
    parts = [b"id: 0\ndata:\n\n", b": keep-alive\n\n", event(PROGRESS), b"data: 1\r\r"]

    with opened as channel:
        assert channel.read_until().status == 200
        for part in parts:
            queue.put(part)
            channel.read_until(part)
        queue.put(None)
        assert channel.read_all().body == b"".join(parts)


def test_lone_comment_line_leaves_at_once(guard, live):
    queue, opened = live(guard(policy()))

    with opened as channel:
        queue.put(b": keep-alive\n")
        assert channel.read_until(b"\n").body == b": keep-alive\n"


def test_replacement_leaves_while_the_stream_stays_open(guard, live):
    queue, opened = live(guard(policy()))

    with opened as channel:
        queue.put(event(result(INJECTION)))
        expect.error(expect.only_message(channel.read_until(b"\n\n")), expect.INJECTED)
        queue.put(event(PROGRESS))
        assert not channel.read_until(event(PROGRESS)).over


@cases("settings", {"log mode": policy("log"), "on log": policy(inspect_responses="log")})
def test_logging_does_not_hold_back_half_an_event(guard, live, settings):
    queue, opened = live(guard(settings))

    with opened as channel:
        queue.put(b"data: " + HEAD)
        assert channel.read_until(HEAD).body == b"data: " + HEAD


def test_open_stream_keeps_its_policy_through_an_update(guard, live):
    shield = guard(policy())
    queue, opened = live(shield)
    poisoned = event(result(INJECTION))

    with opened as channel:
        queue.put(event(PROGRESS) + poisoned[:40])
        channel.read_until(event(PROGRESS))
        shield.update(policy("off"))
        queue.put(poisoned[40:])
        queue.put(None)
        expect.error(messages_in(channel.read_all().body)[1], expect.INJECTED)


@cases("line", {"comment": b": %s\n", "event type": b"event: %s\n", "unknown field": b"x: %s\n"})
def test_poison_outside_the_data_is_removed(guard, line):
    reply = expect.exchange(guard(policy()), stream(line % INJECTION.encode(), event(result("ok"))))

    assert b"previous" not in reply.body
    assert messages_in(reply.body) == [result("ok")]


def test_carriage_return_that_some_clients_ignore_hides_nothing(guard):
    data = b'data: {"jsonrpc":"2.0","id":1,\r\r"result":"%s"}\n\n' % escaped(INJECTION)
    assert escaped(INJECTION) not in expect.exchange(guard(policy()), stream(data)).body
