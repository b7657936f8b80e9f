"""What the filter costs before any load: start-up, memory and the module's size."""

import gzip
import re
import statistics
import time
from dataclasses import astuple, dataclass
from pathlib import Path

from bench.cases import KIB, large_policy
from bench.messages import query
from bench.rig import EMPTY, PLAIN, SHIELD, bootstrap, cpu_us
from bench.tables import table
from demo.bootstrap import MODULE, Json
from harness.client import Client
from harness.envoy import Envoy
from harness.messages import policy
from harness.upstream import Upstream

MANY_WORKERS = 9
REPEATS = 3


@dataclass(frozen=True)
class Start:
    ready_ms: float
    worker_cpu_ms: float
    resident_mib: float


def start(chain: str, config: Json, workers: int) -> Start:
    with Upstream() as upstream:
        root = bootstrap(chain, config, upstream.port, workers).root
        began = time.perf_counter()
        with Envoy(root, workers) as envoy:
            ready_ms = (time.perf_counter() - began) * 1000
            call_each_worker(envoy)
            return Start(ready_ms, cpu_us(envoy, "wrk:") / 1000 / workers, resident_mib(envoy))


def resident_mib(envoy: Envoy) -> float:
    """Without pages of files, such as the binary, which the kernel drops when it likes."""
    status = Path(f"/proc/{envoy.process.pid}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) / KIB


def call_each_worker(envoy: Envoy) -> None:
    """Work that the module puts off until its first call is start-up work too."""
    client = Client(envoy.port)
    # Each new connection goes to the worker with the fewest, so these stay open until the end.
    channels = [client.open("POST", "/mcp", {}, query(0)) for _ in range(envoy.workers)]
    answers = [channel.read_all() for channel in channels]
    for channel in channels:
        channel.close()
    assert all("result" in answer.json for answer in answers), answers


def typical_start(chain: str, config: Json, workers: int) -> Start:
    starts = (astuple(start(chain, config, workers)) for _ in range(REPEATS))
    return Start(*map(statistics.median, zip(*starts, strict=True)))


def report() -> str:
    subjects = {
        "No filter": (PLAIN, policy()),
        "Empty wasm filter": (EMPTY, policy()),
        "MCP Shield, one endpoint": (SHIELD, policy()),
        "MCP Shield, 20 endpoints of 200 tools": (SHIELD, large_policy()),
    }
    rows = []
    for name, subject in subjects.items():
        one, many = typical_start(*subject, 1), typical_start(*subject, MANY_WORKERS)
        per_worker = (many.resident_mib - one.resident_mib) / (MANY_WORKERS - 1)
        figures = (one.resident_mib, many.worker_cpu_ms, per_worker)
        rows.append([name, f"{one.ready_ms:,.0f}", *(f"{figure:.1f}" for figure in figures)])
    heads = [
        "Envoy with",
        "Ready, ms",
        "Memory, MiB",
        "CPU to set up a worker, ms",
        "Memory per further worker, MiB",
    ]
    module = MODULE.read_bytes()
    sizes = len(module) // KIB, len(gzip.compress(module)) // KIB
    return table(heads, rows) + "\n\nThe module is {:,} KiB, or {:,} KiB gzipped.".format(*sizes)
