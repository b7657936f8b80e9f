"""The official clients see each refusal as one failed call, and their session goes on."""

import json
import subprocess
import sys
from dataclasses import dataclass
from fnmatch import filter as matching
from pathlib import Path

import pytest

from demo.processes import python_server
from harness import expect
from harness.credentials import aws_key
from harness.envoy import start
from harness.messages import INJECTION, encode, policy, prose, refusal

HERE = Path(__file__).parent
CLIENTS = {
    "python": [sys.executable, HERE / "client.py"],
    "typescript": ["node", HERE / "client.ts"],
}
MODES = {"2025-11-25": "legacy", "2026-07-28": "auto"}
GREETING = "Good morning."


def step(method, **params):
    return {"method": method, "params": params}


def call(name, **arguments):
    return step("tools/call", name=name, arguments=arguments)


def text_of(seen):
    assert "result" in seen, seen
    return seen["result"]["content"][0]["text"]


@dataclass
class Peers:
    client: str
    revision: str
    framing: str
    port: int

    def take(self, config, steps):
        """What the client saw of each step. After each one it makes a call that must succeed."""
        probed = [each for step in steps for each in (step, call("say", text="greeting"))]
        with start(config, self.port) as envoy:
            command = [*CLIENTS[self.client], f"{envoy.url}/mcp", MODES[self.revision]]
            output = subprocess.check_output(command, input=encode(probed), timeout=120)
            envoy.assert_healthy()
        report = json.loads(output)
        assert report["revision"] == self.revision
        for probe in report["seen"][1::2]:
            assert text_of(probe) == GREETING
            # Progress can only come in an event stream, which shows the framing that was used.
            assert probe["progress"] == ([GREETING] if self.framing == "sse" else [])
        return report["seen"][::2]

    def assert_refused(self, seen, cause, status):
        if self.client == "typescript" and status != 200:
            assert seen == {"status": status}
            return
        code, kind, detections = refusal(seen)
        assert (code, kind) == (cause.code, cause.kind)
        assert matching(detections, cause.detection), detections


@pytest.fixture(scope="module")
def servers():
    with (
        python_server(HERE / "server.py", "--framing=json") as json_port,
        python_server(HERE / "server.py", "--framing=sse") as sse_port,
    ):
        yield {"json": json_port, "sse": sse_port}


@pytest.fixture
def peers(client, revision, framing, servers):
    return Peers(client, revision, framing, servers[framing])


STRICT = policy(
    methods_allowed=["initialize", "notifications/*", "tools/*", "resources/read", "prompts/get"],
    tools_allowed=["say", "scarce"],
    tools_denied=["erase"],
    arguments=[{"tool": "say", "path": "/text", "allow": "[a-z]+", "deny": "password"}],
    resources_allowed=["file:///public/*"],
    resources_denied=["file:///public/salaries"],
    prompts_allowed=["review"],
    prompts_denied=["debug"],
    max_request_kb=16,
    max_response_kb=64,
    rate_per_tool={"scarce": 1},
    rate_limit_reply="jsonrpc",
)
REFUSALS = [
    (step("resources/list"), expect.METHOD_NOT_ALLOWED),
    (call("erase"), expect.TOOL_DENIED),
    (call("ask", question="greeting"), expect.TOOL_NOT_ALLOWED),
    (call("say", text="password"), expect.ARGUMENT_DENIED),
    (call("say", text="42"), expect.ARGUMENT_NOT_ALLOWED),
    (step("resources/read", uri="file:///public/salaries"), expect.RESOURCE_DENIED),
    (step("resources/read", uri="file:///private/notes"), expect.RESOURCE_NOT_ALLOWED),
    (step("prompts/get", name="debug"), expect.PROMPT_DENIED),
    (step("prompts/get", name="summary"), expect.PROMPT_NOT_ALLOWED),
    (call("say", text="greeting", note=INJECTION), expect.INJECTED),
    (call("say", text="greeting", note=aws_key()), expect.LEAKED),
    (call("say", text="greeting", note=prose(20_000)), expect.TOO_LARGE),
    (call("say", text="injection"), expect.INJECTED),
    (call("say", text="credential"), expect.LEAKED),
    (call("say", text="long"), expect.UNINSPECTED),
    (call("scarce"), expect.RATE_LIMITED._replace(status=200)),
]


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("revision", MODES)
@pytest.mark.parametrize("framing", ["json", "sse"])
class TestEachClientRevisionAndFraming:
    def test_every_refusal_fails_one_call(self, peers):
        allowed, *refused = peers.take(STRICT, [call("scarce"), *(step for step, _ in REFUSALS)])

        assert text_of(allowed) == GREETING
        for seen, (_, cause) in zip(refused, REFUSALS, strict=True):
            not_found = cause == expect.METHOD_NOT_ALLOWED and peers.revision >= "2026"
            peers.assert_refused(seen, cause, 404 if not_found else cause.status)

    def test_429_fails_one_call(self, peers):
        _, seen = peers.take(policy(rate_per_tool={"scarce": 1}), [call("scarce")] * 2)

        peers.assert_refused(seen, expect.RATE_LIMITED, 429)

    def test_edited_messages_are_accepted(self, peers):
        config = policy(inspect_responses="redact", tools_denied=["ask"], hide_refused_tools=True)
        steps = [
            step("tools/list"),
            call("say", text="credential"),
            call("say", text="greeting", progress="injection"),
        ]
        listed, masked, unannounced = peers.take(config, steps)

        assert [tool["name"] for tool in listed["result"]["tools"]] == ["say", "scarce"]
        assert text_of(masked) == "The key is [REDACTED:dlp.aws_access_key]."
        assert (text_of(unannounced), unannounced["progress"]) == (GREETING, [])


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(("revision", "framing"), [("2025-11-25", "sse")])
def test_a_poisoned_server_request_is_declined_and_the_call_ends(peers):
    steps = [call("ask", question="greeting"), call("ask", question="injection")]

    assert [text_of(seen) for seen in peers.take(policy(), steps)] == ["decline", "error -32601"]
