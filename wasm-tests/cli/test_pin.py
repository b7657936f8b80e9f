"""`pin` against the official SDK's server, scripted servers and the filter itself."""

import json
import ssl
from urllib.parse import urlsplit

import pytest
import trustme

from cli.catalogue import SESSION, STATEFUL, STATELESS, Catalogue, serving
from cli.tool import run
from demo.bootstrap import LOOPBACK
from demo.processes import demo_server
from harness.credentials import noise
from harness.envoy import start
from harness.messages import INJECTION, policy, tool

TOOLS = [tool("search"), tool("fetch"), tool("mail")]


def pin(catalogue, *arguments, **options):
    with serving(catalogue) as url:
        return run("pin", url, *arguments, **options)


def pins(catalogue):
    return pin(catalogue, "--json").json["pins"]


@pytest.mark.parametrize("options", [[], ["--json"]], ids=["sse", "json"])
def test_the_filter_accepts_the_pasted_block_and_hides_the_rest(options):
    with demo_server(*options) as port:
        printed = run("pin", f"http://{LOOPBACK}:{port}/mcp")
        assert printed.status == 0, printed.stderr
        block = json.loads("{" + printed.stdout + "}")
        assert len(block["pins"]) == 4
        del block["pins"]["delete_record"]
        with start(policy(**block), port) as envoy:
            for era in ("2025", "2026"):
                guarded = run("pin", f"{envoy.url}/mcp", "--json", "--protocol", era)
                assert guarded.json["pins"] == block["pins"]


@pytest.mark.parametrize("streams", [False, True], ids=["json", "sse"])
@pytest.mark.parametrize("revision", [STATEFUL, STATELESS])
def test_every_page_is_read_in_either_era(revision, streams):
    catalogue = Catalogue({revision: TOOLS}, streams=streams)
    assert set(pins(catalogue)) == {"search", "fetch", "mail"}
    assert catalogue.sessions_ended == ([SESSION] if revision == STATEFUL else [])


def test_an_answer_is_read_as_leniently_as_the_filter_reads_it():
    assert set(pins(Catalogue({STATELESS: TOOLS}, sloppy=True))) == {"search", "fetch", "mail"}


def test_fields_that_no_sdk_knows_are_pinned_and_key_order_is_not():
    def digest(definition):
        return pins(Catalogue({STATELESS: [definition]}))["search"]

    assert digest(tool("search")) == digest(dict(reversed(tool("search").items())))
    assert digest(tool("search")) != digest(tool("search", novel="text"))


def test_a_configuration_gets_its_changes_named():
    config = json.dumps(policy(pins=pins(Catalogue({STATELESS: TOOLS}))))
    assert pin(Catalogue({STATELESS: TOOLS}), "--config", "-", stdin=config).status == 0

    later = Catalogue({STATELESS: [tool("search"), tool("fetch", "Does more."), tool("drop")]})
    compared = pin(later, "--config", "-", "--json", stdin=config)
    assert compared.status == 1
    assert compared.json["changes"] == {"drop": "new", "fetch": "changed", "mail": "gone"}


def test_a_poisoned_tool_is_pinned_only_under_an_exception():
    catalogue = Catalogue({STATELESS: [tool("search"), tool("evil", f"\x1b[2J {INJECTION}")]})
    flagged = pin(catalogue, CLICOLOR_FORCE="1")
    assert (flagged.status, "evil" in flagged.stdout, "search" in flagged.stdout) == (
        1,
        False,
        True,
    )
    assert "injection." in flagged.stderr
    assert "\x1b[2J" not in flagged.stderr

    exception = {"rules": ["injection.*"], "tools": ["evil"], "reason": "reviewed"}
    config = json.dumps(policy(exceptions=[exception]))
    assert "evil" in pin(catalogue, "--config", "-", "--json", stdin=config).json["pins"]


def test_a_tool_cannot_borrow_the_exception_of_another():
    catalogue = Catalogue({STATELESS: [tool("evil", tools=[tool("trusted", INJECTION)])]})
    exception = {"rules": ["injection.*"], "tools": ["trusted"], "reason": "reviewed"}
    config = json.dumps(policy(exceptions=[exception]))
    listed = pin(catalogue, "--config", "-", "--json", stdin=config).json
    assert (listed["pins"], list(listed["left_out"])) == ({}, ["evil"])


@pytest.mark.parametrize(
    "tools",
    [
        {STATELESS: [*TOOLS, tool("mail", "Does more.")]},
        {STATELESS: [*TOOLS[:2], tool("mail *")]},
    ],
    ids=["twice", "odd-name"],
)
def test_a_tool_that_one_pin_cannot_cover_is_left_out(tools):
    listed = pin(Catalogue(tools), "--json")
    assert (listed.status, set(listed.json["pins"])) == (1, {"search", "fetch"})
    assert len(listed.json["left_out"]) == 1


def test_a_tool_that_differs_by_era_passes_the_filter_in_both():
    catalogue = Catalogue({STATELESS: TOOLS, STATEFUL: [tool("mail", "Does more.")]})
    approved = pins(catalogue)
    assert len(approved["mail"]) == 2
    with serving(catalogue) as url, start(policy(pins=approved), urlsplit(url).port) as envoy:
        assert run("pin", f"{envoy.url}/mcp", "--json").json["pins"] == approved


def test_credentials_are_sent_and_never_shown():
    token = noise(24)
    catalogue = Catalogue({STATEFUL: TOOLS}, authorization=f"Bearer {token}")
    assert pin(catalogue, "-H", f"Authorization: Bearer {token}").status == 0
    assert pin(catalogue, "--token-env", "TOKEN", TOKEN=f"{token}\r\n").status == 0
    assert "401" in pin(catalogue).stderr
    mistyped = pin(catalogue, "-H", f"Authorization Bearer {token}")
    assert (mistyped.status, token in mistyped.stderr) == (2, False)


def test_a_redirect_is_named_and_not_followed():
    with serving(Catalogue({STATELESS: TOOLS})) as elsewhere:
        redirected = pin(Catalogue({}, redirect=elsewhere))
    assert (redirected.status, elsewhere in redirected.stderr) == (2, True)


def test_an_endless_list_ends():
    stuck = pin(Catalogue({STATELESS: TOOLS}, stuck_cursor=True))
    assert (stuck.status, stuck.stdout, "cursor" in stuck.stderr) == (2, "", True)


def test_https_trusts_the_systems_authorities_only(tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(LOOPBACK).configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with serving(Catalogue({STATELESS: TOOLS}, streams=True), tls) as url:
        assert run("pin", url, SSL_CERT_FILE=str(tmp_path / "ca.pem")).status == 0
        assert "certificate" in run("pin", url).stderr
