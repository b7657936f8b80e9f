apiVersion: 1
providers:
  - name: mcp-shield
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
