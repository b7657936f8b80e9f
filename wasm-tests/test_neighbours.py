"""Beside the filters that people run with ours, in either order."""

import gzip
import json
from dataclasses import replace

import pytest

from harness import expect, filters
from harness.credentials import aws_key
from harness.envoy import Setup
from harness.expect import cases
from harness.messages import INJECTION, answer, call, chunks, encode, event, policy, prose, result
from harness.upstream import JSON, SSE, Response

KIB = 1024
GZIP = {"content-encoding": "gzip"}
ACCEPT_GZIP = {"accept-encoding": "gzip"}

NEIGHBOURS = {
    "buffer": filters.BUFFER,
    "compressor": filters.COMPRESSOR,
    "decompressor": filters.DECOMPRESSOR,
    "cors": filters.CORS,
    "jwt_authn": filters.jwt_authn(),
    "pausing": filters.PAUSES_RESPONSES,
}


def beside(name, side):
    return Setup(**{side: [NEIGHBOURS[name]]}, route_buffer_limit=True)


@pytest.mark.parametrize("http2", [False, True])
@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("name", NEIGHBOURS)
def test_verdicts_and_bytes_hold(guard, name, side, http2):
    shield = guard(policy(tools_denied=["drop"]), beside(name, side))
    shield.client = replace(shield.client, http2=http2)
    text = prose(2048 * KIB)

    expect.allowed(shield, call("echo", {"text": prose(200 * KIB)}))
    expect.refused(shield, call("drop"), expect.TOOL_DENIED)
    expect.delivered(shield, result(text))
    expect.delivered(shield, Response(event(result(text)), SSE))
    expect.replaced(shield, result(f"{text}\n{INJECTION}"), expect.INJECTED)


def test_buffer_after_ours_hides_a_refused_request_from_the_server(guard):
    shield = guard(policy(tools_denied=["drop"]), beside("buffer", "after"))

    expect.refused(shield, call("drop"), expect.TOOL_DENIED)
    assert shield.upstream.received() == []


def test_compressor_before_ours_compresses_what_was_inspected(guard):
    shield = guard(policy(), beside("compressor", "before"))

    clean = expect.exchange(shield, result(prose(5000)), headers=ACCEPT_GZIP)
    poisoned = expect.exchange(shield, result(INJECTION), headers=ACCEPT_GZIP)

    assert gzip.decompress(clean.body) == encode(result(prose(5000)))
    expect.error(json.loads(gzip.decompress(poisoned.body)), expect.INJECTED)


def test_compressor_after_ours_is_switched_off(guard):
    shield = guard(policy(), beside("compressor", "after"))
    assert expect.exchange(shield, result(prose(5000)), headers=ACCEPT_GZIP).json == result(
        prose(5000)
    )


@cases("frame,headers", {"json": (encode, JSON), "sse": (event, SSE)})
def test_decompressor_after_ours_lets_compressed_responses_be_inspected(guard, frame, headers):
    shield = guard(policy(), beside("decompressor", "after"))

    def compressed(text):
        return Response(gzip.compress(frame(result(text))), headers | GZIP)

    assert expect.exchange(shield, compressed(prose(2048 * KIB))).body == frame(
        result(prose(2048 * KIB))
    )
    expect.replaced(shield, compressed(INJECTION), expect.INJECTED)


def test_decompressor_before_ours_lets_compressed_requests_be_inspected(guard):
    shield = guard(policy(tools_denied=["drop"]), beside("decompressor", "before"))

    expect.refused(shield, gzip.compress(encode(call("drop"))), expect.TOOL_DENIED, GZIP)
    assert shield.client.post(gzip.compress(encode(call("echo"))), GZIP).json == result("ok")


def test_decompressor_before_ours_does_not_unpack_a_replacement(guard):
    shield = guard(policy(), beside("decompressor", "before"))
    response = Response(gzip.compress(encode(result(INJECTION))), JSON | GZIP)
    expect.replaced(shield, response, expect.UNINSPECTED)


@pytest.mark.parametrize("http2", [False, True])
@pytest.mark.parametrize("side", ["before", "after"])
def test_response_that_outgrows_a_pausing_filter_costs_that_response_only(guard, side, http2):
    shield = guard(policy(), Setup(**{side: [filters.PAUSES_RESPONSES]}, buffer_limit=32 * KIB))
    shield.client = replace(shield.client, http2=http2)
    # The replacements are longer than these results, and together longer than the buffer.
    batch = encode([answer(aws_key(), id) for id in range(400)])
    shield.upstream.response = Response(chunks(batch, 8 * KIB))

    assert b"AKIA" not in shield.client.call("search").body

    expect.allowed(shield, call("echo"))
