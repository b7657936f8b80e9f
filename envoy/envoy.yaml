# MCP Shield on port 10000, in front of an MCP server on port 3001.
# From the top of the project: envoy -c envoy/envoy.yaml
admin:
  address:
    socket_address: {address: 127.0.0.1, port_value: 9901}

static_resources:
  listeners:
    - name: mcp
      address:
        socket_address: {address: 127.0.0.1, port_value: 10000}
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: mcp
                # Otherwise a client without a token picks its own rate key, with X-Forwarded-For.
                use_remote_address: true
                # A stream that is silent for this long is closed.
                stream_idle_timeout: 600s
                route_config:
                  virtual_hosts:
                    - name: mcp
                      domains: ["*"]
                      routes:
                        - match: {prefix: /}
                          # The default of 15 s cuts event streams, even busy ones.
                          route: {cluster: mcp_server, timeout: 0s}
                          # Room for whole messages in other filters' buffers, in both directions.
                          request_body_buffer_limit: 4194304
                http_filters:
                  # Here: cors, jwt_authn, compressor, and any filter that buffers responses.
                  - name: mcp_shield
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm
                      config:
                        name: mcp_shield
                        # Never FAIL_OPEN: after one fault it would let everything by unchecked.
                        failure_policy: FAIL_RELOAD
                        vm_config:
                          vm_id: mcp_shield
                          runtime: envoy.wasm.runtime.v8
                          code:
                            local: {filename: dist/mcp_shield.wasm}
                        configuration:
                          "@type": type.googleapis.com/google.protobuf.StringValue
                          value: |
                            {"mode": "enforce",
                             "endpoints": [{"kind": "mcp", "path_prefix": "/mcp", "mcp": {
                               "tools_denied": ["delete_record"],
                               "inspect_requests": "block",
                               "inspect_responses": "block",
                               "rate_per_token": 120}}]}
                  # Here: decompressor, and buffer to keep even a refused call's headers from the server.
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  clusters:
    - name: mcp_server
      type: STRICT_DNS
      dns_lookup_family: V4_PREFERRED
      # Each open stream counts. Past the default of 1024, Envoy answers 503.
      circuit_breakers:
        thresholds: [{max_connections: 10000, max_pending_requests: 10000, max_requests: 10000}]
      load_assignment:
        cluster_name: mcp_server
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 3001}
