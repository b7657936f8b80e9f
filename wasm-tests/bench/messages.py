"""MCP messages filled with natural text."""

import base64
import json
import random
from collections.abc import Iterable
from dataclasses import dataclass

from bench import corpus
from demo.bootstrap import Json
from harness.messages import answer, call, notification, result, tool

TOOL = "search"


@dataclass(frozen=True)
class Exchange:
    request: bytes
    reply: bytes
    streamed: bool = False


def utf8(value: object) -> bytes:
    """JSON as the official SDKs write it, with only the escapes that it must have."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def query(seed: int, name: str = TOOL) -> bytes:
    return utf8(call(name, {"query": corpus.excerpt("prose", 80, -seed - 1), "limit": 10}))


def text_result(kind: str, size: int, seed: int) -> bytes:
    return utf8(result(corpus.excerpt(kind, size, seed)))


def image_result(size: int, seed: int) -> bytes:
    # After its signature, compressed media looks like random bytes.
    image = b"\x89PNG\r\n\x1a\n" + random.Random(seed).randbytes(size * 3 // 4)
    content = {"type": "image", "data": base64.b64encode(image).decode(), "mimeType": "image/png"}
    return utf8(answer({"content": [content]}))


def as_event(message: bytes, padded_to: int = 0) -> bytes:
    return (b"event: message\ndata: " + message).ljust(padded_to - 2) + b"\n\n"


def progress_stream(events: int, event_size: int, seed: int) -> bytes:
    """Progress notifications of exactly `event_size` bytes each, then a result."""
    stream = b""
    for step in range(events - 1):
        text = corpus.excerpt("prose", event_size // 4, seed * events + step)
        params = {"progressToken": 1, "progress": step, "total": events, "message": text}
        stream += as_event(utf8(notification("notifications/progress", params)), event_size)
    return stream + as_event(utf8(result("Done.")))


def tools(count: int) -> list[Json]:
    """Definitions made from documented functions, as the Python SDK makes them."""
    by_name = {f"{function.module}_{function.name}": function for function in corpus.functions()}
    return [
        tool(name, function.description, inputSchema=object_schema(function.parameters))
        for name, function in random.Random(0).sample(sorted(by_name.items()), count)
    ]


def object_schema(names: Iterable[str]) -> Json:
    properties = {n: {"title": n.title(), "type": "string"} for n in names if n != "self"}
    return {"type": "object", "properties": properties, "required": list(properties)}
