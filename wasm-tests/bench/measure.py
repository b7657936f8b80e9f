"""Measures one case on every chain, and checks that it measured what it claims to."""

import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.cases import KIB, PASSES, Case
from bench.messages import Exchange
from bench.rig import CHAINS, SHIELD, Sample, Traffic, side_by_side
from bench.upstream import nginx
from bench.wrk import WrongReplyError
from demo.processes import events_in
from harness.envoy import Envoy
from harness.messages import kind
from harness.wire import Message

ROUND_CPU_US = 60_000
# A CPU's branch predictor learns a short text that is repeated, and then flatters a scanner.
VARIED_BYTES = 1024 * KIB
MAX_VARIANTS = 64


@dataclass(frozen=True)
class Result:
    size: int
    """Bytes in a call and its reply."""
    outcome: str
    rounds: list[dict[str, Sample]]

    def cpu_us(self, chain: str = SHIELD) -> float:
        return statistics.median(samples[chain].cpu_us for samples in self.rounds)

    def p99_us(self, chain: str) -> float:
        return statistics.median(samples[chain].p99_us for samples in self.rounds)

    def ratio(self, chain: str) -> float:
        """Ours to `chain`, compared within each round so that the machine's drift cancels."""
        return statistics.median(s[SHIELD].cpu_us / s[chain].cpu_us for s in self.rounds)


class Bench:
    """A running Envoy and nginx, for cases that share a policy, workers and chunk size."""

    def __init__(self, envoy: Envoy, folder: Path) -> None:
        self.envoy = envoy
        self.folder = folder

    def traffic(self, case: Case) -> Traffic:
        first = case.exchange(0)
        variants = case.variants or VARIED_BYTES // size_of(first)
        others = map(case.exchange, range(1, min(variants, MAX_VARIANTS)))
        return Traffic(self.folder, case.name, case.path, [first, *others])

    def measure(self, case: Case, rounds: int) -> Result:
        traffic = self.traffic(case)
        size = round(statistics.mean(map(size_of, traffic.exchanges)))
        connections = 2 if size >= 1024 * KIB or case.chunk == 1 else 8
        log_start = self.envoy.log_size()
        calls = {chain: self._calls_a_round(traffic, chain, connections) for chain in CHAINS}
        samples = [
            {
                chain: traffic.drive(self.envoy, chain, calls[chain], connections)
                for chain in (CHAINS if number % 2 else CHAINS[::-1])
            }
            for number in range(rounds)
        ]
        return Result(size, self._verify(case, traffic, log_start), samples)

    def _calls_a_round(self, traffic: Traffic, chain: str, connections: int) -> int:
        """Warms the chain up with ever more calls, until they fill a round."""
        calls = max(connections, len(traffic.exchanges))
        while True:
            cost = traffic.drive(self.envoy, chain, calls, connections).cpu_us
            if calls * cost > ROUND_CPU_US / 4:
                return max(connections, round(ROUND_CPU_US / cost))
            calls *= 4

    def _verify(self, case: Case, traffic: Traffic, log_start: int) -> str:
        seen = {chain: outcomes(traffic, self.envoy.ports[chain]) for chain in CHAINS}
        for chain, found in seen.items():
            if not found <= set(case.outcomes if chain == SHIELD else [PASSES]):
                raise WrongReplyError(f"through {chain}: {found}{self._first_event(log_start)}")
        # What held for single calls must have held under load too.
        if seen[SHIELD] == {PASSES} and (event := self._first_event(log_start)):
            raise WrongReplyError(f"clean traffic raised an event{event}")
        if faults := {k: v for k, v in self.envoy.stats("downstream_rq_5xx").items() if v}:
            raise WrongReplyError(f"5xx replies: {faults}")
        self.envoy.assert_healthy(log_start)
        return ", ".join(sorted(seen[SHIELD]))

    def _first_event(self, log_start: int) -> str:
        events = (event for event in events_in(self.envoy.log(log_start)) if "action" in event)
        return next((f"; {event}" for event in events), "")


@contextmanager
def bench_for(case: Case) -> Iterator[Bench]:
    with (
        tempfile.TemporaryDirectory(prefix="mcp-shield-bench-") as folder,
        nginx(Path(folder), case.chunk) as port,
        side_by_side(case.policy(), port, case.workers, http2=bool(case.chunk)) as envoy,
    ):
        yield Bench(envoy, Path(folder))


def size_of(exchange: Exchange) -> int:
    return len(exchange.request) + len(exchange.reply)


def outcomes(traffic: Traffic, port: int) -> set[str]:
    return set(map(outcome, traffic.exchanges, traffic.answers(port)))


def outcome(exchange: Exchange, received: Message) -> str:
    if received.status == 200 and received.complete and received.body == exchange.reply:
        return PASSES
    if received.header("content-type") == "application/json" and received.complete:
        if "error" in received.json:
            return kind(received.json)
        if "tools" in received.json["result"]:
            return f"{len(received.json['result']['tools'])} tools"
        return f"{received.body.count(b'[REDACTED:')} masked"
    return f"status {received.status}, {len(received.body)} of {len(exchange.reply)} bytes"
