"""Results as Markdown."""

from bench.measure import Result
from bench.rig import CHAINS, EMPTY, NATIVE, PLAIN, SHIELD

BASELINES = (PLAIN, EMPTY, NATIVE)
PROSE = "prose-256k"


def table(heads: list[str], rows: list[list[str]]) -> str:
    rule = ["---", *("--:" for _ in heads[1:])]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [heads, rule, *rows])


def ordinary(results: dict[str, Result]) -> str:
    heads = [
        "Case",
        *(f"{chain.title()}, µs" for chain in CHAINS),
        *(f"To {chain}" for chain in BASELINES),
        "p99 plain, ms",
        "p99 shield, ms",
    ]
    rows = [
        [
            f"`{name}`",
            *(f"{result.cpu_us(chain):,.0f}" for chain in CHAINS),
            *(f"{result.ratio(chain):.2f}" for chain in BASELINES),
            *(f"{result.p99_us(chain) / 1000:.1f}" for chain in (PLAIN, SHIELD)),
        ]
        for name, result in results.items()
    ]
    return table(heads, rows)


def worst(results: dict[str, Result], prose: Result) -> str:
    heads = ["Case", "KiB", "Outcome", "Empty, ns a byte", "Shield, ns a byte", "To prose"]
    rows = [
        [
            f"`{name}`",
            f"{result.size / 1024:,.0f}",
            result.outcome,
            *(f"{ns_a_byte(result, chain):,.1f}" for chain in (EMPTY, SHIELD)),
            f"{ns_a_byte(result, SHIELD) / ns_a_byte(prose, SHIELD):,.1f}",
        ]
        for name, result in results.items()
    ]
    return table(heads, rows)


def ns_a_byte(result: Result, chain: str) -> float:
    return result.cpu_us(chain) * 1000 / result.size
