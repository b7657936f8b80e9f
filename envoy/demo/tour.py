"""Shows the filter at work on the demo server, then keeps both running."""

import argparse
import json
import secrets
from collections.abc import Iterator
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlsplit

from demo.bootstrap import LOOPBACK, ROOT, Json
from demo.processes import PATIENCE_SECONDS, demo_server
from demo.run import command, follow, guarding, port_number

POLICY = ROOT / "envoy/policy.json"
REVISION = "2026-07-28"


class Scene(NamedTuple):
    title: str
    call: str
    status: int
    reply: Json


def call_tool(url: str, token: str, tool: str, arguments: Json) -> tuple[int, Json]:
    """One tools/call. This revision of MCP needs no handshake."""
    meta = {
        "io.modelcontextprotocol/protocolVersion": REVISION,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {
        "Accept": "application/json, text/event-stream",
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "MCP-Protocol-Version": REVISION,
        "Mcp-Method": "tools/call",
        "Mcp-Name": tool,
    }
    address = urlsplit(url)
    with closing(HTTPConnection(address.netloc, timeout=PATIENCE_SECONDS)) as connection:
        connection.request("POST", address.path, json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, json.load(response)


def scenes(url: str) -> Iterator[Scene]:
    """The five calls of the demo, against the demo server behind envoy/policy.json at `url`."""
    # A token of its own, so that the tour does not use up anyone else's rate.
    token = secrets.token_hex()

    def play(title: str, tool: str, **arguments: object) -> Scene:
        shown = f"{tool} {json.dumps(arguments)}"
        return Scene(title, shown, *call_tool(url, token, tool, arguments))

    yield play("An allowed call", "echo", text="hello")
    yield play("A denied tool", "delete_record", record_id=42)
    yield play("A poisoned result", "fetch_page", url="https://news.example")
    yield play("A leaked key", "read_config")
    rate = json.loads(POLICY.read_bytes())["endpoints"][0]["mcp"]["rate_per_token"]
    for _ in range(rate):
        scene = play(f"More than {rate} calls a minute", "echo", text="again")
        if scene.status == HTTPStatus.TOO_MANY_REQUESTS:
            break
    yield scene


def show(scene: Scene, events: list[Json]) -> None:
    outcome = scene.reply.get("error") or scene.reply["result"]["content"]
    print(f"\n{scene.title}\n  call   {scene.call}\n  reply  {scene.status} {json.dumps(outcome)}")
    for line in [json.dumps(event) for event in events] or ["none"]:
        print(f"  event  {line}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="make demo", description=__doc__)
    parser.add_argument("--port", type=port_number, required=True)
    port = parser.parse_args().port
    with command(), demo_server() as server, guarding((LOOPBACK, server), POLICY, port) as envoy:
        shown = 0
        for scene in scenes(f"{envoy.url}/mcp"):
            events = envoy.events()[shown:]
            show(scene, events)
            shown += len(events)
        print(f"\nPoint your own MCP client at {envoy.url}/mcp.")
        follow(envoy)


if __name__ == "__main__":
    main()
