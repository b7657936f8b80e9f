"""A configuration is taken whole or rejected whole, with a message that names the setting."""

import json
import re

import pytest

from demo.bootstrap import ROOT, Bootstrap, typed
from demo.processes import StartError
from harness import expect
from harness.envoy import start
from harness.expect import cases
from harness.messages import call, endpoint, policy
from harness.shield import RejectedError

DENY_DROP = policy(tools_denied=["drop"])
TEXT = json.dumps(DENY_DROP, indent=2)
TWO_RATES = json.dumps(policy(rate_per_tool={"a": 1, "b": 2}))
FOREIGN = [
    "max_body_bytes",
    "rpm_per_ip",
    "rpm_per_session",
    "session_header",
    "session_cookie",
    "injection_action",
    "limit_action",
]


def with_endpoint(**settings):
    return {"mode": "enforce", "endpoints": [endpoint(tools_denied=["drop"]) | settings]}


def with_endpoints(*prefixes):
    return {"mode": "enforce", "endpoints": [endpoint(prefix) for prefix in prefixes]}


def names(count):
    return [f"name_{n}" for n in range(count)]


def assert_rejected(guard, config, *words):
    """The log gives the reason, and the policy before it stays in force."""
    shield = guard(DENY_DROP)
    with pytest.raises(RejectedError) as rejection:
        shield.update(config)
    ours = [line for line in str(rejection.value).splitlines() if "wasm log" in line]
    assert all(word in "\n".join(ours) for word in words), rejection.value
    expect.refused(shield, call("drop"), expect.TOOL_DENIED)


@cases(
    "config,words",
    {
        "no mode": ({"endpoints": []}, ["mode"]),
        "no endpoints": ({"mode": "log"}, ["endpoints"]),
        "mode in capitals": (policy("Enforce"), ["mode", "enforce"]),
        "unknown at the top": (DENY_DROP | {"host": {}}, ["host", "hosts"]),
        "21 endpoints": (with_endpoints(*(f"/{n}" for n in range(21))), ["endpoints", "20"]),
        "prefix twice": (with_endpoints("/mcp", "/mcp"), ["endpoints[1]"]),
        "prefix twice, respelt": (with_endpoints("/mcp", "/MCP/"), ["endpoints[1]"]),
        "other kind": (with_endpoint(kind="llm"), ["endpoints[0].kind", "mcp"]),
        "relative prefix": (with_endpoint(path_prefix="mcp"), ["path_prefix", "/"]),
        "long prefix": (with_endpoint(path_prefix="/" + "a" * 256), ["path_prefix", "256"]),
        "no POST": (with_endpoint(methods=["GET"]), ["methods", "POST"]),
        "PUT": (with_endpoint(methods=["POST", "PUT"]), ["methods[1]", "DELETE"]),
        "one level too high": (with_endpoint(tools_denied=["a"]), ["tools_denied"]),
        "in a host": (DENY_DROP | {"hosts": {"a.example": policy(typo=1)}}, ["a.example", "typo"]),
        "host twice": (DENY_DROP | {"hosts": {"a": DENY_DROP, "A.": DENY_DROP}}, ["hosts"]),
        **{name: (with_endpoint(**{name: 5}), [name]) for name in FOREIGN},
    },
)
def test_faulty_site_is_rejected(guard, config, words):
    assert_rejected(guard, config, *words)


CALLER = {"name": "ci", "match": {"mtls_identity": "ci.example"}}
EXCEPTION = {"rules": ["dlp.*"], "tools": ["a"], "reason": "Needed."}


@pytest.mark.parametrize(
    ("setting", "value", "hint"),
    [
        ("tool_denied", ["a"], "tools_denied"),
        ("tools_denied", "a", ""),
        ("tools_denied", None, ""),
        ("tools_denied", ["drop "], "128"),
        ("tools_denied", [""], "128"),
        ("tools_denied", ["a" * 129], "128"),
        ("tools_denied", names(201), "200"),
        ("tools_allowed", names(201), "200"),
        ("methods_allowed", [], "64"),
        ("methods_allowed", names(65), "64"),
        ("max_request_kb", 0, "1024"),
        ("max_request_kb", 1025, "1024"),
        ("max_request_kb", "256", "1024"),
        ("max_response_kb", 0, "65536"),
        ("max_response_kb", 65537, "65536"),
        ("rate_per_token", -1, "100000"),
        ("rate_per_token", 1.5, "100000"),
        ("rate_per_token", 100001, "100000"),
        ("rate_per_tool", {"a": 100001}, "100000"),
        ("rate_limit_reply", "429", "jsonrpc"),
        ("inspect_requests", "redact", "block"),
        ("inspect_responses", True, ""),
        ("hide_refused_tools", "yes", "bool"),
        ("arguments", [{"tool": "a", "path": "/b"}], "allow"),
        ("arguments", [{"tool": "a", "path": "b", "deny": "c"}], "path"),
        ("arguments", [{"tool": "a", "path": "/b", "deny": "("}], "deny"),
        ("arguments", [{"tool": "a", "path": "/b", "allow": "a)|(b"}], "allow"),
        ("callers", [CALLER | {"match": {}}], "match"),
        ("callers", [CALLER | {"match": {"token_sha256": "abc"}}], "token_sha256"),
        ("callers", [CALLER | {"tool_denied": []}], "tool_denied"),
        ("pins", {"a": "sha256:abc"}, "64"),
        ("exceptions", [EXCEPTION | {"tools": []}], "tools"),
        ("exceptions", [EXCEPTION | {"direction": "both"}], "response"),
        ("exempt_paths", ["token"], "/"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_faulty_setting_is_rejected(guard, setting, value, hint):
    assert_rejected(guard, policy(**{setting: value}), f"endpoints[0].mcp.{setting}", hint)


@cases(
    "saved,words",
    {
        "empty": (b"", ["empty"]),
        "UTF-16": (TEXT.encode("utf-16"), ["UTF-16"]),
        "UTF-16 without a mark": (TEXT.encode("utf-16-be"), ["UTF-16"]),
        "Latin-1": (TEXT.replace("/mcp", "/é").encode("latin-1"), ["UTF-8"]),
        "YAML": (b"mode: enforce\n", ["JSON"]),
        "comment": (TEXT.replace("{\n", "{ // ours\n", 1).encode(), ["line 1"]),
        "trailing comma": (TEXT.replace('"drop"', '"drop",').encode(), ["comma"]),
        "curly quotes": (TEXT.replace('"enforce"', "“enforce”").encode(), ["line 2"]),
        "two objects": ((TEXT + TEXT).encode(), ["trailing"]),
        "setting twice": (TEXT.replace("{", '{"mode": "off",', 1).encode(), ["mode", "twice"]),
        "name twice": (TWO_RATES.replace('"b"', '"a"').encode(), ["rate_per_tool.a", "twice"]),
    },
)
def test_file_that_cannot_be_read_is_rejected_with_the_cause(guard, saved, words):
    assert_rejected(guard, saved, *words)


def test_struct_is_rejected_with_the_remedy(guard):
    with pytest.raises(RejectedError, match="StringValue"):
        guard(DENY_DROP).configure(typed("google.protobuf.Struct", value=DENY_DROP))


@cases(
    "config",
    {
        "byte order mark": TEXT.encode("utf-8-sig"),
        "CRLF": TEXT.replace("\n", "\r\n").encode(),
        "tabs and blank lines": "\n\n" + TEXT.replace("  ", "\t") + "\n\n",
        "$schema": {"$schema": "./schema.json"} | DENY_DROP,
        "whole number as a float": policy(tools_denied=["drop"], max_request_kb=256.0),
        "prefix with a slash": with_endpoint(path_prefix="/mcp/"),
        "prefix in capitals": with_endpoint(path_prefix="/MCP"),
        **{f"foreign as {v!r}": with_endpoint(**dict.fromkeys(FOREIGN, v)) for v in (None, 0, "")},
        "every upper limit": policy(
            methods_allowed=["tools/call", *names(63)],
            tools_denied=["drop", "a" * 128, *names(198)],
            max_request_kb=1024,
            max_response_kb=65536,
            rate_per_token=100000,
        ),
    },
)
def test_same_policy_however_it_is_saved(guard, config):
    expect.refused(guard(config), call("drop"), expect.TOOL_DENIED)


def test_faulty_configuration_stops_envoy_at_start():
    with pytest.raises(StartError, match=re.escape("mcp.typo")), start(policy(typo=1), 1):
        pass


def test_example_configuration_holds_the_example_policy():
    inline = (ROOT / "envoy/envoy.yaml").read_text().partition("value: |")[2].lstrip()

    assert json.JSONDecoder().raw_decode(inline)[0] == json.loads(
        (ROOT / "envoy/policy.json").read_bytes()
    )


def test_example_configuration_does_not_cut_streams_or_fail_open():
    example = Bootstrap(DENY_DROP, 1)

    assert example.route["route"]["timeout"] == "0s"
    assert example.plugin["failure_policy"] == "FAIL_RELOAD"
