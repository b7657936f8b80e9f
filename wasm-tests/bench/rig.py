"""One Envoy process with a listener for each filter chain, between wrk and nginx."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench.messages import Exchange
from demo.bootstrap import LOOPBACK, Bootstrap, Json, typed
from harness.client import Client
from harness.credentials import bearer, noise
from harness.envoy import Envoy, Setup
from harness.messages import REVISION_2025
from harness.wire import Message

PLAIN, EMPTY, NATIVE, SHIELD = CHAINS = ("plain", "empty", "native", "shield")
NATIVE_FILTER = {
    "name": "mcp",
    "typed_config": typed(
        "envoy.extensions.filters.http.mcp.v3.Mcp", max_request_body_size=1 << 20
    ),
}
LOAD_SECONDS_AT_MOST = 30


class WrongReplyError(Exception):
    """A case did not measure what it claims to."""


@dataclass(frozen=True)
class Sample:
    cpu_us: float
    """For one call."""
    p99_us: float


def bootstrap(chain: str, policy: Json, upstream_port: int, workers: int) -> Bootstrap:
    before = [NATIVE_FILTER] if chain == NATIVE else []
    setup = Setup(before, workers=workers, route_buffer_limit=True)
    config = setup.bootstrap(policy if chain in (EMPTY, SHIELD) else None, upstream_port)
    config.listener["name"] = config.manager["stat_prefix"] = chain
    if chain == EMPTY:
        code = {"local": {"filename": os.environ["EMPTY_FILTER"]}}
        config.plugin["vm_config"].update(vm_id=EMPTY, code=code)
        config.plugin["name"] = EMPTY
    return config


def side_by_side(policy: Json, upstream_port: int, workers: int, http2: bool) -> Envoy:
    configs = [bootstrap(chain, policy, upstream_port, workers) for chain in CHAINS]
    shared = configs[0]
    shared.root["static_resources"]["listeners"] = [config.listener for config in configs]
    if http2:
        name = "envoy.extensions.upstreams.http.v3.HttpProtocolOptions"
        options = typed(
            name,
            explicit_http_config={"http2_protocol_options": {}},
            # nginx drops a connection after some megabytes in tiny frames.
            common_http_protocol_options={"max_requests_per_connection": 64},
        )
        shared.cluster["typed_extension_protocol_options"] = {name: options}
    return Envoy(shared.root, workers)


def cpu_us(envoy: Envoy, threads: str = "") -> float:
    """Time on a CPU, user and kernel, of the threads whose names start with `threads`."""
    tasks = Path(f"/proc/{envoy.process.pid}/task").iterdir()
    named = (task for task in tasks if (task / "comm").read_text().startswith(threads))
    return sum(int((task / "schedstat").read_text().split()[0]) for task in named) / 1000


class Traffic:
    """Exchanges written out as requests for wrk and replies for nginx, each with its own token."""

    def __init__(self, folder: Path, name: str, path: str, exchanges: list[Exchange]) -> None:
        self.path = path
        self.exchanges = exchanges
        self._headers: list[dict[str, str]] = []
        self._requests: list[Path] = []
        (folder / "replies").mkdir(exist_ok=True)
        for number, exchange in enumerate(exchanges):
            label = f"{name}-{number}.{'sse' if exchange.streamed else 'json'}"
            (folder / "replies" / label).write_bytes(exchange.reply)
            self._headers.append(headers_for(label))
            self._requests.append(folder / label)
            self._requests[-1].write_bytes(raw_post(path, self._headers[-1], exchange.request))

    def answers(self, port: int) -> list[Message]:
        pairs = zip(self.exchanges, self._headers, strict=True)
        return [Client(port).post(sent.request, headers, self.path) for sent, headers in pairs]

    def drive(self, envoy: Envoy, chain: str, calls: int, connections: int) -> Sample:
        command: list[str | Path] = [
            *("wrk", "--threads=1", f"--connections={connections}"),
            *(f"--duration={LOAD_SECONDS_AT_MOST}", f"--timeout={LOAD_SECONDS_AT_MOST}"),
            *("--script", Path(__file__).with_name("load.lua")),
            f"http://{LOOPBACK}:{envoy.ports[chain]}",
            *(str(calls), str(connections)),
            *self._requests,
        ]
        before = cpu_us(envoy)
        summary = json.loads(subprocess.check_output(command).splitlines()[-1])
        spent = cpu_us(envoy) - before
        if summary["calls"] != calls or summary["failures"]:
            raise WrongReplyError(f"of {calls} calls through {chain}: {summary}")
        return Sample(spent / calls, summary["p99_us"])


def headers_for(reply: str) -> dict[str, str]:
    return {
        "content-type": "application/json",
        "accept": "application/json, text/event-stream",
        "accept-encoding": "gzip, deflate",
        "user-agent": "node",
        "mcp-session-id": noise(32, seed=reply),
        **REVISION_2025,
        **bearer(noise(48, seed=reply)),
        "x-reply": reply,
    }


def raw_post(path: str, headers: dict[str, str], body: bytes) -> bytes:
    fields = {"host": "mcp.example", "content-length": len(body), **headers}
    lines = [f"POST {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
    return "\r\n".join([*lines, "", ""]).encode() + body
