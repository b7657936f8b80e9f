"""Envoy as tests need it: the example configuration, with other filters, limits and workers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from demo import processes
from demo.bootstrap import Bootstrap, Json, Policy

VM_FAILURE = re.compile(
    r"panicked|Function: \S+ failed|Wasm VM failed(?! Failed to configure)|Caught |Uncaught"
)


@dataclass(frozen=True)
class Setup:
    before: Sequence[Json] = ()
    """Filters listed ahead of ours."""
    after: Sequence[Json] = ()
    buffer_limit: int | None = None
    """For connections and HTTP/2 streams, on both sides. Envoy Gateway sets 32 KiB."""
    route_buffer_limit: bool = False
    """Keeps the example's `request_body_buffer_limit`, which a mesh would not have."""
    workers: int = 1
    edit: Callable[[Bootstrap], None] | None = None
    """Any further change."""

    def bootstrap(self, policy: Policy | None, upstream_port: int) -> Bootstrap:
        """Without a policy, the filter is left out."""
        bootstrap = Bootstrap("" if policy is None else policy, upstream_port)
        ours = [] if policy is None else [bootstrap.shield]
        bootstrap.filters[:1] = [*self.before, *ours, *self.after]
        if not self.route_buffer_limit:
            del bootstrap.route["request_body_buffer_limit"]
        if self.buffer_limit:
            bootstrap.listener["per_connection_buffer_limit_bytes"] = self.buffer_limit
            bootstrap.cluster["per_connection_buffer_limit_bytes"] = self.buffer_limit
            bootstrap.manager["http2_protocol_options"] = self.http2_options()
        if self.workers > 1:
            bootstrap.listener["connection_balance_config"] = {"exact_balance": {}}
        if self.edit:
            self.edit(bootstrap)
        return bootstrap

    def http2_options(self) -> Json:
        return {"initial_stream_window_size": 2 * self.buffer_limit} if self.buffer_limit else {}


class Envoy(processes.Envoy):
    """A running Envoy that can be asked how it is doing."""

    def stats(self, pattern: str = "mcp_shield") -> dict[str, int]:
        """The counters and gauges whose names match."""
        lines = self.admin(f"/stats?filter={quote(pattern)}").splitlines()
        pairs = (line.rsplit(": ", 1) for line in lines)
        return {name: int(value) for name, value in pairs if value.isdigit()}

    def reset_counters(self) -> None:
        self.admin("/reset_counters", "POST")

    def assert_healthy(self, since: int = 0) -> None:
        """Envoy is alive, and no VM has failed from byte `since` of the log on."""
        log = self.log(since)
        assert self.process.poll() is None, f"Envoy died:\n{log[-4000:]}"
        assert not VM_FAILURE.search(log), f"the module failed:\n{log[-4000:]}"


def start(policy: Policy | None, upstream_port: int, setup: Setup | None = None) -> Envoy:
    """`with start(policy(), port) as envoy:`"""
    setup = setup or Setup()
    return Envoy(setup.bootstrap(policy, upstream_port).root, setup.workers)
