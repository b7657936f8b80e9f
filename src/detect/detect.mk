# Measuring and documenting the detectors.

DEVELOPMENT_SET := ../shared/eval
CORPUS ?= $(DEVELOPMENT_SET)
EVAL := cargo run --quiet --locked --release -p mcp-shield-detect --example eval --

.PHONY: eval eval-floor

eval: ## Print recall, false positives and MB/s on CORPUS=dir (ARGS=--help for more)
	$(EVAL) "$(CORPUS)" $(ARGS)

eval-floor: ## Fail if the detectors have lost ground on the development set
	$(EVAL) $(DEVELOPMENT_SET) --floor src/detect/eval-floor.json
