# One node of a fleet: ../envoy.yaml with three additions, each of which works without the others.
#   [updates]     the policy changes without a restart, and streams stay open
#   [rate limit]  one limit across all nodes
#   [access log]  the filter's verdict on each request's line
# From the top of the project: envoy -c envoy/fleet/envoy.yaml

# [updates] Discovery needs the node to have a name.
node: {id: node-1, cluster: mcp}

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
                use_remote_address: true
                stream_idle_timeout: 600s

                # [access log] With OpenTelemetry's names, where it has one.
                access_log:
                  - name: stdout
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                      log_format:
                        json_format:
                          time: "%START_TIME%"
                          request_id: "%REQ(x-request-id)%"
                          http.response.status_code: "%RESPONSE_CODE%"
                          mcp.method.name: "%FILTER_STATE(wasm.mcp_shield.method:PLAIN)%"
                          gen_ai.tool.name: "%FILTER_STATE(wasm.mcp_shield.tool:PLAIN)%"
                          mcp_shield.token: "%FILTER_STATE(wasm.mcp_shield.token:PLAIN)%"
                          mcp_shield.verdict: "%FILTER_STATE(wasm.mcp_shield.verdict:PLAIN)%"

                http_filters:
                  # [updates] To use a control plane, change config_source to `ads: {}`.
                  - name: mcp_shield
                    config_discovery:
                      config_source:
                        path_config_source: {path: envoy/fleet/filter.yaml}
                      type_urls: [type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm]

                  # [rate limit] Envoy asks the service at the headers, and the tool's name is in
                  # the body. This holds the headers back until the body has been read.
                  - name: envoy.filters.http.buffer
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
                      max_request_bytes: 4194304
                  - name: envoy.filters.http.ratelimit
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ratelimit.v3.RateLimit
                      domain: mcp
                      timeout: 1s
                      # While the service is away, each node's own rate_per_token still holds.
                      failure_mode_deny: false
                      rate_limit_service:
                        grpc_service:
                          envoy_grpc: {cluster_name: rate_limit_service}

                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

                route_config:
                  virtual_hosts:
                    - name: mcp
                      domains: ["*"]
                      routes:
                        - match: {prefix: /}
                          route: {cluster: mcp_server, timeout: 0s}
                          request_body_buffer_limit: 4194304
                      # [rate limit] Two descriptors, to which limits.yaml gives their numbers.
                      rate_limits:
                        - actions:
                            - &token
                              extension:
                                name: token
                                typed_config:
                                  "@type": &expression type.googleapis.com/envoy.extensions.rate_limit_descriptors.expr.v3.Descriptor
                                  descriptor_key: token
                                  text: filter_state['wasm.mcp_shield.token']
                        - actions:
                            - *token
                            - extension:
                                name: tool
                                typed_config:
                                  "@type": *expression
                                  descriptor_key: tool
                                  text: filter_state['wasm.mcp_shield.tool']

  clusters:
    - name: mcp_server
      load_assignment:
        cluster_name: mcp_server
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 3001}}}

    # [rate limit]
    - name: rate_limit_service
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: {http2_protocol_options: {}}
      load_assignment:
        cluster_name: rate_limit_service
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 8081}}}
