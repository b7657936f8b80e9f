# The compose harness, packaging and their tests. docs/deploy.md describes them.

COMPOSE ?= docker compose
HARNESS := $(COMPOSE) --file envoy/compose.yaml
DEPLOY_TESTS := wasm-tests/deploy
MANIFESTS ?= envoy/kubernetes/*.yaml

.PHONY: up down compose-test dist deploy-test check-manifests

# Envoy reads the module and the policy only as it starts, hence --force-recreate.
up: module ## Start Envoy and the demo server in Docker; PROFILE=monitoring adds the dashboard
	@test -f "$(CONFIG)" || { echo "CONFIG=$(CONFIG) is not a file." >&2; exit 1; }
	POLICY_FILE="$$(realpath "$(CONFIG)")" PORT="$(PORT)" \
	  $(HARNESS) $(PROFILE:%=--profile %) up --build --force-recreate --wait \
	  || { $(HARNESS) logs configure validate envoy; exit 1; }
	@$(HARNESS) ps --format 'table {{.Service}}\t{{.Ports}}'

down: ## Remove what `make up` started
	$(HARNESS) --profile monitoring down --volumes

compose-test: module venv ## Test the compose harness, on ports of its own
	COMPOSE="$(COMPOSE)" $(PYTEST) $(DEPLOY_TESTS)/test_compose.py

dist: build ## Write the module's checksum, an OCI image and an archive to dist/
	@$(PYTHON) envoy/package.py --platform "$$(rustc --print host-tuple)" --output dist

deploy-test: build envoy-binary venv ## Test the dashboard, the image and `cargo install`; needs prometheus and skopeo
	$(PYTEST) $(addprefix $(DEPLOY_TESTS)/,test_dashboard.py test_image.py test_install.py)

check-manifests: tool venv ## Check MANIFESTS against SCHEMAS=folder, and their policies
	$(PY) -m deploy.manifests --schemas "$(SCHEMAS)" $(MANIFESTS)
