"""Asks Prometheus what the Grafana dashboard would ask."""

import json
from contextlib import suppress
from string import Template
from typing import Any
from urllib.parse import urlencode

from demo.bootstrap import ROOT
from harness.client import Client

MONITORING = ROOT / "envoy/monitoring"
DASHBOARD = json.loads((MONITORING / "grafana/dashboards/mcp-shield.json").read_bytes())
PANELS = {panel["title"]: panel for panel in DASHBOARD["panels"]}


class Prometheus:
    def __init__(self, port: int) -> None:
        self.client = Client(port)

    def ready(self) -> bool:
        with suppress(ConnectionError, EOFError):
            return self.client.get("/-/ready").status == 200
        return False

    def query(self, expression: str) -> Any:
        reply = self.client.get("/api/v1/query?" + urlencode({"query": expression})).json
        assert reply["status"] == "success", reply
        return reply["data"]["result"]

    def panel(self, title: str, endpoint: str = ".+", span: str = "1h") -> dict[str, float]:
        """The panel's values now, by legend."""
        variables = {"endpoint": endpoint, "__range": span, "__rate_interval": span}
        values = {}
        for target in PANELS[title]["targets"]:
            legend = target["legendFormat"].replace("{{", "{").replace("}}", "}")
            for series in self.query(Template(target["expr"]).substitute(variables)):
                values[legend.format_map(series["metric"])] = float(series["value"][1])
        return values
