"""Allow and deny lists for resources and prompts."""

import pytest

from harness import expect
from harness.expect import cases
from harness.messages import policy, request

SECRET = "file:///srv/secret/keys.txt"


def read(uri):
    return request("resources/read", {"uri": uri})


def prompt(name):
    return request("prompts/get", {"name": name})


@cases(
    "message",
    {
        "read": read(SECRET),
        "subscribe": request("resources/subscribe", {"uri": SECRET}),
        "directory": request("resources/directory/read", {"uri": SECRET}),
        "listen": request(
            "subscriptions/listen",
            {"notifications": {"resourceSubscriptions": ["file:///srv/a", SECRET]}},
        ),
    },
)
def test_denied_resource_cannot_be_reached(guard, mode, message):
    shield = guard(policy(mode, resources_denied=["file:///srv/secret/*"]))

    expect.refused(shield, message, expect.RESOURCE_DENIED)
    expect.allowed(shield, read("file:///srv/secrets.txt"))


@pytest.mark.parametrize(
    "uri",
    [
        "FILE:///srv/secret/keys.txt",
        "file:///srv/%73ecret/keys.txt",
        "file:///srv/public/../secret/keys.txt",
        "file:///srv/public/%2e%2E/secret/keys.txt",
        "file:///srv/./secret/keys.txt",
        "file:///srv//secret/keys.txt",
        "file:///srv%2Fsecret/keys.txt",
        "file:///srv\\secret\\keys.txt",
        "file://localhost/srv/secret/keys.txt",
        "file:/srv/secret/keys.txt",
        "file:///srv/secret/keys.txt#top",
        " file:///srv/sec\tret/keys.txt",
        "https://WIKI.example:443/admin",
        "https://wiki.example./admin",
        "https://user@wiki.example/admin",
    ],
)
def test_other_spellings_of_a_denied_uri_are_refused(guard, uri):
    shield = guard(policy(resources_denied=[SECRET, "https://wiki.example/admin"]))
    expect.refused(shield, read(uri), expect.RESOURCE_DENIED)


def test_listed_uri_is_put_in_normal_form_too(guard):
    shield = guard(policy(resources_denied=["HTTPS://Wiki.Example:443/%61dmin/*"]))
    expect.refused(shield, read("https://wiki.example/admin/users"), expect.RESOURCE_DENIED)


@pytest.mark.parametrize(
    "uri", [SECRET, "file:///srv/docs/../secret/a", "file:///srv/docs/..%2fsecret/a"]
)
def test_resource_off_the_allow_list_is_refused(guard, mode, uri):
    shield = guard(policy(mode, resources_allowed=["file:///srv/docs/*"]))

    expect.allowed(shield, read("file:///srv/docs/guide/intro.md"))
    expect.refused(shield, read(uri), expect.RESOURCE_NOT_ALLOWED)


def test_denied_prompt_is_refused(guard, mode):
    shield = guard(policy(mode, prompts_denied=["admin_*"]))

    expect.allowed(shield, prompt("summary"))
    expect.refused(shield, prompt("admin_reset"), expect.PROMPT_DENIED)


def test_prompt_off_the_allow_list_is_refused(guard, mode):
    shield = guard(policy(mode, prompts_allowed=["summary"]))

    expect.allowed(shield, prompt("summary"))
    expect.refused(shield, prompt("Summary"), expect.PROMPT_NOT_ALLOWED)


@cases(
    "message",
    {
        "no uri": request("resources/read", {}),
        "uri is no string": read([SECRET]),
        "uri beside URI": request("resources/read", {"uri": "file:///a", "URI": SECRET}),
        "no name": request("prompts/get", {}),
        "name is no string": prompt(["admin"]),
    },
)
def test_unreadable_target_does_not_slip_past_a_deny_list(guard, message):
    shield = guard(policy(resources_denied=[SECRET], prompts_denied=["admin"]))
    assert "error" in expect.stopped(shield, message).json
