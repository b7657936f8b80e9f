"""One Envoy process with a listener for each filter chain, between wrk and nginx."""

import os
from dataclasses import dataclass
from pathlib import Path

from bench import wrk
from bench.messages import Exchange
from demo.bootstrap import Bootstrap, Json, typed
from harness.client import Client
from harness.envoy import Envoy, Setup
from harness.wire import Message

PLAIN, EMPTY, NATIVE, SHIELD = CHAINS = ("plain", "empty", "native", "shield")
NATIVE_FILTER = {
    "name": "mcp",
    "typed_config": typed(
        "envoy.extensions.filters.http.mcp.v3.Mcp", max_request_body_size=1 << 20
    ),
}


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
            self._headers.append(wrk.headers_for(label))
            self._requests.append(folder / label)
            self._requests[-1].write_bytes(wrk.raw_post(path, self._headers[-1], exchange.request))

    def answers(self, port: int) -> list[Message]:
        pairs = zip(self.exchanges, self._headers, strict=True)
        return [Client(port).post(sent.request, headers, self.path) for sent, headers in pairs]

    def drive(self, envoy: Envoy, chain: str, calls: int, connections: int) -> Sample:
        before = cpu_us(envoy)
        p99_us = wrk.run(envoy.ports[chain], self._requests, calls, connections)
        return Sample((cpu_us(envoy) - before) / calls, p99_us)
