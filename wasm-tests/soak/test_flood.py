"""A million calls, from 200,000 tokens, each to a tool that nobody has heard of."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bench import wrk
from harness import expect
from harness.credentials import bearer
from harness.messages import call, encode, policy
from harness.upstream import CLEAN
from soak.rig import FLOOD_PATH, WAVES, assert_memory_levels_off, scaled

REFUSED_ONE_IN = 50
TOKENS = REFUSED_ONE_IN * scaled(200_000 // REFUSED_ONE_IN)
CONNECTIONS = 32
RATE = 20
# A little short of the window's minute, which the filter starts later than we do.
WINDOW_SECONDS = 55


def limiting(*more_denied):
    return policy(rate_per_token=RATE, tools_denied=["delete_*", *more_denied])


@pytest.fixture
def flood(shield, tmp_path, monkeypatch):
    """`flood(wave)` makes one call with each token. wrk stops at a reply with a wrong byte."""
    shield.load(limiting())
    refusal = shield.client.call("delete_record")
    expect.error(refusal.json, expect.TOOL_DENIED)
    shield.forget()
    monkeypatch.setenv("REPLIES", (CLEAN.body + b"\n" + refusal.body).decode())
    (tmp_path / "replies").mkdir()
    (tmp_path / "replies/clean.json").write_bytes(CLEAN.body)
    headers = wrk.headers_for("clean.json") | bearer("token-########")

    def run(wave):
        allowed, denied = tmp_path / "allowed", tmp_path / "denied"
        for file, verb in ((allowed, "read"), (denied, "delete")):
            body = encode(call(f"{verb}_{wave}_########"))
            file.write_bytes(wrk.raw_post(FLOOD_PATH, headers, body))
        requests = [denied] + [allowed] * (REFUSED_ONE_IN - 1)
        script = Path(__file__).with_name("flood.lua")
        wrk.run(shield.envoy.port, requests, TOKENS, CONNECTIONS, script)

    return run


def test_flood_with_policy_updates_leaves_limits_memory_and_stats_intact(shield, flood):
    probes = []
    stat_names = []

    def probe(token):
        probes.append(shield.client.call("search", headers=bearer(token)).status)
        return probes[-1]

    def wave(number):
        token, opened = f"heavy-{number}", time.monotonic()
        assert [probe(token) for _ in range(RATE + 1)] == [200] * RATE + [429]
        with ThreadPoolExecutor() as pool:
            flooding = pool.submit(flood, number)
            while not flooding.done():
                assert probe(token) == 429 or time.monotonic() - opened > WINDOW_SECONDS
                if len(probes) % 10 == 0:
                    shield.update(limiting(*["unused"] * (len(probes) // 10 % 2)))
                time.sleep(0.1)
            flooding.result()
        stat_names.append(set(shield.envoy.stats()))

    assert_memory_levels_off(shield, wave)

    counters, calls = shield.counters(), WAVES * TOKENS
    assert counters["endpoint.mcp.requests"] == calls + len(probes)
    assert counters["detector.mcp_tool_denied.blocked"] == calls // REFUSED_ONE_IN
    assert counters["detector.mcp_rate_limited.blocked"] == probes.count(429)
    assert "shared_data_errors" not in counters
    assert stat_names[-1] == stat_names[0]
    print(f"{calls:,} calls, {TOKENS:,} tokens, {len(stat_names[-1])} stats: {counters}")
