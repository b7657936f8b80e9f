# The command-line tool's generated file and the dashboard's linters.

DASHBOARD := src/cli/templates

.PHONY: schema lint-dashboard

schema: tool ## Write envoy/mcp-shield.schema.json from the configuration's types
	$(TOOL) schema > envoy/mcp-shield.schema.json

lint: lint-dashboard

lint-dashboard:
	npx --yes @biomejs/biome@2.6.12 check --indent-style=space --line-width=100 $(DASHBOARD)/*.js $(DASHBOARD)/*.css
	npx --yes --package typescript@7.1.2 tsc --noEmit --checkJs --strict --target es2023 --moduleDetection force $(DASHBOARD)/*.js
