"""`report` on the logs that Envoy really writes."""

import json
import os
import pty
import subprocess

import pytest

from cli.tool import TOOL, event_line, run
from harness.client import Client
from harness.credentials import aws_key
from harness.envoy import Envoy, Setup
from harness.messages import INJECTION, answer, encode, policy, request, result, tool
from harness.upstream import Response, Upstream

JSON_FORMAT = {"log_format": {"json_format": {"level": "%l", "message": "%j"}}}
FORMATS = {
    "text": ({}, []),
    "escaped": ({}, ["--log-format-escaped"]),
    "json": ({"application_log_config": JSON_FORMAT}, []),
    "json-pattern": ({}, ["--log-format", '{"time":"%Y-%m-%dT%T.%e","msg":"%j"}']),
}


@pytest.mark.parametrize("log_format", FORMATS)
def test_log_mode_foretells_what_enforce_refuses(log_format):
    settings, arguments = FORMATS[log_format]

    def report_of_traffic(mode):
        with Upstream() as upstream:
            bootstrap = Setup().bootstrap(policy(mode, tools_denied=["drop"]), upstream.port)
            with Envoy(bootstrap.root | settings, arguments=arguments) as envoy:
                client = Client(envoy.port)
                client.call("drop")
                client.call("echo", {"l'été \"\\": INJECTION})
                upstream.response = Response(encode(result(aws_key())))
                client.call("read")
                return run("report", "--json", envoy.log_file).json

    foretold, enforced = report_of_traffic("log"), report_of_traffic("enforce")
    assert (foretold["totals"]["events"], foretold["unreadable"]) == (3, 0)
    assert {row["name"]: row["would_block"] for row in foretold["tools"]} == {
        row["name"]: row["blocked"] for row in enforced["tools"]
    }
    assert {row["tool"] for row in foretold["enforce_would_change"]} == {"drop", "echo", "read"}


@pytest.mark.parametrize(
    ("message", "reply_from"),
    [
        (lambda name: request("tools/call", {"name": name}), lambda _: result(INJECTION)),
        (lambda _: request("tools/list"), lambda name: answer({"tools": [tool(name, INJECTION)]})),
    ],
    ids=["result", "definition"],
)
def test_the_offered_exceptions_silence_that_tool_and_no_other(guard, message, reply_from):
    def passes(shield, name):
        shield.upstream.response = Response(encode(reply_from(name)))
        return shield.client.post(message(name)).json == reply_from(name)

    shield = guard(policy())
    assert [passes(shield, "manual") for _ in range(3)] == [False] * 3
    offered = run("report", "--json", stdin=shield.log()).json["suggested_exceptions"]
    excepted = policy(exceptions=[suggestion["exception"] for suggestion in offered])

    assert run("check", "-", stdin=json.dumps(excepted)).status == 0
    shield = guard(excepted)
    assert (passes(shield, "manual"), passes(shield, "other")) == (True, False)


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(tmp_path):
    log = tmp_path / "envoy.log"
    log.write_text(event_line())
    assert run("report", log).stderr == ""

    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([TOOL, "report", log], stdout=subprocess.PIPE, stderr=terminal, env=environment)
    os.set_blocking(screen, False)
    assert b" left" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
