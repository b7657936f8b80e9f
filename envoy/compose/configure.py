"""Writes envoy.yaml as the compose network needs it."""

import argparse
import json
from pathlib import Path

import yaml

from demo.bootstrap import ROOT, Bootstrap, Json

MONITORING = ROOT / "envoy/monitoring"


def for_compose(policy: bytes) -> Json:
    bootstrap = Bootstrap(policy, upstream_host="server", upstream_port=3001, port=10000)
    # Docker reaches a container from outside its loopback. compose.yaml decides what is published.
    bootstrap.listener["address"]["socket_address"]["address"] = "0.0.0.0"
    bootstrap.root["admin"]["address"]["socket_address"]["port_value"] = 9901
    metrics = yaml.safe_load((MONITORING / "metrics-listener.yaml").read_bytes())
    for kind, resources in metrics["static_resources"].items():
        bootstrap.root["static_resources"][kind] += resources
    tags: Json = yaml.safe_load((MONITORING / "stats-tags.yaml").read_bytes())
    return bootstrap.root | tags


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    options.output.write_text(json.dumps(for_compose(options.policy.read_bytes())))


if __name__ == "__main__":
    main()
