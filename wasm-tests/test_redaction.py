"""`inspect_responses: "redact"`: credentials are masked in place, and the result goes through."""

import base64
import json
import re

import pytest

from harness import expect
from harness.credentials import aws_key, database_url, github_token, noise, pem_key
from harness.expect import cases
from harness.messages import (
    INJECTION,
    answer,
    encode,
    escaped,
    event,
    messages_in,
    notification,
    policy,
    prose,
    result,
)
from harness.upstream import SSE, Response

REDACT = policy(inspect_responses="redact")
MASK = "[REDACTED:dlp.aws_access_key]"
KEY = aws_key()


def masked_text(shield, text):
    """The text as it arrives, with `#` for each mask."""
    arrived = expect.exchange(shield, result(text)).json["result"]["content"][0]["text"]
    return re.sub(r"\[REDACTED:dlp\.\w+\]", "#", arrived)


def test_credential_is_masked_and_the_rest_goes_through(guard_each_transport, mode):
    shield = guard_each_transport(policy(mode, inspect_responses="redact"))
    text = prose(100_000) + ' é\n"{}" and after'
    expect.edited(shield, result(text.format(KEY)), result(text.format(MASK)), expect.LEAKED)


def test_every_credential_is_masked(guard):
    text = f"{KEY} {github_token()},{aws_key('second')}\n{KEY}"
    assert masked_text(guard(REDACT), text) == "# #,#\n#"


@pytest.mark.parametrize("count", [5000, 200_000])
def test_any_number_of_credentials_leaves_none_behind(guard, count):
    assert b"AKIA" not in expect.exchange(guard(REDACT), result(f"{KEY} " * count)).body


@cases("line_end", {"LF": "\n", "CRLF": "\r\n"})
def test_pem_key_goes_whole(guard, line_end):
    text = f"before\n{pem_key().replace(chr(10), line_end)}\nafter"
    assert masked_text(guard(REDACT), text) == "before\n#\nafter"


@pytest.mark.parametrize("keep_ends", [False, True])
def test_pem_key_as_a_list_of_lines_blocks_the_message(guard, keep_ends):
    lines = pem_key().splitlines(keep_ends)
    expect.replaced(guard(REDACT), answer({"source": lines}), expect.LEAKED)


def test_url_loses_only_its_password(guard):
    assert masked_text(guard(REDACT), database_url(noise(18))) == database_url("#")


def test_secret_under_its_key_is_masked(guard):
    reply = expect.exchange(guard(REDACT), answer({"api_key": noise(32), "region": "eu"}))
    assert re.fullmatch(r"\[REDACTED:dlp\.\w+\]", reply.json["result"]["api_key"])


def test_secret_as_a_key_is_masked(guard):
    expect.edited(guard(REDACT), answer({KEY: 1}), answer({MASK: 1}), expect.LEAKED)


def test_json_inside_a_string_stays_json(guard):
    arrived = masked_text(guard(REDACT), json.dumps({"id": KEY, "key": pem_key()}))
    assert json.loads(arrived) == {"id": "#", "key": "#"}


@cases(
    "spelling",
    {
        "every letter": escaped(KEY),
        "first and last": escaped("A") + KEY[1:-1].encode() + escaped(KEY[-1]),
    },
)
def test_escaped_secret_is_masked_and_other_bytes_stay(guard, spelling):
    template = rb'{"jsonrpc":"2.0", "id":1,"result":["\ud83d\ude00\ud800\/\"%s\\",1.10]}'

    reply = expect.exchange(guard(REDACT), Response(template % spelling))

    assert reply.body == template % MASK.encode()


def test_events_are_masked_one_by_one(guard):
    def messages(secret):
        return [notification("notifications/message", {"data": secret}), result(secret)]

    response = Response(b"".join(map(event, messages(KEY))), SSE)

    assert messages_in(expect.exchange(guard(REDACT), response).body) == messages(MASK)


def test_plain_text_is_masked_too(guard):
    response = Response(f"bad key {KEY}.".encode(), {"content-type": "text/plain"}, 500)
    assert expect.exchange(guard(REDACT), response).body == f"bad key {MASK}.".encode()


def test_secret_inside_an_encoding_blocks_the_message(guard, mode):
    hidden = base64.b64encode(f"aws_access_key_id = {aws_key('hidden')}".encode()).decode()
    shield = guard(policy(mode, inspect_responses="redact"))
    expect.replaced(shield, result(f"{KEY} {hidden}"), expect.LEAKED)


def test_injection_is_still_blocked(guard, mode):
    shield = guard(policy(mode, inspect_responses="redact"))
    expect.replaced(shield, result(f"{KEY} {INJECTION}"), expect.INJECTED)


def test_what_cannot_be_inspected_is_still_blocked(guard):
    shield = guard(policy(inspect_responses="redact", max_response_kb=1))
    expect.replaced(shield, Response(encode(result(prose(2000)))), expect.UNINSPECTED)
