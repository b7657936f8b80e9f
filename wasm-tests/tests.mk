# Tests and linters. docs/testing.md describes them.

TEST_REQUIREMENTS := $(wildcard wasm-tests/requirements.txt wasm-tests/*/requirements.txt)
PYTEST := $(PY) -m pytest -c wasm-tests/pytest.ini
# `make test` needs only Rust and Python.
BROWSER_TESTS := wasm-tests/cli/test_dashboard.py
TESTS ?= wasm-tests --ignore=$(BROWSER_TESTS)

# Files that git tracks or would track.
sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1)))

.PHONY: test test-rust test-wasm e2e browser-test lint lint-rust lint-python lint-shell venv

test: test-rust test-wasm e2e ## Run the Rust tests, natively and as wasm, then the end-to-end tests

test-rust:
	cargo test --locked --workspace --no-fail-fast

# Vector code compiles to other instructions in the module, so its properties are tested there too.
# A panic aborts, and would lose the output that a test has captured.
test-wasm: export CARGO_TARGET_WASM32_WASIP1_RUNNER := $(abspath $(VENV))/bin/python $(CURDIR)/wasm-tests/run_wasi.py
test-wasm: wasm-target venv
	cargo test --locked --release --target $(WASM_TARGET) -p mcp-shield-detect -p mcp-shield-core \
		--lib --test properties --test engine -- --nocapture

e2e: build envoy-binary venv ## Drive the module in real Envoy; TESTS= takes pytest's arguments
	$(PYTEST) $(TESTS)

browser-test: build envoy-binary venv ## Test the HTML report; needs Chromium or Chrome
	$(PYTEST) $(BROWSER_TESTS)

lint: lint-rust fuzz-lint lint-python lint-shell ## Check formatting, lints and types

lint-rust: wasm-target
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --all-features --keep-going -- -D warnings
	cargo clippy --locked --target $(WASM_TARGET) -p mcp-shield-filter -- -D warnings

lint-python: venv
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

lint-shell:
	shellcheck $(call sources,'*.sh' .ci/run)

venv: $(VENV)/tests.installed

$(VENV)/tests.installed: $(TEST_REQUIREMENTS) $(VENV)/demo.installed
	$(PIP) install $(addprefix -r ,$(TEST_REQUIREMENTS))
	@touch $@
