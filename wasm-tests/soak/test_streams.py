"""Thousands of event streams stay open and whole, while the policy changes under them."""

from threading import Barrier

from demo.processes import PATIENCE_SECONDS
from harness import expect
from harness.messages import (
    INJECTION,
    call,
    encode,
    event,
    messages_in,
    notification,
    policy,
    result,
)
from harness.upstream import SSE, Response
from soak.rig import POLICY, assert_memory_levels_off, scaled

STREAMS = scaled(2000)
EVENTS = 3
HELLO = b": open\n\n"


def progress(stream, step):
    params = {"progressToken": stream, "progress": step, "message": f"Step {step} of {stream}."}
    return event(notification("notifications/progress", params), id=f"{stream}-{step}")


def test_open_streams_lose_nothing_and_stay_inspected(shield):
    go_on = Barrier(STREAMS + 1, timeout=5 * PATIENCE_SECONDS)

    def events(stream):
        yield HELLO
        for step in range(EVENTS):
            # Every stream holds half an event while the policy changes.
            whole = progress(stream, step)
            yield whole[:60]
            go_on.wait()
            yield whole[60:]
        yield event(result(INJECTION if stream % 2 else "Done.", id=stream))

    def open_stream(stream):
        headers = {"x-stream": str(stream), "content-type": "application/json"}
        channel = shield.client.open("POST", "/mcp", headers, encode(call("watch", id=stream)))
        channel.read_until(HELLO)
        return channel

    def wave(_number):
        channels = [open_stream(stream) for stream in range(STREAMS)]
        for step in range(EVENTS):
            shield.update(POLICY if step % 2 else policy(tools_denied=["unused"]))
            go_on.wait()
            for stream, channel in enumerate(channels):
                channel.read_until(progress(stream, step))
        for stream, channel in enumerate(channels):
            assert_whole(stream, channel.read_all())
            channel.close()

    shield.upstream.response = lambda request: Response(
        events(int(request.header("x-stream"))), SSE
    )
    assert_memory_levels_off(shield, wave)


def assert_whole(stream, reply):
    clean_part = HELLO + b"".join(progress(stream, step) for step in range(EVENTS))
    assert reply.complete
    assert reply.body.startswith(clean_part)
    last = reply.body.removeprefix(clean_part)
    if stream % 2:
        [error] = messages_in(last)
        expect.error(error, expect.INJECTED, id=stream)
    else:
        assert last == event(result("Done.", id=stream))
