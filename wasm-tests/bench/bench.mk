# The benchmark. docs/performance.md describes it.

BENCH_TOOLS := $(abspath $(VENV))/bench-tools
EMPTY_FILTER := $(abspath $(TARGET_DIR))/$(WASM_TARGET)/module/examples/empty_filter.wasm

.PHONY: bench bench-tools empty-filter

bench bench-tools: export PATH := $(PATH):/usr/sbin:$(BENCH_TOOLS)/bin

bench: build empty-filter bench-tools envoy-binary venv ## Measure CPU per call; CASES=small,prose-* picks cases
	@EMPTY_FILTER=$(EMPTY_FILTER) $(PY) -m bench --cases '$(or $(CASES),*)' $(if $(ROUNDS),--rounds $(ROUNDS))

empty-filter: wasm-target
	cargo build --locked --profile module --target $(WASM_TARGET) -p mcp-shield-filter --example empty_filter

bench-tools: | $(VENV)/bin/pip
	@which wrk nginx time >/dev/null \
		|| micromamba create --quiet --yes --prefix $(BENCH_TOOLS) --channel conda-forge wrk nginx time \
		|| { echo "The benchmark needs wrk, nginx and GNU time. Install them, or micromamba."; exit 1; }
