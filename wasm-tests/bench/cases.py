"""What is measured: the messages, the policy, and what the filter must make of them."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from bench import corpus, hostile
from bench.messages import (
    TOOL,
    Exchange,
    as_event,
    image_result,
    progress_stream,
    query,
    text_result,
    tools,
    utf8,
)
from demo.bootstrap import Json
from harness.credentials import aws_key
from harness.messages import (
    BLOCK_BOTH,
    INJECTION,
    answer,
    call,
    endpoint,
    pins,
    policy,
    request,
    result,
)

KIB = 1024
SMALL = 320
USUAL = 256 * KIB
SIZES = {"4k": 4 * KIB, "256k": USUAL, "8m": 8 * KIB * KIB}
EVENT_SIZE = 256
PASSES = "passes"
BLOCKED_OR_NOT = (PASSES, "mcp_injection", "mcp_dlp", "mcp_uninspected")


@dataclass(frozen=True)
class Case:
    name: str
    exchange: Callable[[int], Exchange]
    """Makes the exchange for a seed."""
    policy: Callable[[], Json] = policy
    outcomes: tuple[str, ...] = (PASSES,)
    """What `outcome` may call the reply that the client gets."""
    path: str = "/mcp"
    workers: int = 1
    chunk: int | None = None
    """The server's bytes reach the filter this many at a time."""
    variants: int | None = None
    """How many different exchanges take turns, if that is not to follow from their size."""


def returning(reply: Callable[[int], bytes], streamed: bool = False) -> Callable[[int], Exchange]:
    return lambda seed: Exchange(query(seed), reply(seed), streamed)


def sending(body: Callable[[int], bytes]) -> Callable[[int], Exchange]:
    return lambda seed: Exchange(body(seed), text_result("prose", SMALL, seed))


def content(kind: str, size: int) -> Callable[[int], Exchange]:
    make = image_result if kind == "media" else partial(text_result, kind)
    return returning(partial(make, size))


def large_policy() -> Json:
    """20 endpoints with 200 tools each."""
    names = [definition["name"] for definition in tools(199)]
    paths = ["/mcp", *(f"/mcp/team-{number}" for number in range(19))]
    allowed = BLOCK_BOTH | {"tools_allowed": [*names, TOOL]}
    return {"mode": "enforce", "endpoints": [endpoint(path, **allowed) for path in paths]}


def small_calls() -> Iterator[Case]:
    small = content("prose", SMALL)
    rate = partial(policy, rate_per_token=100_000)
    yield Case("small", small)
    yield Case("unguarded", small, path="/health")
    yield Case("small-log", small, partial(policy, "log"))
    yield Case("small-rate", small, rate)
    yield Case("small-rate-2-workers", small, rate, workers=2)
    yield Case("small-20-endpoints", small, large_policy)

    denied = sending(partial(query, name="delete_record"))
    denial = partial(policy, tools_denied=["delete_*"])
    yield Case("refused-tool", denied, denial, ("mcp_blocked_tool",))
    yield REFUSED_INJECTION
    yield Case("refused-rate", small, partial(policy, rate_per_token=1), ("mcp_rate_limited",))


def poisoned_call(seed: int) -> bytes:
    return utf8(call(TOOL, {"query": f"{corpus.excerpt('prose', 80, seed)}\n\n{INJECTION}"}))


REFUSED_INJECTION = Case("refused-injection", sending(poisoned_call), outcomes=("mcp_injection",))


def results() -> Iterator[Case]:
    for kind in [*corpus.SOURCES, "media"]:
        for label, size in SIZES.items():
            yield Case(f"{kind}-{label}", content(kind, size))


def leaking_result(seed: int) -> bytes:
    parts = (corpus.excerpt("prose", USUAL // 4, 4 * seed + n) for n in range(4))
    return utf8(result("".join(f"{part}\nAWS: {aws_key(part[:9])}\n" for part in parts)))


def long_call(seed: int) -> bytes:
    return utf8(call(TOOL, {"text": corpus.excerpt("prose", 64 * KIB, seed)}))


def tool_list(_seed: int) -> Exchange:
    return Exchange(utf8(request("tools/list")), utf8(answer({"tools": tools(1000)})))


def changing_tool_list(seed: int) -> Exchange:
    """Each seed gives another order. The filter has room to remember about six such lists."""
    listed = random.Random(seed).sample(tools(1000), 1000)
    return Exchange(utf8(request("tools/list")), utf8(answer({"tools": listed})))


def hiding_policy() -> Json:
    names = [definition["name"] for definition in tools(1000)[::5]]
    return policy(tools_allowed=names, hide_refused_tools=True)


def pinning_policy() -> Json:
    return policy(pins=pins(*tools(1000)[::5]))


def features() -> Iterator[Case]:
    one_event = returning(lambda seed: as_event(text_result("prose", USUAL, seed)), streamed=True)
    events = returning(partial(progress_stream, 100, EVENT_SIZE), streamed=True)
    redaction = partial(policy, inspect_responses="redact")
    yield Case("argument-64k", sending(long_call))
    yield Case("sse-256k", one_event)
    yield Case("sse-100-events", events, chunk=EVENT_SIZE)
    yield Case("log-256k", content("prose", USUAL), partial(policy, "log"))
    yield Case("redact-256k", returning(leaking_result), redaction, ("4 masked",))
    yield Case("tools-1000", tool_list)
    yield Case("tools-1000-new", changing_tool_list, variants=24)
    yield Case("tools-1000-hiding", tool_list, hiding_policy, ("200 tools",))
    yield Case("tools-1000-pins", tool_list, pinning_policy, ("200 tools",))


def holding(message: Json, value: Callable[[int], bytes], size: int, _seed: int) -> bytes:
    """`message` with a hostile value where it has null."""
    return utf8(message).replace(b"null", value(size))


def worst_inputs() -> Iterator[Case]:
    structured = answer({"content": [], "structuredContent": {"value": None}})
    for suffix, scale in {"": 1, "-x10": 10}.items():
        for name, value in hostile.INPUTS.items():
            reply = partial(holding, structured, value, USUAL * scale)
            yield Case(f"worst-{name}{suffix}", returning(reply), outcomes=BLOCKED_OR_NOT)
        # Only in requests are keys compared with each other.
        keys = partial(holding, call(TOOL, {"value": None}), hostile.tiny_keys, 100 * KIB * scale)
        roomy = partial(policy, max_request_kb=1024)
        yield Case(f"worst-request-keys{suffix}", sending(keys), roomy)
        yield Case(f"worst-1-byte-chunks{suffix}", content("prose", 4 * KIB * scale), chunk=1)


ORDINARY = [*small_calls(), *results(), *features()]
WORST = sorted((replace(case, variants=1) for case in worst_inputs()), key=lambda case: case.name)
