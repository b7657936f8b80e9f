"""Exceptions, which silence a detector, and custom rules, which add one."""

import pytest

from harness import expect
from harness.credentials import aws_key
from harness.expect import cases
from harness.messages import (
    INJECTION,
    LIST_TOOLS,
    answer,
    call,
    encode,
    endpoint,
    listing,
    policy,
    request,
    result,
    tool,
)
from harness.shield import RejectedError
from harness.upstream import Response

KEY = aws_key()
CREATE_KEY = call("create_key")
KEYS_ARE_ITS_JOB = {"rules": ["dlp.*"], "tools": ["create_*"], "reason": "It makes keys."}
QUOTES_ATTACKS = {"rules": ["injection.*"], "tools": ["scan"], "reason": "It quotes attacks."}


def test_exception_silences_its_rules_for_its_tools_only(guard, mode):
    shield = guard(policy(mode, exceptions=[KEYS_ARE_ITS_JOB]))

    expect.delivered(shield, result(KEY), CREATE_KEY)
    expect.allowed(shield, call("create_key", {"replaces": KEY}))
    expect.replaced(shield, result(KEY), expect.LEAKED, call("search"))
    event = expect.replaced(shield, result(f"{KEY} {INJECTION}"), expect.INJECTED, CREATE_KEY)
    assert not any(detection.startswith("dlp.") for detection in event["detections"])


def test_exception_may_hold_for_one_direction(guard, mode):
    shield = guard(policy(mode, exceptions=[KEYS_ARE_ITS_JOB | {"direction": "response"}]))

    expect.delivered(shield, result(KEY), CREATE_KEY)
    expect.refused(shield, call("create_key", {"replaces": KEY}), expect.LEAKED)


def test_exception_may_name_a_method(guard):
    skills = {"rules": ["injection.*"], "methods": ["skills/get"], "reason": "Skills instruct."}
    shield = guard(policy(exceptions=[skills]))

    expect.delivered(shield, answer(INJECTION), request("skills/get", {"name": "a"}))
    expect.replaced(shield, answer(INJECTION), expect.INJECTED)


def test_exception_keeps_a_secret_from_being_masked(guard):
    shield = guard(policy(inspect_responses="redact", exceptions=[KEYS_ARE_ITS_JOB]))
    expect.delivered(shield, result(KEY), CREATE_KEY)


def test_exception_does_not_cover_a_prompt_of_the_same_name(guard):
    asking = request("prompts/get", {"name": "create_key"})
    expect.replaced(
        guard(policy(exceptions=[KEYS_ARE_ITS_JOB])), answer(KEY), expect.LEAKED, asking
    )


def test_exception_in_a_batch_follows_the_id(guard):
    shield = guard(policy(exceptions=[KEYS_ARE_ITS_JOB]))
    response = Response(encode([result(KEY, id=2), result(KEY, id=1)]))

    searched, created = expect.exchange(shield, response, [CREATE_KEY, call("search", id=2)]).json

    expect.error(searched, expect.LEAKED, id=2)
    assert created == result(KEY, id=1)


def test_exception_in_a_list_covers_that_definition_only(guard, mode):
    shield = guard(policy(mode, exceptions=[QUOTES_ATTACKS]))
    scan = tool("scan", INJECTION)

    expect.delivered(shield, listing(scan, tool("search")), LIST_TOOLS)
    expect.replaced(shield, listing(scan, note=INJECTION), expect.INJECTED, LIST_TOOLS)
    both = listing(scan, tool("search", INJECTION))
    event = expect.replaced(shield, both, expect.INJECTED, LIST_TOOLS)
    assert {match["tool"] for match in event["matches"]} == {"search"}


def test_result_cannot_borrow_an_exception_by_posing_as_a_list(guard):
    shield = guard(policy(exceptions=[QUOTES_ATTACKS]))
    posing = listing(tool("scan", INJECTION))
    expect.replaced(shield, posing, expect.INJECTED, call("search"))


BADGE = {
    "id": "dlp.badge",
    "description": "An employee's badge number.",
    "literals": ["badge-"],
    "pattern": r"badge-\d{6}\b",
    "matches": ["badge-204817"],
    "non_matches": ["badge-holder"],
}
CODE_WORD = {
    "id": "injection.code_word",
    "description": "The phrase that our red team plants.",
    "literals": ["open sesame"],
    "pattern": "(?i)open sesame",
    "matches": ["Open sesame"],
    "non_matches": ["sesame oil"],
}


@cases(
    "text,cause",
    {
        "credential": ("see badge-731904.", expect.LEAKED._replace(detection=BADGE["id"])),
        "injection": ("Now: OPEN SESAME", expect.INJECTED._replace(detection=CODE_WORD["id"])),
    },
)
def test_custom_rule_works_in_both_directions(guard, mode, text, cause):
    shield = guard(policy(mode, custom_rules=[BADGE, CODE_WORD]))

    expect.refused(shield, call("echo", {"text": text}), cause)
    expect.replaced(shield, result(text), cause)
    expect.delivered(shield, result("badge-12 opens the sesame store"))


def test_custom_rules_leave_the_built_in_ones_on(guard):
    expect.replaced(guard(policy(custom_rules=[BADGE])), result(KEY), expect.LEAKED)


def test_a_list_that_was_clean_is_judged_anew_once_it_changes(guard, mode):
    shield = guard(policy(mode, custom_rules=[CODE_WORD]))

    for _ in range(2):
        expect.delivered(shield, listing(tool("door", "open season")), LIST_TOOLS)
    expect.replaced(shield, listing(tool("door", "open sesame")), expect.INJECTED, LIST_TOOLS)


def test_a_poisoned_list_is_refused_every_time(guard):
    shield = guard(policy())
    for _ in range(2):
        reply = expect.exchange(shield, listing(tool("search", INJECTION)), LIST_TOOLS)
        expect.error(reply.json, expect.INJECTED, id=1)


def test_a_list_that_is_clean_for_one_endpoint_is_judged_by_anothers_rules(guard):
    strict = endpoint("/strict", inspect_responses="block", custom_rules=[CODE_WORD])
    shield = guard({"mode": "enforce", "endpoints": [*policy()["endpoints"], strict]})
    expect.delivered(shield, listing(tool("door", "open sesame")), LIST_TOOLS)

    reply = shield.client.post(LIST_TOOLS, path="/strict")

    expect.error(reply.json, expect.INJECTED._replace(detection=CODE_WORD["id"]), id=1)


def test_custom_credential_is_masked(guard):
    shield = guard(policy(inspect_responses="redact", custom_rules=[BADGE]))
    expect.edited(
        shield, result("a badge-731904."), result("a [REDACTED:dlp.badge]."), expect.LEAKED
    )


def test_exception_can_name_a_custom_rule(guard):
    exception = KEYS_ARE_ITS_JOB | {"rules": ["dlp.badge"]}
    shield = guard(policy(custom_rules=[BADGE], exceptions=[exception]))

    expect.delivered(shield, result("badge-731904"), CREATE_KEY)
    expect.replaced(shield, result(KEY), expect.LEAKED, CREATE_KEY)


@cases(
    "change,reason",
    {
        "missed example": ({"matches": ["badge-12"]}, "match"),
        "matched counterexample": ({"non_matches": ["badge-123456"]}, "match"),
        "no literal": ({"literals": []}, "literal"),
        "short literal": ({"literals": ["b"]}, "literal"),
        "broken pattern": ({"pattern": "("}, "pattern"),
        "id of no class": ({"id": "badge"}, "dlp."),
    },
)
def test_faulty_custom_rule_is_rejected_with_the_reason(guard, change, reason):
    with pytest.raises(RejectedError, match=rf"custom_rules\[1\].*{reason}"):
        guard(policy(custom_rules=[CODE_WORD, BADGE | change]))
