# Guards an MCP server from its Istio sidecar. Before Istio 1.30, use istio-wasm-plugin.yaml.
apiVersion: extensions.istio.io/v1alpha1
kind: TrafficExtension
metadata:
  name: mcp-shield
  namespace: mcp
spec:
  selector:
    matchLabels:
      app: mcp-server
  # Inbound traffic only. Remove `match` to guard a gateway.
  match:
    - mode: SERVER
  # Without a `phase` the filter runs last, after authentication, and so sees verified claims.
  wasm:
    url: oci://registry.example.com/mcp-shield:0.1.0
    # sha256: the image digest that `make dist` prints
    failStrategy: FAIL_RELOAD
    pluginConfig:
      # Nothing is refused yet: each event says what `enforce` would have done.
      mode: log
      endpoints:
        - kind: mcp
          path_prefix: /mcp
          mcp:
            tools_denied: [delete_record]
            inspect_requests: block
            inspect_responses: block
            rate_per_token: 120
