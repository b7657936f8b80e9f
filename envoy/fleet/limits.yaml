# For Envoy's rate-limit service (github.com/envoyproxy/ratelimit), which all nodes share.
domain: mcp
descriptors:
  - key: token
    rate_limit: {unit: minute, requests_per_unit: 100}
    descriptors:
      - key: tool
        value: send_email
        rate_limit: {unit: minute, requests_per_unit: 5}
