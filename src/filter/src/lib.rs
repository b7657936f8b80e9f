//! MCP Shield as a proxy-wasm HTTP filter.
