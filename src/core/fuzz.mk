# Fuzzing. The targets assert the same invariants as the property tests.

FUZZ_DIR := src/core/.fuzz
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard $(FUZZ_DIR)/targets/*.rs)))
FUZZ_SECONDS ?= 300
CARGO_FUZZ := $(TARGET_DIR)/tools/bin/cargo-fuzz

.PHONY: fuzz fuzz-lint

# Sanitizers need a nightly compiler, and have little to find in safe Rust. Overflow checks are on.
fuzz: $(CARGO_FUZZ) ## Fuzz each of FUZZ_TARGETS for FUZZ_SECONDS (needs a C++ compiler)
	for target in $(FUZZ_TARGETS); do \
	  $(CARGO_FUZZ) run --fuzz-dir $(FUZZ_DIR) --sanitizer none $$target -- \
	    -dict=$(FUZZ_DIR)/words.dict -max_len=16384 -timeout=10 -max_total_time=$(FUZZ_SECONDS) || exit; \
	done

fuzz-lint:
	cargo fmt --manifest-path $(FUZZ_DIR)/Cargo.toml --check
	cargo clippy --manifest-path $(FUZZ_DIR)/Cargo.toml --target-dir $(TARGET_DIR) -- -D warnings

$(CARGO_FUZZ):
	cargo install --locked --debug --root $(TARGET_DIR)/tools cargo-fuzz
