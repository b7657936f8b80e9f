"""The manifests' policies work, and the manifest check finds what a cluster would let by."""

import json

import pytest
import yaml

from demo.bootstrap import ROOT
from deploy.manifests import policies, policy_problems, problems
from harness.messages import policy

MANIFESTS = sorted((ROOT / "envoy/kubernetes").glob("*.yaml"))
SPEC_SCHEMA = {
    "properties": {
        "match": {"items": {"properties": {"mode": {"enum": ["SERVER"]}}}},
        "pluginConfig": {"x-kubernetes-preserve-unknown-fields": True},
    }
}


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda path: path.stem)
def test_policy_passes_check_and_starts_by_logging(guard, manifest):
    resource = yaml.safe_load(manifest.read_bytes())
    assert list(policy_problems(resource)) == []
    (embedded,) = policies(resource)
    shield = guard(embedded)

    assert "result" in shield.client.call("delete_record").json
    assert (shield.event()["action"], shield.event()["in_enforce"]) == ("logged", "blocked")


@pytest.fixture
def check(tmp_path):
    (tmp_path / "WasmPlugin.json").write_text(json.dumps({"properties": {"spec": SPEC_SCHEMA}}))

    def run(**changes):
        resource = {
            "apiVersion": "extensions.istio.io/v1alpha1",
            "kind": "WasmPlugin",
            "metadata": {"name": "shield"},
            "spec": {"pluginConfig": policy()},
        }
        text = yaml.safe_dump_all([{"kind": "Service"}, None, resource | changes])
        (tmp_path / "manifest.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
        return problems(tmp_path / "manifest.yaml", tmp_path)

    return run


def test_sound_resource_passes_among_others(check):
    assert check() == []


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"apiVersion": "extensions.istio.io/v2"}, "apiVersion"),
        ({"kind": "WasmPlugn"}, "holds none of"),
        ({"spec": {"match": [{"mode": "server"}]}}, "match[0].mode"),
        ({"spec": {"match": [{"mdoe": "SERVER"}]}}, "mdoe"),
        ({"spec": {"pluginConfig": policy(tool_denied=["x"])}}, "tool_denied"),
        ({"spec": {}}, "its policy"),
    ],
)
def test_mistake_is_named(check, changes, named):
    (problem,) = check(**changes)
    assert named in problem
