"""Runs the chosen cases. Markdown goes to standard output, progress to standard error."""

import argparse
import os
import platform
import re
import signal
import subprocess
import sys
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

from bench import commands, footprint, tables
from bench.cases import ORDINARY, WORST, Case
from bench.measure import Result, bench_for
from bench.rig import PLAIN
from bench.wrk import WrongReplyError

REPORTS = {"footprint": footprint.report, "commands": commands.report}
NAMES = [*(case.name for case in ORDINARY + WORST), *REPORTS]


def chosen(patterns: str) -> set[str]:
    names = set()
    for pattern in map(str.strip, patterns.split(",")):
        matches = {name for name in NAMES if fnmatchcase(name, pattern)}
        if not matches:
            raise argparse.ArgumentTypeError(f"{pattern!r} matches none of: {', '.join(NAMES)}")
        names |= matches
    if any(case.name in names for case in WORST):
        names.add(tables.PROSE)
    return names


def measure(cases: list[Case], rounds: int, failures: list[str]) -> dict[str, Result]:
    sharing_envoy = defaultdict(list)
    for case in cases:
        sharing_envoy[repr(case.policy()), case.workers, case.chunk].append(case)
    results = {}
    for group in sharing_envoy.values():
        with bench_for(group[0]) as bench:
            for case in group:
                try:
                    results[case.name] = result = bench.measure(case, rounds)
                    progress = f"{result.cpu_us():,.0f} µs, {result.ratio(PLAIN):.2f} times plain"
                except WrongReplyError as error:
                    failures.append(case.name)
                    progress = f"FAILED: {error}"
                print(f"{case.name}: {progress}", file=sys.stderr)
    return results


def among(cases: list[Case], results: dict[str, Result]) -> dict[str, Result]:
    return {case.name: results[case.name] for case in cases if case.name in results}


def section(title: str, text: str) -> None:
    print(f"\n### {title}\n\n{text}", flush=True)


def machine() -> str:
    banner = subprocess.check_output([os.environ["ENVOY"], "--version"], text=True)
    version = banner.partition("version: ")[2].split("/")[1]
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"Envoy {version} on {os.cpu_count()} cores of {(model or [platform.machine()])[0]}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench")
    parser.add_argument("--cases", type=chosen, default="*", help="names or globs, with commas")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    # Being terminated must stop Envoy and nginx too, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    print(f"{machine()}, medians of {options.rounds} rounds.", flush=True)
    failures: list[str] = []
    cases = [case for case in ORDINARY + WORST if case.name in options.cases]
    results = measure(cases, options.rounds, failures)
    if ordinary := among(ORDINARY, results):
        section("Calls", tables.ordinary(ordinary))
    if (worst := among(WORST, results)) and tables.PROSE in results:
        section("Worst inputs", tables.worst(worst, results[tables.PROSE]))
    for name, report in REPORTS.items():
        try:
            if name in options.cases:
                section(name.title(), report())
        except WrongReplyError as error:
            failures.append(name)
            print(f"{name}: FAILED: {error}", file=sys.stderr)
    if failures:
        sys.exit(f"These cases did not get the replies that they claim: {', '.join(failures)}")


if __name__ == "__main__":
    main()
