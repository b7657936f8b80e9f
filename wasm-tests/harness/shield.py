"""A client, the filter in Envoy and a scripted server, ready for one test after another.

Compiling the module takes far longer than a test. So Envoy stays up, and each test's policy
arrives by ECDS under a new `vm_id`, which gives it a new VM and empty shared data.
"""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from demo.bootstrap import Bootstrap, Json, Policy, configuration, typed
from demo.processes import events_in, wait_for
from harness.client import Client
from harness.envoy import Envoy, Setup
from harness.upstream import Upstream

COUNTER_PREFIX = "wasmcustom.mcp_shield."
FILTER_STATE = ("token", "method", "tool", "verdict")
ACCESS_LOG = "access.log"
DISCOVERY_FILE = "filter.json"
UPDATES = "http_filter.mcp_shield.update_"


class RejectedError(Exception):
    """Envoy turned the configuration down. The message is what it logged."""


class Shield:
    """The log, events, counters and requests are those since the last `load` or `forget`."""

    def __init__(
        self, envoy: Envoy, upstream: Upstream, bootstrap: Bootstrap, folder: Path
    ) -> None:
        self.envoy = envoy
        self.upstream = upstream
        self.client = Client(envoy.port)
        self.enforcing = False
        self._bootstrap = bootstrap
        self._folder = folder
        self._vm_numbers = count()
        self._log_start = self._loaded_at = 0

    def load(self, policy: Policy) -> None:
        """Starts afresh with this policy."""
        self._bootstrap.plugin["vm_config"]["vm_id"] = f"vm{next(self._vm_numbers)}"
        self._log_start = self._loaded_at = self.envoy.log_size()
        self.upstream.reset()
        self.client = Client(self.envoy.port)
        self.update(policy)
        self.envoy.reset_counters()

    def forget(self) -> None:
        """Leaves what has happened so far out of later checks."""
        self._log_start = self.envoy.log_size()
        self._settle()
        self.envoy.reset_counters()
        self.upstream.forget()

    def update(self, policy: Policy) -> None:
        """Changes the policy as an operator would: the VM and its shared data stay."""
        self.configure(configuration(policy))
        self.enforcing = not isinstance(policy, dict) or policy["mode"] == "enforce"

    def configure(self, any_message: Json) -> None:
        before = self._updates()
        log_start = self.envoy.log_size()
        self._bootstrap.plugin["configuration"] = any_message
        _publish(self._bootstrap, self._folder / DISCOVERY_FILE)
        wait_for(lambda: self._updates() != before, "the configuration to load")
        if self._updates()["success"] == before["success"]:
            raise RejectedError(self.envoy.log(log_start))

    def log(self) -> str:
        return self.envoy.log(self._log_start)

    def events(self) -> list[Json]:
        return events_in(self.log())

    def event(self) -> Json:
        """The only event."""
        events = self.events()
        assert len(events) == 1, f"expected one event: {events}"
        return events[0]

    def counters(self) -> dict[str, int]:
        """The filter's counters that have moved, without their common prefix."""
        self._settle()
        counters = self.envoy.stats(COUNTER_PREFIX).items()
        return {name.removeprefix(COUNTER_PREFIX): value for name, value in counters if value}

    def access_entry(self, label: str) -> Json:
        """The access log's entry for the request whose `x-label` header is `label`."""

        def find() -> Json | None:
            *lines, _unfinished = (self._folder / ACCESS_LOG).read_text().split("\n")
            entries = map(json.loads, lines)
            return next((entry for entry in entries if entry["label"] == label), None)

        return wait_for(find, f"the access log entry {label}")

    def assert_healthy(self) -> None:
        self.envoy.assert_healthy(self._loaded_at)

    def _settle(self) -> None:
        active = "http.mcp.downstream_rq_active"
        wait_for(lambda: self.envoy.stats(active)[active] == 0, "requests to finish")

    def _updates(self) -> dict[str, int]:
        stats = self.envoy.stats(UPDATES + "(success|rejected|failure)")
        return {name.rpartition("_")[2]: value for name, value in stats.items()}


@contextmanager
def running(setup: Setup) -> Iterator[Shield]:
    with Upstream() as upstream, tempfile.TemporaryDirectory() as folder:
        bootstrap = setup.bootstrap({"mode": "off", "endpoints": []}, upstream.port)
        _discover_filter(bootstrap, Path(folder, DISCOVERY_FILE))
        _mirror_protocol(bootstrap, setup)
        _log_access(bootstrap, Path(folder, ACCESS_LOG))
        with Envoy(bootstrap.root, setup.workers) as envoy:
            yield Shield(envoy, upstream, bootstrap, Path(folder))


def _publish(bootstrap: Bootstrap, discovery_file: Path) -> None:
    resource = typed("envoy.config.core.v3.TypedExtensionConfig", **bootstrap.shield)
    draft = discovery_file.with_suffix(".new")
    draft.write_text(json.dumps({"resources": [resource]}))
    draft.rename(discovery_file)


def _discover_filter(bootstrap: Bootstrap, discovery_file: Path) -> None:
    _publish(bootstrap, discovery_file)
    discovery = {
        "config_source": {"path_config_source": {"path": str(discovery_file)}},
        "type_urls": [bootstrap.shield["typed_config"]["@type"]],
    }
    position = bootstrap.filters.index(bootstrap.shield)
    bootstrap.filters[position] = {"name": bootstrap.shield["name"], "config_discovery": discovery}
    bootstrap.root["node"] = {"id": "tests", "cluster": "tests"}


def _mirror_protocol(bootstrap: Bootstrap, setup: Setup) -> None:
    """The server is spoken to in the client's protocol, and trailers pass on HTTP/1.1 too."""
    http1 = {"enable_trailers": True}
    bootstrap.manager["http_protocol_options"] = http1
    name = "envoy.extensions.upstreams.http.v3.HttpProtocolOptions"
    options = typed(
        name,
        common_http_protocol_options={"max_requests_per_connection": 1},
        use_downstream_protocol_config={
            "http_protocol_options": http1,
            "http2_protocol_options": setup.http2_options(),
        },
    )
    bootstrap.cluster["typed_extension_protocol_options"] = {name: options}


def _log_access(bootstrap: Bootstrap, file: Path) -> None:
    entry = {name: f"%FILTER_STATE(wasm.mcp_shield.{name}:PLAIN)%" for name in FILTER_STATE}
    entry["label"] = "%REQ(x-label)%"
    entry["details"] = "%RESPONSE_CODE_DETAILS%"
    logger = typed(
        "envoy.extensions.access_loggers.file.v3.FileAccessLog",
        path=str(file),
        log_format={"json_format": entry},
    )
    bootstrap.manager["access_log"] = [{"name": "file", "typed_config": logger}]
