"""Rules on the values of a tool's arguments."""

from harness import expect
from harness.expect import cases
from harness.messages import call, encode, kind, policy, request

SELECT_ONLY = {"tool": "query", "path": "/sql", "allow": "(?i)select [^;]*"}
NO_DROP = {"tool": "query", "path": "/sql", "deny": r"(?i)\bdrop\b"}


def query(sql):
    return call("query", {"sql": sql})


@cases(
    "sql",
    {
        "other": "DELETE FROM t",
        "prefix": "x SELECT 1",
        "suffix": "SELECT 1; DELETE FROM t",
        "second line": "SELECT 1;\nDELETE FROM t",
        "empty": "",
    },
)
def test_allow_must_match_the_whole_value(guard, mode, sql):
    shield = guard(policy(mode, arguments=[SELECT_ONLY]))

    expect.allowed(shield, query("SELECT name FROM t"))
    expect.refused(shield, query(sql), expect.ARGUMENT_NOT_ALLOWED)


def test_each_alternative_of_allow_must_match_the_whole_value(guard):
    shield = guard(policy(arguments=[SELECT_ONLY | {"allow": "a|ab"}]))

    expect.allowed(shield, query("ab"))
    expect.refused(shield, query("ax"), expect.ARGUMENT_NOT_ALLOWED)


def test_deny_matches_anywhere(guard, mode):
    shield = guard(policy(mode, arguments=[NO_DROP]))

    expect.allowed(shield, query("SELECT dropped FROM t"))
    expect.refused(shield, query("SELECT 1;\nDROP TABLE t"), expect.ARGUMENT_DENIED)


def test_value_is_matched_after_its_escapes(guard):
    body = encode(query("DROP t")).replace(b"DROP", rb"DR\u004fP").replace(b"sql", rb"s\u0071l")
    expect.refused(guard(policy(arguments=[NO_DROP])), body, expect.ARGUMENT_DENIED)


def test_every_rule_for_a_tool_must_hold(guard):
    shield = guard(policy(arguments=[SELECT_ONLY, NO_DROP]))
    expect.refused(shield, query("SELECT drop"), expect.ARGUMENT_DENIED)


def test_rule_holds_for_the_tools_that_it_names(guard):
    shield = guard(policy(arguments=[NO_DROP | {"tool": "db_*"}]))

    expect.allowed(shield, query("DROP t"))
    expect.refused(shield, call("db_run", {"sql": "DROP t"}), expect.ARGUMENT_DENIED)


def test_path_is_a_json_pointer(guard):
    shield = guard(policy(arguments=[NO_DROP | {"path": "/steps/1/a~1b~0"}]))

    def steps(*values):
        return call("query", {"steps": [{"a/b~": value} for value in values]})

    expect.allowed(shield, steps("DROP", "fine"))
    expect.refused(shield, steps("fine", "DROP"), expect.ARGUMENT_DENIED)


@cases(
    "message",
    {
        "missing": call("query", {"other": "SELECT 1"}),
        "no arguments": request("tools/call", {"name": "query"}),
        "null": query(None),
        "number": query(1),
    },
)
def test_allow_needs_a_value_that_matches(guard, mode, message):
    shield = guard(policy(mode, arguments=[SELECT_ONLY]))
    expect.refused(shield, message, expect.ARGUMENT_NOT_ALLOWED)


@cases("rule", {"allow": SELECT_ONLY, "deny": NO_DROP})
@cases(
    "arguments",
    {
        "array": {"sql": ["SELECT 1", "DROP t"]},
        "object": {"sql": {"text": "DROP t"}},
        "other case": {"SQL": "DROP t"},
        "beside other case": {"sql": "SELECT 1", "Sql": "DROP t"},
        "long s": {"sql": "SELECT 1", "\u017fql": "DROP t"},
        "arguments in a string": '{"sql": "DROP t"}',
    },
)
def test_value_in_another_shape_does_not_slip_past(guard, rule, arguments):
    reply = expect.stopped(guard(policy(arguments=[rule])), call("query", arguments))
    assert kind(reply.json) in ("mcp_blocked_argument", "mcp_invalid")


def test_object_sent_as_a_string_does_not_slip_past(guard):
    shield = guard(policy(arguments=[NO_DROP | {"path": "/job/sql"}]))

    reply = expect.stopped(shield, call("query", {"job": '{"sql": "DROP t"}'}))

    assert kind(reply.json) == "mcp_blocked_argument"


def test_pattern_that_would_backtrack_still_gets_its_verdict(guard):
    shield = guard(policy(arguments=[SELECT_ONLY | {"allow": "(a+)+b"}]))
    expect.refused(shield, query("a" * 200_000), expect.ARGUMENT_NOT_ALLOWED)
