# The filter in Envoy, in front of the demo server. `make up` builds the module and starts this.
name: mcp-shield

x-unprivileged: &unprivileged
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-envoy: &envoy
  <<: *unprivileged
  image: ${ENVOY_IMAGE:-envoyproxy/envoy:v1.40.2}
  entrypoint: [envoy, --config-path, /bootstrap/envoy.json, --log-level, warn, --disable-hot-restart]
  user: "101"
  configs:
    - {source: module, target: /mcp-shield/dist/mcp_shield.wasm}
  volumes: ["bootstrap:/bootstrap:ro"]

services:
  # Puts the policy and this network's addresses into envoy.yaml, then exits.
  configure:
    image: mcp-shield-demo
    pull_policy: never
    command: [python, -m, compose.configure, /policy, /bootstrap/envoy.json]
    network_mode: none
    configs: [policy]
    volumes: ["bootstrap:/bootstrap"]

  # Lets a faulty policy fail `up` at once, and not when the health check has given up.
  validate:
    <<: *envoy
    command: [--mode, validate]
    network_mode: none
    depends_on:
      configure: {condition: service_completed_successfully}

  envoy:
    <<: *envoy
    depends_on:
      validate: {condition: service_completed_successfully}
      server: {condition: service_started}
    ports: ["127.0.0.1:${PORT:-10000}:10000"]

  server:
    <<: *unprivileged
    image: mcp-shield-demo
    pull_policy: build
    build:
      context: .
      dockerfile: compose/Dockerfile
      args:
        PYTHON_IMAGE: ${PYTHON_IMAGE:-python:3.11-slim}
    command: [python, demo/server.py, --host, 0.0.0.0]
    user: "65534"
    # Asks through Envoy, whose images have no client to ask with. The server has nothing at /.
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          from http.client import HTTPConnection
          envoy = HTTPConnection("envoy", 10000)
          envoy.request("GET", "/")
          assert envoy.getresponse().status == 404
      interval: 2s
      timeout: 5s
      start_period: 60s

  prometheus:
    <<: *unprivileged
    profiles: [monitoring]
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.13.1}
    volumes: ["./monitoring/prometheus.yaml:/etc/prometheus/prometheus.yml:ro"]
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]

  grafana:
    <<: *unprivileged
    profiles: [monitoring]
    image: ${GRAFANA_IMAGE:-grafana/grafana:13.2.3}
    environment:
      # Anyone on this machine may look, and there is no admin with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/mcp-shield.json
    volumes:
      - ./monitoring/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./monitoring/grafana/datasources:/etc/grafana/provisioning/datasources:ro
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]

configs:
  module: {file: ../dist/mcp_shield.wasm}
  policy: {file: "${POLICY_FILE:-policy.json}"}

volumes:
  bootstrap:
