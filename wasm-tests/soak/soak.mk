# Long and heavy load on loopback. It stops by itself.

.PHONY: soak

soak: export PATH := $(PATH):/usr/sbin:$(BENCH_TOOLS)/bin

soak: module bench-tools envoy-binary venv ## Floods, open streams, slow and vanishing peers; SCALE=0.1 is a tenth of the load
	SCALE=$(or $(SCALE),1) $(PYTEST) -rP $(wildcard wasm-tests/soak/test_*.py)
