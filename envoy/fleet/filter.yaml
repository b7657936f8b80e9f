# The filter and its policy, as an ECDS resource. Envoy notices a rename, not a write:
# edit a copy in this folder, then `mv` it over this file.
resources:
  - "@type": type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
    name: mcp_shield
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm
      config:
        name: mcp_shield
        failure_policy: FAIL_RELOAD
        vm_config:
          # Rate counts outlive an update for as long as this id stays the same.
          vm_id: mcp_shield
          runtime: envoy.wasm.runtime.v8
          code:
            local: {filename: dist/mcp_shield.wasm}
        configuration:
          "@type": type.googleapis.com/google.protobuf.StringValue
          value: |
            {"mode": "log",
             "endpoints": [{"kind": "mcp", "path_prefix": "/mcp", "mcp": {
               "tools_denied": ["delete_record"], "inspect_responses": "block", "rate_per_token": 120}}]}
