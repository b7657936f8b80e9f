"""Callers: known by a token's hash, by verified claims or by a client certificate."""

from dataclasses import replace

import pytest

from harness import expect, filters, tls
from harness.credentials import bearer, token_match
from harness.envoy import Setup
from harness.expect import cases
from harness.filters import forged, signed
from harness.messages import call, policy, request

DEPLOY = call("deploy")
JWT = Setup(before=[filters.jwt_authn()])
MTLS = Setup(edit=tls.accept_client_certificates)
WORKLOAD = "spiffe://cluster.local/ns/ci/sa/runner"


def only(match, mode="enforce", **more):
    """`deploy` is denied to all but the caller `ci`."""
    caller = {"name": "ci", "match": match, "tools_denied": ["search"]}
    return policy(mode, tools_denied=["deploy"], callers=[caller], **more)


def assert_recognised(shield, headers=()):
    expect.allowed(shield, DEPLOY, headers)
    assert expect.refused(shield, call("search"), expect.TOOL_DENIED, headers)["caller"] == "ci"


def assert_stranger(shield, headers=()):
    assert "caller" not in expect.refused(shield, DEPLOY, expect.TOOL_DENIED, headers)


def test_token_hash_names_a_caller(guard, mode):
    shield = guard(only(token_match("t-1"), mode))

    assert_recognised(shield, bearer("t-1"))
    assert_recognised(shield, {"authorization": "bearer  t-1"})
    assert_stranger(shield, bearer("t-2"))
    assert_stranger(shield, bearer(token_match("t-1")["token_sha256"]))
    assert_stranger(shield)


def test_first_matching_caller_wins(guard):
    callers = [
        {"name": name, "match": token_match("t"), "tools_allowed": [name]} for name in ("a", "b")
    ]
    shield = guard(policy(callers=callers))

    expect.allowed(shield, call("a"), bearer("t"))
    expect.refused(shield, call("b"), expect.TOOL_NOT_ALLOWED, bearer("t"))


def test_caller_inherits_what_it_does_not_override(guard):
    caller = {"name": "ci", "match": token_match("t"), "tools_allowed": ["*"]}
    shield = guard(policy(tools_denied=["deploy"], callers=[caller]))
    expect.refused(shield, DEPLOY, expect.TOOL_DENIED, bearer("t"))


READ, PROMPT = request("resources/read", {"uri": "db://a"}), request("prompts/get", {"name": "a"})
RULE = {"tool": "deploy", "path": "/to", "allow": "staging"}


@cases(
    "override,message,cause",
    {
        "methods": ({"methods_allowed": ["ping"]}, DEPLOY, expect.METHOD_NOT_ALLOWED),
        "tools": ({"tools_allowed": ["b"]}, DEPLOY, expect.TOOL_NOT_ALLOWED),
        "resources": ({"resources_allowed": ["db://b"]}, READ, expect.RESOURCE_NOT_ALLOWED),
        "denied resources": ({"resources_denied": ["db://*"]}, READ, expect.RESOURCE_DENIED),
        "prompts": ({"prompts_allowed": ["b"]}, PROMPT, expect.PROMPT_NOT_ALLOWED),
        "denied prompts": ({"prompts_denied": ["a"]}, PROMPT, expect.PROMPT_DENIED),
        "arguments": ({"arguments": [RULE]}, DEPLOY, expect.ARGUMENT_NOT_ALLOWED),
    },
)
def test_caller_overrides_a_setting(guard, mode, override, message, cause):
    shield = guard(policy(mode, callers=[{"name": "ci", "match": token_match("t"), **override}]))

    expect.refused(shield, message, cause, bearer("t"))
    expect.allowed(shield, message, bearer("other"))


@cases(
    "general,own",
    {
        "token": ({"rate_per_token": 1}, {"rate_per_token": 2}),
        "tool": ({"rate_per_tool": {"deploy": 1}}, {"rate_per_tool": {"deploy": 2}}),
    },
)
def test_caller_has_its_own_rate(guard, general, own):
    client = guard(
        policy(**general, callers=[{"name": "ci", "match": token_match("t"), **own}])
    ).client

    assert [client.post(DEPLOY, bearer("t")).status for _ in range(3)] == [200, 200, 429]
    assert [client.post(DEPLOY, bearer("other")).status for _ in range(2)] == [200, 429]


@cases(
    "wanted,matching,other",
    {
        "string": ({"sub": "ci"}, {"sub": "ci"}, {"sub": "CI"}),
        "number": ({"level": 3}, {"level": 3}, {"level": 4}),
        "boolean": ({"admin": True}, {"admin": True}, {"admin": False}),
        "array": ({"groups": "ops"}, {"groups": ["dev", "ops"]}, {"groups": ["devops"]}),
        "scope": ({"scope": "write"}, {"scope": "read write"}, {"scope": "read overwrite"}),
        "no scope": ({"name": "a"}, {"name": "a"}, {"name": "a b"}),
        "pointer": ({"/realm/roles": "ops"}, {"realm": {"roles": ["ops"]}}, {"roles": ["ops"]}),
        "URL as name": ({"https://a.example/t": "x"}, {"https://a.example/t": "x"}, {}),
        "all of two": ({"sub": "ci", "t": "x"}, {"sub": "ci", "t": "x"}, {"sub": "ci"}),
    },
)
def test_verified_claims_name_a_caller(guard, mode, wanted, matching, other):
    shield = guard(only({"claims": wanted}, mode), JWT)

    assert_recognised(shield, bearer(signed(matching)))
    assert_stranger(shield, bearer(signed(other)))


@cases("token", {"forged": forged({"sub": "ci"}), "expired": signed({"sub": "ci", "exp": 1})})
def test_claims_that_failed_verification_count_for_nothing(guard, token):
    assert_stranger(guard(only({"claims": {"sub": "ci"}}), JWT), bearer(token))


def test_claims_count_for_nothing_without_jwt_authn(guard):
    assert_stranger(guard(only({"claims": {"sub": "ci"}})), bearer(signed({"sub": "ci"})))


def test_metadata_key_is_configurable(guard):
    setup = Setup(before=[filters.jwt_authn("corporate.sso", forward=False)])
    match, headers = {"claims": {"sub": "ci"}}, bearer(signed({"sub": "ci"}))

    assert_stranger(guard(only(match), setup), headers)
    assert_recognised(guard(only(match, jwt_metadata_key="corporate.sso"), setup), headers)


def test_everything_in_a_match_must_hold(guard):
    token = signed({"sub": "ci"})
    shield = guard(only({"claims": {"sub": "ci"}, **token_match(token)}), JWT)

    assert_recognised(shield, bearer(token))
    assert_stranger(shield, bearer(signed({"sub": "ci", "jti": "other"})))


def present(shield, certificate=None):
    shield.client = replace(shield.client, tls=tls.client_context(certificate))
    return shield


@pytest.mark.parametrize("identity", [WORKLOAD, "runner.ci.example", "CN=runner,O=Acme"])
def test_client_certificate_names_a_caller(guard, mode, identity):
    shield = guard(only({"mtls_identity": identity}, mode), MTLS)
    runner = tls.issue("CN=runner,O=Acme", WORKLOAD, "runner.ci.example")

    assert_recognised(present(shield, runner))
    assert_stranger(
        present(shield, tls.issue("CN=guest,O=Acme", WORKLOAD + "2", "guest.ci.example"))
    )
    assert_stranger(present(shield))


def test_header_does_not_stand_in_for_a_certificate(guard):
    shield = guard(only({"mtls_identity": WORKLOAD}))
    assert_stranger(shield, {"x-forwarded-client-cert": f"URI={WORKLOAD}"})
