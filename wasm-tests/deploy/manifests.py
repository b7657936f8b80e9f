"""Checks Istio and Envoy Gateway manifests offline: each resource, and the policy inside it."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from demo.bootstrap import ROOT, Json

# `block` under `log` mode is how a rollout begins: the events then say what `enforce` would do.
CHECK = [str(ROOT / "dist/mcp-shield"), "check", "--allow=log-mode", "-"]
API_VERSIONS = {
    "WasmPlugin": "extensions.istio.io/v1alpha1",
    "TrafficExtension": "extensions.istio.io/v1alpha1",
    "EnvoyExtensionPolicy": "gateway.envoyproxy.io/v1alpha1",
}


def policies(resource: Json) -> list[Any]:
    spec = resource["spec"]
    match resource["kind"]:
        case "WasmPlugin":
            return [spec.get("pluginConfig")]
        case "TrafficExtension":
            return [spec.get("wasm", {}).get("pluginConfig")]
        case _:
            return [module.get("config") for module in spec.get("wasm", [{}])]


def strict(schema: Json) -> Json:
    """Kubernetes drops the fields that a schema does not name. Here they are errors."""
    closed = dict(schema)
    if "items" in schema:
        closed["items"] = strict(schema["items"])
    if "properties" in schema:
        closed["properties"] = {name: strict(part) for name, part in schema["properties"].items()}
        closed["additionalProperties"] = schema.get("x-kubernetes-preserve-unknown-fields", False)
    return closed


def schema_problems(resource: Json, schemas: Path) -> Iterator[str]:
    schema = json.loads((schemas / f"{resource['kind']}.json").read_bytes())
    schema["properties"] |= {
        "apiVersion": {"enum": [API_VERSIONS[resource["kind"]]]},
        "kind": {},
        "metadata": {"type": "object", "required": ["name"]},
    }
    schema["required"] = ["apiVersion", "metadata", "spec"]
    for error in jsonschema.Draft4Validator(strict(schema)).iter_errors(resource):
        yield f"{error.json_path}: {error.message}"


def policy_problems(resource: Json) -> Iterator[str]:
    for policy in policies(resource):
        # Meshes pass on what YAML takes for a date as text.
        text = json.dumps(policy, indent=2, default=str)
        checked = subprocess.run(CHECK, input=text, text=True, capture_output=True)
        if checked.returncode:
            yield f"its policy, as JSON:\n{checked.stdout}{checked.stderr}"


def problems(manifest: Path, schemas: Path) -> list[str]:
    documents = yaml.safe_load_all(manifest.read_bytes())
    ours = [one for one in documents if isinstance(one, dict) and one.get("kind") in API_VERSIONS]
    if not ours:
        return [f"holds none of {', '.join(API_VERSIONS)}"]
    found = [problem for resource in ours for problem in schema_problems(resource, schemas)]
    return found or [problem for resource in ours for problem in policy_problems(resource)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="make check-manifests", description=__doc__)
    parser.add_argument("--schemas", required=True)
    parser.add_argument("manifests", type=Path, nargs="+")
    options = parser.parse_args()
    if not Path(options.schemas).is_dir() or not options.schemas:
        parser.error("SCHEMAS= must name a folder with each kind's openAPIV3Schema, as KIND.json")
    failed = False
    for manifest in options.manifests:
        try:
            found = problems(manifest, Path(options.schemas))
        except (OSError, ValueError, yaml.YAMLError) as error:
            parser.error(f"{manifest}: {error}")
        for line in found or ["ok"]:
            print(f"{manifest}: {line}")
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
