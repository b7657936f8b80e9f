//! MCP Shield's decisions, free of any host.
