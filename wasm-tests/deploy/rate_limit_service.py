"""A mock of Envoy's rate-limit service. It reads that service's file, and its window never ends."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from math import inf
from typing import Any

import grpc
from envoy.service.ratelimit.v3 import rls_pb2, rls_pb2_grpc  # type: ignore[import-untyped]

from demo.bootstrap import LOOPBACK, Json

Descriptor = tuple[tuple[str, str], ...]


class RateLimitService:
    def __init__(self, limits: Json) -> None:
        self.limits = limits
        self.hits: Counter[Descriptor] = Counter()
        self.server = grpc.server(ThreadPoolExecutor(max_workers=1))
        rls_pb2_grpc.add_RateLimitServiceServicer_to_server(self, self.server)
        self.port = self.server.add_insecure_port(f"{LOOPBACK}:0")

    def ShouldRateLimit(self, request: Any, _context: object) -> Any:
        assert request.domain == self.limits["domain"]
        descriptors = [
            tuple((entry.key, entry.value) for entry in descriptor.entries)
            for descriptor in request.descriptors
        ]
        self.hits.update(descriptors)
        over = any(self.hits[descriptor] > self.limit(descriptor) for descriptor in descriptors)
        return rls_pb2.RateLimitResponse(overall_code="OVER_LIMIT" if over else "OK")

    def limit(self, descriptor: Descriptor) -> float:
        rule = self.limits
        for key, value in descriptor:
            nested = rule.get("descriptors", [])
            fitting = (
                one for one in nested if (one["key"], one.get("value", value)) == (key, value)
            )
            rule = next(fitting, {})
        return float(rule["rate_limit"]["requests_per_unit"]) if rule else inf

    def stop(self) -> None:
        self.server.stop(grace=None).wait()


@contextmanager
def serving(limits: Json) -> Iterator[RateLimitService]:
    service = RateLimitService(limits)
    service.server.start()
    try:
        yield service
    finally:
        service.stop()
