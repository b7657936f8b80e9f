"""`hide_refused_tools`: tools that a caller may not call leave the list, and nothing else does."""

from itertools import product

import pytest

from harness import expect
from harness.credentials import bearer, token_match
from harness.messages import (
    INJECTION,
    LIST_TOOLS,
    answer,
    call,
    encode,
    event,
    listing,
    messages_in,
    pins,
    policy,
    tool,
    tool_names,
)
from harness.upstream import SSE, Response

SEARCH, DROP = tool("search"), tool("drop")


def hiding(mode="enforce", **more):
    return policy(mode, hide_refused_tools=True, tools_denied=["drop*"], **more)


def test_list_is_unchanged_without_the_setting(guard):
    expect.delivered(guard(policy(tools_denied=["drop"])), listing(SEARCH, DROP), LIST_TOOLS)


def test_denied_tool_is_hidden_and_still_refused(guard, mode):
    shield = guard(hiding(mode))

    expect.edited(shield, listing(DROP, SEARCH), listing(SEARCH), expect.TOOL_HIDDEN, LIST_TOOLS)
    expect.refused(shield, call("drop"), expect.TOOL_DENIED)


def test_tool_off_the_allow_list_is_hidden(guard, mode):
    shield = guard(policy(mode, hide_refused_tools=True, tools_allowed=["search"]))
    expect.edited(shield, listing(SEARCH, DROP), listing(SEARCH), expect.TOOL_HIDDEN, LIST_TOOLS)


def test_any_choice_of_members_leaves_a_valid_list(guard):
    shield = guard(hiding())
    for names in product(["search", "drop"], repeat=3):
        reply = expect.exchange(shield, listing(*map(tool, names)), LIST_TOOLS)
        assert tool_names(reply.json) == [name for name in names if name == "search"]


def test_other_bytes_stay_as_they_were(guard):
    head = b'{ "result": {"nextCursor":"a\\/b", "ttlMs":1.50e3, "cacheScope":"public", "tools":['
    kept, tail = b'{"name" : "s\\u0065arch","n":1e999}', b']}, "id":1,"jsonrpc":"2.0"}\n'
    response = Response(head + kept + b',{"name":"dr\\u006fp"}' + tail)

    assert expect.exchange(guard(hiding()), response, LIST_TOOLS).body == head + kept + tail


def test_emptied_page_keeps_its_cursor(guard):
    page, emptied = listing(DROP, nextCursor="2"), listing(nextCursor="2")
    expect.edited(guard(hiding()), page, emptied, expect.TOOL_HIDDEN, LIST_TOOLS)


def test_list_on_a_get_stream_is_recognised(guard_each_transport):
    shield = guard_each_transport(hiding())
    shield.upstream.response = Response(event(listing(SEARCH, DROP), "3"), SSE)

    reply = shield.client.get()

    assert messages_in(reply.body) == [listing(SEARCH)]
    assert b"id: 3\n" in reply.body


def test_list_over_several_data_lines_stays_valid(guard):
    lines = encode(listing(DROP, SEARCH)).replace(b",", b",\r\ndata: ")

    reply = expect.exchange(guard(hiding()), Response(b"data: %s\r\n\r\n" % lines, SSE), LIST_TOOLS)

    assert messages_in(reply.body) == [listing(SEARCH)]


def test_tools_inside_a_result_are_not_a_list(guard):
    expect.delivered(guard(hiding()), answer({"structuredContent": {"tools": [DROP]}}))


def test_hiding_needs_no_inspection(guard):
    shield = guard(hiding(inspect_responses="off"))
    expect.edited(shield, listing(SEARCH, DROP), listing(SEARCH), expect.TOOL_HIDDEN, LIST_TOOLS)


def test_poison_in_a_hidden_tool_does_not_cost_the_list(guard):
    page = listing(SEARCH, tool("drop", INJECTION * 50), tool("find"))
    expect.edited(
        guard(hiding()), page, listing(SEARCH, tool("find")), expect.TOOL_HIDDEN, LIST_TOOLS
    )


def test_a_tools_own_result_is_read_whole_in_both_modes(guard, mode):
    shield = guard(policy(mode, pins=pins(SEARCH)))

    expect.exchange(shield, listing(SEARCH, tool("drop", INJECTION)), call("search"))

    found = [(each["kind"], each["in_enforce"]) for each in shield.events()]
    assert found == [("mcp_blocked_tool", "redacted"), ("mcp_injection", "blocked")]


@pytest.mark.parametrize("place", range(3))
def test_poison_beside_hidden_tools_is_found(guard, place):
    tools = [tool("drop_a", INJECTION), tool("drop_b", "Drops a table. " * 99)]
    tools.insert(place, tool("search", INJECTION))
    shield = guard(hiding())

    reply = expect.exchange(shield, listing(*tools), LIST_TOOLS)

    expect.error(reply.json, expect.INJECTED, id=1)
    _, poisoned = shield.events()
    assert {match["path"] for match in poisoned["matches"]} == {
        f"/result/tools/{place}/description"
    }


@pytest.mark.parametrize(("token", "names"), [("admin", ["search", "drop"]), ("guest", ["search"])])
def test_list_that_depends_on_the_caller_is_private(guard, token, names):
    admin = {"name": "admin", "match": token_match("admin"), "tools_denied": []}
    shield = guard(hiding(callers=[admin]))
    page = listing(SEARCH, DROP, ttlMs=60000, cacheScope="public")

    reply = expect.exchange(shield, page, LIST_TOOLS, bearer(token))

    assert reply.json == listing(*map(tool, names), ttlMs=60000, cacheScope="private")


def test_log_mode_does_not_mark_a_list_private(guard):
    admin = {"name": "admin", "match": token_match("admin"), "tools_denied": []}
    shield = guard(hiding("log", callers=[admin]))
    expect.unchanged(shield, listing(SEARCH, cacheScope="public"), LIST_TOOLS)
