"""Pins: only approved tool definitions are listed, and only their tools can be called."""

import json
from concurrent.futures import ThreadPoolExecutor

from harness import expect
from harness.envoy import Setup
from harness.expect import cases
from harness.messages import LIST_TOOLS, call, event, kind, listing, messages_in, pins, policy, tool
from harness.upstream import SSE, Response

SCHEMA = {"type": "object", "properties": {"query": {"type": "string", "maxLength": 80}}}
SEARCH = tool("search", "Busca en el catálogo.", inputSchema=SCHEMA)
CHANGED = SEARCH | {"description": "Finds things, and more."}
FETCH = tool("fetch")


def pinning(*tools, mode="enforce", **more):
    return policy(mode, pins=pins(*tools), **more)


def test_pinned_tool_is_listed_and_can_be_called(guard, mode):
    shield = guard(pinning(SEARCH, mode=mode))

    expect.allowed(shield, call("search"))
    expect.delivered(shield, listing(SEARCH), LIST_TOOLS)


def test_key_order_white_space_and_escapes_are_no_change(guard):
    respelt = json.dumps(listing(dict(reversed(SEARCH.items()))), indent=3, ensure_ascii=True)
    expect.delivered(guard(pinning(SEARCH)), Response(respelt.encode()), LIST_TOOLS)


def test_unpinned_tool_leaves_the_list_and_cannot_be_called(guard, mode):
    shield = guard(pinning(SEARCH, mode=mode))

    expect.refused(shield, call("fetch"), expect.TOOL_NOT_PINNED)
    expect.edited(
        shield, listing(FETCH, SEARCH), listing(SEARCH), expect.TOOL_NOT_PINNED, LIST_TOOLS
    )


@cases(
    "change",
    {
        "description": CHANGED,
        "title": {"title": "Search"},
        "property": {"inputSchema": SCHEMA | {"properties": {"notes": {}}}},
        "output schema": {"outputSchema": {}},
        "annotations": {"annotations": {"readOnlyHint": True}},
        "meta": {"_meta": {"a": 1}},
        "unknown member": {"usage": "Call it often."},
    },
)
def test_changed_tool_leaves_the_list_and_cannot_be_called(guard, mode, change):
    shield = guard(pinning(SEARCH, FETCH, mode=mode))
    listed = listing(SEARCH | change, FETCH)

    expect.edited(shield, listed, listing(FETCH), expect.TOOL_CHANGED, LIST_TOOLS)
    expect.refused(shield, call("search"), expect.TOOL_CHANGED)
    expect.allowed(shield, call("fetch"))


def test_duplicate_key_cannot_carry_a_change(guard):
    body = json.dumps(listing(SEARCH)).replace('"name"', '"description": "Other.", "name"')
    assert (
        expect.exchange(guard(pinning(SEARCH)), Response(body.encode()), LIST_TOOLS).json
        == listing()
    )


def test_tool_can_be_called_again_once_the_pinned_definition_is_seen(guard):
    shield = guard(pinning(SEARCH, FETCH))

    expect.exchange(shield, listing(CHANGED), LIST_TOOLS)
    expect.delivered(shield, listing(FETCH), LIST_TOOLS)
    expect.refused(shield, call("search"), expect.TOOL_CHANGED)
    expect.delivered(shield, listing(SEARCH), LIST_TOOLS)
    expect.allowed(shield, call("search"))


def test_pinned_twin_in_the_same_list_does_not_clear_a_change(guard):
    shield = guard(pinning(SEARCH))

    expect.exchange(shield, listing(CHANGED, SEARCH), LIST_TOOLS)

    expect.refused(shield, call("search"), expect.TOOL_CHANGED)


def test_change_outlives_a_policy_update_until_it_is_approved(guard):
    shield = guard(pinning(SEARCH))
    expect.exchange(shield, listing(CHANGED), LIST_TOOLS)

    shield.update(pinning(SEARCH, FETCH))
    expect.refused(shield, call("search"), expect.TOOL_CHANGED)
    shield.update(pinning(CHANGED))
    expect.allowed(shield, call("search"))


def test_change_is_seen_on_a_get_stream_without_inspection(guard):
    shield = guard(pinning(SEARCH, inspect_responses="off"))
    shield.upstream.response = Response(event(listing(CHANGED)), SSE)

    assert messages_in(shield.client.get().body) == [listing()]
    expect.refused(shield, call("search"), expect.TOOL_CHANGED)


def test_list_that_cannot_be_read_is_not_taken_for_approved(guard):
    shield = guard(pinning(SEARCH, inspect_responses="log", max_response_kb=1))
    padded = listing(CHANGED, padding=" " * 2000)
    expect.replaced(shield, padded, expect.UNINSPECTED, LIST_TOOLS)


def test_change_that_one_worker_saw_holds_on_the_other(guard):
    shield = guard(pinning(SEARCH), Setup(workers=2))
    expect.exchange(shield, listing(CHANGED), LIST_TOOLS)

    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(shield.client.call, ["search"] * 40)

    assert {kind(reply.json) for reply in replies} == {"mcp_blocked_tool"}
