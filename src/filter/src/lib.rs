//! MCP Shield as a proxy-wasm HTTP filter: the only code that talks to Envoy.

#![allow(missing_docs, reason = "the SDK generates the one public item")]

mod abi;
mod claims;
mod envoy;
mod plugin;
mod stream;

proxy_wasm::main! {{
    proxy_wasm::set_log_level(proxy_wasm::types::LogLevel::Warn);
    proxy_wasm::set_root_context(|_| Box::new(plugin::Plugin::default()));
}}
