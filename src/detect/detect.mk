# Measuring and documenting the detectors.

DEVELOPMENT_SET := ../shared/eval
CORPUS ?= $(DEVELOPMENT_SET)
EVAL := cargo run --quiet --locked --release -p mcp-shield-detect --example eval --

.PHONY: eval eval-floor docs

eval: ## Print recall, false positives and MB/s on CORPUS=dir (ARGS=--help for more)
	$(EVAL) "$(CORPUS)" $(ARGS)

eval-floor: ## Fail if the detectors have lost ground on the development set
	$(EVAL) $(DEVELOPMENT_SET) --floor src/detect/eval-floor.json

docs: ## Write docs/detectors.md from the rules
	cargo run --quiet --locked -p mcp-shield-detect --example document
