"""Envoy as the soak needs it, and what all of its scenarios measure."""

import json
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from bench.footprint import resident_mib
from demo.bootstrap import Bootstrap
from harness.envoy import Envoy, Setup
from harness.messages import encode, policy, prose, result
from harness.shield import Shield

KIB = 1024
MIB = 1024 * KIB
WORKERS = 2
WAVES = 5
POLICY = policy(max_request_kb=1024)
FLOOD_PATH = "/mcp/flood"

T = TypeVar("T")
R = TypeVar("R")


def scaled(full: int) -> int:
    return max(4, round(full * float(os.environ.get("SCALE", "1"))))


def setup(nginx_port: int) -> Setup:
    """FLOOD_PATH leads to nginx, and all else to the scripted server."""

    def edit(bootstrap: Bootstrap) -> None:
        # By default Envoy answers 503 once 1,024 streams are open to one server.
        limits = ("max_connections", "max_pending_requests", "max_requests")
        bootstrap.cluster["circuit_breakers"] = {"thresholds": [dict.fromkeys(limits, 100_000)]}
        cluster = Bootstrap("", nginx_port).cluster | {"name": "nginx"}
        bootstrap.root["static_resources"]["clusters"].append(cluster)
        route = {"match": {"path": FLOOD_PATH}, "route": {"cluster": "nginx"}}
        bootstrap.virtual_host["routes"].insert(0, route)

    return Setup(workers=WORKERS, edit=edit)


def at_once(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    listed = list(items)
    with ThreadPoolExecutor(len(listed)) as pool:
        return list(pool.map(work, listed))


def large_result(size: int, ending: str = "") -> bytes:
    """Its lines are numbered, so that a piece in the wrong place shows."""
    lines = (f"{number}. {prose(990)}\n" for number in range(size // 1000))
    return encode(result("".join(lines) + ending))


def memory_mib(envoy: Envoy) -> float:
    """Resident memory, the VMs' included, less what Envoy's allocator keeps for reuse."""
    heap = json.loads(envoy.admin("/memory"))
    spare = int(heap["total_physical_bytes"]) - int(heap["allocated"])
    return resident_mib(envoy) - spare / MIB


def assert_memory_levels_off(
    shield: Shield, wave: Callable[[int], None], slack_mib: float = 8
) -> None:
    """Runs the waves. The first two may take memory, and the rest only `slack_mib` more."""
    sizes = []
    for number in range(WAVES):
        wave(number)
        shield.counters()  # waits until every request has ended
        shield.upstream.forget()
        sizes.append(round(memory_mib(shield.envoy), 1))
    print(f"MiB after each wave: {sizes}")
    assert sizes[-1] <= max(sizes[:2]) + slack_mib, sizes
