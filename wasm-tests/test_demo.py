"""The official SDK's client and server through the filter, and `make demo` and `make run`."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from mcp import Client, MCPError

from demo.bootstrap import LOOPBACK, ROOT
from demo.processes import PATIENCE_SECONDS, demo_server, free_port
from demo.tour import POLICY, call_tool
from harness.envoy import start
from harness.expect import cases
from harness.messages import INJECTION, policy, refusal, result
from harness.upstream import Upstream


@pytest.fixture(scope="module", params=[[], ["--json"]], ids=["sse", "json"])
def guarded_url(request):
    settings = policy(tools_denied=["delete_record"], hide_refused_tools=True)
    with demo_server(*request.param) as port, start(settings, port) as envoy:
        yield f"{envoy.url}/mcp"
        envoy.assert_healthy()


@cases("era", {"2025": "legacy", "2026": "auto"})
def test_sdk_session_goes_on_after_blocked_calls(guarded_url, era):
    blocked = [
        ("delete_record", {"record_id": 1}, "mcp_blocked_tool"),
        ("echo", {"text": INJECTION}, "mcp_injection"),
        ("fetch_page", {"url": "https://news.example"}, "mcp_injection"),
        ("read_config", {}, "mcp_dlp"),
    ]

    async def session():
        async with Client(guarded_url, mode=era) as client:
            listed = await client.list_tools()
            assert [tool.name for tool in listed.tools] == ["echo", "fetch_page", "read_config"]
            for name, arguments, kind in blocked:
                with pytest.raises(MCPError) as error:
                    await client.call_tool(name, arguments)
                assert error.value.data["openwaf"]["kind"] == kind
                echoed = await client.call_tool("echo", {"text": name})
                assert echoed.content[0].text == name

    asyncio.run(asyncio.wait_for(session(), PATIENCE_SECONDS))


@contextmanager
def launched(module, **options):
    """Runs what the make target runs."""
    command = [sys.executable, "-m", module, *(f"--{k}={v}" for k, v in options.items())]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command, env=os.environ | {"PYTHONPATH": str(ROOT / "envoy")}, **pipes
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def read_until(process, words):
    lines = []
    for line in process.stdout:
        lines.append(line)
        if words in line:
            return lines
    pytest.fail(f"no {words!r} in {lines}: {process.stderr.read()}")


def assert_stops_cleanly(process, signal_number, port):
    process.send_signal(signal_number)
    _, errors = process.communicate(timeout=PATIENCE_SECONDS)
    assert (process.returncode, errors) == (0, "")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((LOOPBACK, port))


def test_demo_shows_five_calls_and_keeps_serving():
    port = free_port()
    with launched("demo.tour", port=port) as demo:
        lines = [line.split(maxsplit=1) for line in read_until(demo, "Listening") if line[0] == " "]

        assert [rest[:3] for word, rest in lines if word == "reply"] == ["200"] * 4 + ["429"]
        first, *events = (rest for word, rest in lines if word == "event")
        assert first == "none\n"
        kinds = [json.loads(event)["kind"] for event in events]
        assert kinds == ["mcp_blocked_tool", "mcp_injection", "mcp_dlp", "mcp_rate_limited"]
        assert (
            "result" in call_tool(f"http://{LOOPBACK}:{port}/mcp", "me", "echo", {"text": "a"})[1]
        )
        assert_stops_cleanly(demo, signal.SIGINT, port)


def test_run_guards_a_server_and_prints_events():
    port = free_port()
    with (
        Upstream() as server,
        launched("demo.run", port=port, upstream=f"localhost:{server.port}", config=POLICY) as run,
    ):
        read_until(run, "Listening")
        url = f"http://{LOOPBACK}:{port}/mcp"

        assert call_tool(url, "me", "echo", {}) == (200, result("ok"))
        assert refusal(call_tool(url, "me", "delete_record", {})[1])[2] == ["mcp.tool_denied"]
        read_until(run, "mcp.tool_denied")
        assert_stops_cleanly(run, signal.SIGTERM, port)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ({"upstream": ""}, "UPSTREAM=host:port"),
        ({"upstream": "http://localhost:3001/mcp"}, "UPSTREAM=host:port"),
        ({"port": "http"}, "not a port"),
        ({"port": "{busy}"}, "PORT="),
        ({"config": "{folder}/absent.json"}, "Cannot read CONFIG="),
        ({"config": "{folder}/typo.json"}, "endpoints[0].mcp.tool_denied"),
    ],
)
def test_run_says_why_it_cannot_start(tmp_path, option, words):
    (tmp_path / "typo.json").write_text(json.dumps(policy(tool_denied=[])))
    with Upstream() as server:
        defaults = {"port": 0, "upstream": f"{LOOPBACK}:{server.port}", "config": POLICY}
        given = {k: v.format(busy=server.port, folder=tmp_path) for k, v in option.items()}
        with launched("demo.run", **defaults | given) as run:
            _, errors = run.communicate(timeout=PATIENCE_SECONDS)

    assert run.returncode != 0
    assert words in errors
    assert "Traceback" not in errors
