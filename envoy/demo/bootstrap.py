"""envoy/envoy.yaml with other addresses and another policy."""

import base64
import json
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[2]
MODULE = ROOT / "dist/mcp_shield.wasm"
LOOPBACK = "127.0.0.1"

Json = dict[str, Any]
Policy = Json | str | bytes


def typed(message: str, /, **fields: Any) -> Json:
    """A protobuf `Any`, as Envoy's configuration writes it."""
    return {"@type": f"type.googleapis.com/{message}", **fields}


def configuration(policy: Policy) -> Json:
    """The filter's `configuration`. Bytes reach it unchanged, whatever their encoding."""
    if isinstance(policy, bytes):
        return typed("google.protobuf.BytesValue", value=base64.b64encode(policy).decode())
    text = policy if isinstance(policy, str) else json.dumps(policy)
    return typed("google.protobuf.StringValue", value=text)


class Bootstrap:
    """An Envoy configuration, with names for the parts that callers edit. Port 0 is any port."""

    def __init__(
        self, policy: Policy, upstream_port: int, upstream_host: str = LOOPBACK, port: int = 0
    ) -> None:
        self.root: Json = yaml.safe_load((ROOT / "envoy/envoy.yaml").read_bytes())
        self.listener: Json = self.root["static_resources"]["listeners"][0]
        self.cluster: Json = self.root["static_resources"]["clusters"][0]
        self.manager: Json = self.listener["filter_chains"][0]["filters"][0]["typed_config"]
        self.virtual_host: Json = self.manager["route_config"]["virtual_hosts"][0]
        self.route: Json = self.virtual_host["routes"][0]
        self.filters: list[Json] = self.manager["http_filters"]
        self.shield: Json = self.filters[0]
        self.plugin: Json = self.shield["typed_config"]["config"]

        self.plugin["configuration"] = configuration(policy)
        self.plugin["vm_config"]["code"]["local"]["filename"] = str(MODULE)
        server = self.cluster["load_assignment"]["endpoints"][0]["lb_endpoints"][0]["endpoint"]
        server["address"]["socket_address"].update(address=upstream_host, port_value=upstream_port)
        self.root["admin"]["address"]["socket_address"]["port_value"] = 0
        # With port reuse, a second Envoy would silently take half of the first one's clients.
        self.listener["enable_reuse_port"] = False
        self.listener["address"]["socket_address"]["port_value"] = port
