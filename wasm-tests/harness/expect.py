"""What must follow from a verdict, in either mode: for client, server, events and counters."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import pytest

from demo.bootstrap import Json
from harness.messages import call, encode, messages_in, raw, refusal
from harness.shield import Shield
from harness.upstream import CLEAN, Response
from harness.wire import Headers, Message


class Cause(NamedTuple):
    """A row of docs/errors.md. `detection` may hold a wildcard."""

    code: int
    kind: str
    detection: str
    status: int = 200


METHOD_NOT_ALLOWED = Cause(-32601, "mcp_blocked_method", "mcp.method_not_allowed")
TOOL_DENIED = Cause(-32602, "mcp_blocked_tool", "mcp.tool_denied")
TOOL_NOT_ALLOWED = Cause(-32602, "mcp_blocked_tool", "mcp.tool_not_allowed")
TOOL_HIDDEN = Cause(-32602, "mcp_blocked_tool", "mcp.tool_hidden")
TOOL_CHANGED = Cause(-32602, "mcp_blocked_tool", "mcp.tool_changed")
TOOL_NOT_PINNED = Cause(-32602, "mcp_blocked_tool", "mcp.tool_not_pinned")
ARGUMENT_DENIED = Cause(-32602, "mcp_blocked_argument", "mcp.argument_denied")
ARGUMENT_NOT_ALLOWED = Cause(-32602, "mcp_blocked_argument", "mcp.argument_not_allowed")
RESOURCE_DENIED = Cause(-32602, "mcp_blocked_resource", "mcp.resource_denied")
RESOURCE_NOT_ALLOWED = Cause(-32602, "mcp_blocked_resource", "mcp.resource_not_allowed")
PROMPT_DENIED = Cause(-32602, "mcp_blocked_prompt", "mcp.prompt_denied")
PROMPT_NOT_ALLOWED = Cause(-32602, "mcp_blocked_prompt", "mcp.prompt_not_allowed")
INJECTED = Cause(-32001, "mcp_injection", "injection.*")
LEAKED = Cause(-32001, "mcp_dlp", "dlp.*")
UNINSPECTED = Cause(-32001, "mcp_uninspected", "mcp.uninspected")
BATCH_REFUSED = Cause(-32001, "mcp_blocked_batch", "mcp.batch_refused")
INVALID_JSON = Cause(-32700, "mcp_invalid", "mcp.invalid_json", 400)
INVALID_JSONRPC = Cause(-32600, "mcp_invalid", "mcp.invalid_jsonrpc", 400)
HEADER_MISMATCH = Cause(-32020, "mcp_invalid", "mcp.header_mismatch", 400)
TOO_LARGE = Cause(-32600, "mcp_too_large", "mcp.too_large", 413)
RATE_LIMITED = Cause(-32001, "mcp_rate_limited", "mcp.rate_limited", 429)


def cases(names: str, table: Mapping[str, Any]) -> pytest.MarkDecorator:
    """Runs a test for each row of a table, under the row's name."""
    return pytest.mark.parametrize(names, table.values(), ids=table.keys())


def error(message: Json, cause: Cause, id: Any = 1) -> None:
    code, kind, detections = refusal(message)
    assert (message["jsonrpc"], message["id"], code, kind) == ("2.0", id, cause.code, cause.kind)
    assert "result" not in message
    assert any(fnmatchcase(detection, cause.detection) for detection in detections), detections


def recorded(shield: Shield, cause: Cause, direction: str, in_enforce: str = "blocked") -> Json:
    """Exactly one event tells of `cause`, and the counters agree with it."""
    event, counters = shield.event(), shield.counters()
    action = in_enforce if shield.enforcing else "logged"
    assert (event["kind"], event["direction"]) == (cause.kind, direction)
    assert (event["action"], event["in_enforce"]) == (action, in_enforce)
    assert any(fnmatchcase(detection, cause.detection) for detection in event["detections"])
    for detection in event["detections"]:
        assert counters.get(f"detector.{detection.replace('.', '_')}.{action}") == 1, counters
    totals = [n for name, n in counters.items() if name.endswith(f".{direction}s_{action}")]
    assert totals == [1], counters
    return event


def forwarded(shield: Shield, body: Any, headers: Headers = (), path: str = "/mcp") -> Message:
    """The server gets the body as sent, and the client gets the server's answer."""
    shield.forget()
    shield.upstream.response = CLEAN
    reply = shield.client.post(raw(body), headers, path)
    assert (reply.status, bytes(reply.body)) == (200, CLEAN.body)
    assert shield.upstream.bodies() == [raw(body)]
    return reply


def allowed(shield: Shield, body: Any, headers: Headers = (), path: str = "/mcp") -> None:
    forwarded(shield, body, headers, path)
    assert shield.events() == []


def stopped(shield: Shield, body: Any, headers: Headers = (), path: str = "/mcp") -> Message:
    """No byte of the body reaches the server."""
    shield.forget()
    reply = shield.client.post(raw(body), headers, path)
    assert shield.upstream.bodies() == []
    return reply


def refused(
    shield: Shield, body: Any, cause: Cause, headers: Headers = (), path: str = "/mcp", id: Any = 1
) -> Json:
    """`enforce` answers with the error, `log` forwards, and both record it. Returns the event."""
    if shield.enforcing:
        reply = stopped(shield, body, headers, path)
        assert (reply.status, reply.header("content-type")) == (cause.status, "application/json")
        error(reply.json, cause, id)
    else:
        forwarded(shield, body, headers, path)
    return recorded(shield, cause, "request")


def exchange(
    shield: Shield, response: Response | Json, asking: Json | None = None, headers: Headers = ()
) -> Message:
    """What the client gets when the server sends `response`."""
    shield.forget()
    shield.upstream.response = _as_response(response)
    reply = shield.client.post(asking or call("search"), headers)
    assert (reply.status, reply.complete) == (_as_response(response).status, True)
    return reply


def unchanged(shield: Shield, response: Response | Json, asking: Json | None = None) -> None:
    assert bytes(exchange(shield, response, asking).body) == _as_response(response).body


def delivered(shield: Shield, response: Response | Json, asking: Json | None = None) -> None:
    unchanged(shield, response, asking)
    assert shield.events() == []


def replaced(
    shield: Shield, response: Response | Json, cause: Cause, asking: Json | None = None, id: Any = 1
) -> Json:
    """`enforce` sends the error instead, `log` the original, and both record it."""
    if shield.enforcing:
        error(only_message(exchange(shield, response, asking)), cause, id)
    else:
        unchanged(shield, response, asking)
    return recorded(shield, cause, "response")


def edited(
    shield: Shield, response: Json, into: Json, cause: Cause, asking: Json | None = None
) -> Json:
    """`enforce` sends `into` instead, `log` the original, and both record it."""
    assert exchange(shield, response, asking).body == encode(into if shield.enforcing else response)
    return recorded(shield, cause, "response", in_enforce="redacted")


def only_message(reply: Message) -> Any:
    """The one message of a reply, read the way its content type says."""
    if "event-stream" not in (reply.header("content-type") or "").lower():
        return reply.json
    [message] = messages_in(reply.body)
    return message


def _as_response(response: Response | Json) -> Response:
    return response if isinstance(response, Response) else Response(encode(response))
