# The official conformance suite and clients, through the filter.

INTEROP := wasm-tests/interop
NODE_HOME := $(abspath $(VENV))/node
# The conformance suite's reference server is in the Python SDK's source archive, not in its wheel.
SDK_VERSION := $(shell sed -n 's/^mcp==//p' envoy/demo/requirements.txt)
REFERENCE_SERVER := $(abspath $(VENV))/mcp-$(SDK_VERSION)/examples/servers/everything-server/mcp_everything_server/server.py

.PHONY: interop node-22

interop: export PATH := $(NODE_HOME)/bin:$(PATH)

interop: module envoy-binary venv $(INTEROP)/node_modules/.package-lock.json $(REFERENCE_SERVER) ## Run the conformance suite and the official clients through the filter
	npm --prefix $(INTEROP) run --silent lint
	REFERENCE_SERVER=$(REFERENCE_SERVER) $(PYTEST) $(wildcard $(INTEROP)/test_*.py)

node-22: | $(VENV)/bin/pip
	@node --eval 'process.exit(process.features.typescript ? 0 : 1)' 2>/dev/null \
		|| micromamba create --quiet --yes --prefix $(NODE_HOME) --channel conda-forge nodejs=22 \
		|| { echo "This needs Node 22.18 or later. Install it, or micromamba."; exit 1; }

$(INTEROP)/node_modules/.package-lock.json: $(INTEROP)/package-lock.json | node-22
	npm --prefix $(INTEROP) ci --silent

$(REFERENCE_SERVER): | $(VENV)/bin/pip
	$(PIP) download --no-deps --no-binary mcp --dest $(VENV) mcp==$(SDK_VERSION)
	tar -xzf $(VENV)/mcp-$(SDK_VERSION).tar.gz -C $(VENV) mcp-$(SDK_VERSION)/examples
