# `make help` lists the targets. Each folder keeps its own in a .mk file.

MODULE := dist/mcp_shield.wasm
TOOL := dist/mcp-shield
WASM_TARGET := wasm32-wasip1
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)

PYTHON ?= python3
VENV ?= .venv
ENVOY_VERSION ?= 1.40.2

.DEFAULT_GOAL := build
.PHONY: build module tool wasm-target help clean

build: module tool ## Build dist/mcp_shield.wasm and dist/mcp-shield

module: wasm-target
	cargo build --locked --profile module --target $(WASM_TARGET) -p mcp-shield-filter
	@mkdir -p dist
	cargo run --quiet --locked -p mcp-shield-link --example link $(TARGET_DIR)/$(WASM_TARGET)/module/mcp_shield.wasm $(MODULE)

tool:
	cargo build --locked --release -p mcp-shield
	@mkdir -p dist && install $(TARGET_DIR)/release/mcp-shield $(TOOL)

wasm-target:
	@test -d "$$(rustc --print target-libdir --target $(WASM_TARGET))" || rustup target add $(WASM_TARGET)

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | expand -t 16

clean: ## Remove what was built
	rm -rf dist $(TARGET_DIR)

include $(wildcard envoy/*.mk wasm-tests/*.mk wasm-tests/*/*.mk src/*/*.mk)
