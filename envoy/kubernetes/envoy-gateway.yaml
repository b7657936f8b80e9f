# Guards the HTTPRoute of an MCP server. Give that route's rule `timeouts: {request: 0s}`,
# or Envoy cuts its streams after 15 seconds.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyExtensionPolicy
metadata:
  name: mcp-shield
  namespace: mcp
spec:
  targetRefs:
    - group: gateway.networking.k8s.io
      kind: HTTPRoute
      name: mcp-server
  wasm:
    - name: mcp-shield
      code:
        type: Image
        image:
          url: registry.example.com/mcp-shield:0.1.0
          # sha256: the image digest that `make dist` prints
      failOpen: false
      config:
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
              # To match callers by claims, name the SecurityPolicy's JWT provider:
              # jwt_metadata_key: my-provider
