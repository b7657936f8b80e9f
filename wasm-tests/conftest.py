"""Fixtures that hand each test a freshly configured filter in an Envoy that is already up."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace

import pytest

from demo.bootstrap import Policy
from harness.envoy import Setup
from harness.shield import Shield, running

pytest.register_assert_rewrite("harness.expect")

# A run that is terminated unwinds as on Ctrl-C, and so stops the processes that it started.
signal.signal(signal.SIGTERM, signal.default_int_handler)

DEFAULT = Setup()
SMALL_BUFFERS = Setup(buffer_limit=32 * 1024)

TRANSPORTS = {
    f"{protocol}-{buffers}{ending}": (setup, protocol == "http2", bool(ending))
    for protocol in ("http1", "http2")
    for buffers, setup in {"default": DEFAULT, "32k": SMALL_BUFFERS}.items()
    for ending in ("", "-trailers")
}


@pytest.fixture(scope="session")
def shield_with() -> Iterator[Callable[[Setup], Shield]]:
    """One Envoy for each setup, started on first use, and again if a test brought it down."""
    shields: dict[str, Shield] = {}
    with ExitStack() as stack:

        def find_or_start(setup: Setup) -> Shield:
            key = repr(setup)
            if key not in shields or shields[key].envoy.process.poll() is not None:
                shields[key] = stack.enter_context(running(setup))
            return shields[key]

        yield find_or_start


@pytest.fixture
def guard(shield_with: Callable[[Setup], Shield]) -> Iterator[Callable[..., Shield]]:
    """`guard(policy, setup)` loads a policy. The test fails if Envoy or the module does."""
    used: set[Shield] = set()

    def load(policy: Policy, setup: Setup = DEFAULT) -> Shield:
        shield = shield_with(setup)
        if shield in used:
            shield.assert_healthy()
        used.add(shield)
        shield.load(policy)
        return shield

    yield load
    for shield in used:
        shield.assert_healthy()


@pytest.fixture(params=["enforce", "log"])
def mode(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture(params=TRANSPORTS)
def guard_each_transport(
    request: pytest.FixtureRequest, guard: Callable[..., Shield]
) -> Callable[[Policy], Shield]:
    """`guard`, once for each protocol, buffer size and way to end a body."""
    setup, http2, trailers = TRANSPORTS[request.param]

    def load(policy: Policy) -> Shield:
        shield = guard(policy, setup)
        shield.client = replace(shield.client, http2=http2, trailers=trailers)
        shield.upstream.trailers = trailers
        return shield

    return load
