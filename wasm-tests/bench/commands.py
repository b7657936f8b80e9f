"""The command-line tool, timed from start to exit."""

import statistics
import subprocess
import time
from pathlib import Path

from bench import corpus
from bench.cases import KIB, REFUSED_INJECTION
from bench.measure import bench_for
from bench.messages import text_result
from bench.rig import SHIELD
from bench.tables import table
from bench.wrk import WrongReplyError
from demo.bootstrap import ROOT

MIB = KIB * KIB
LOG_SIZE = 256 * MIB
REPEATS = 3
CLEAN, FINDINGS = 0, 1


def run(command: str, file: Path, status: int) -> tuple[float, int]:
    """Seconds and peak memory in KiB."""
    # A process forked from this one would inherit its peak memory, so GNU time stands between.
    timed: list[str | Path] = ["time", "--format=%M", ROOT / "dist/mcp-shield", command, file]
    began = time.perf_counter()
    process = subprocess.run(timed, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - began
    if process.returncode != status:
        output = (process.stdout + process.stderr)[:2000]
        raise WrongReplyError(f"{command} {file.name} exited with {process.returncode}: {output}")
    return seconds, int(process.stderr.split()[-1])


def row(command: str, file: Path, what: str, status: int) -> list[str]:
    runs = [run(command, file, status) for _ in range(REPEATS)]
    seconds = statistics.median(seconds for seconds, _ in runs)
    peak = max(peak for _, peak in runs) / KIB
    rate = file.stat().st_size / seconds / 1e6
    return [
        f"`mcp-shield {command}` {what}",
        f"{seconds * 1000:,.0f}",
        f"{rate:,.1f}",
        f"{peak:.0f}",
    ]


def report() -> str:
    with bench_for(REFUSED_INJECTION) as bench:
        bench.traffic(REFUSED_INJECTION).answers(bench.envoy.ports[SHIELD])
        real_log = bench.envoy.log().encode()
        inputs = [
            ("scan", "on a 4 KiB result", text_result("prose", 4 * KIB, 0), CLEAN),
            ("scan", "on an 8 MiB result", text_result("prose", 8 * MIB, 0), CLEAN),
            ("scan", "on 8 MiB of source code", corpus.excerpt("code", 8 * MIB, 0).encode(), CLEAN),
            ("report", "on 256 MiB of events", real_log * (LOG_SIZE // len(real_log)), FINDINGS),
        ]
        file = bench.folder / "input"
        rows = []
        for command, what, data, status in inputs:
            file.write_bytes(data)
            rows.append(row(command, file, what, status))
    return table(["Command", "Time, ms", "MB/s", "Peak memory, MiB"], rows)
