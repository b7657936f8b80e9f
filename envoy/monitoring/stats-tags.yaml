# Turns parts of the counters' names into the labels that the dashboard needs.
# Add it to Envoy's bootstrap, or pass it along: --config-yaml "$(cat stats-tags.yaml)"
stats_config:
  stats_tags:
    - tag_name: mcp_endpoint
      regex: '^wasmcustom\.mcp_shield\.endpoint\.(([^.]+)\.)'
    - tag_name: mcp_tool
      regex: '^wasmcustom\.mcp_shield\.endpoint\.[^.]+\.tool\.(([^.]+)\.)'
    - tag_name: mcp_detector
      regex: '^wasmcustom\.mcp_shield\.detector\.(([^.]+)\.)'
