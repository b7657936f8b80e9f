//! A filter that does nothing, so that the benchmark can tell the host's cost from ours.

#![allow(missing_docs, reason = "the SDK's macro defines the entry point")]

use proxy_wasm::traits::{Context, HttpContext};

struct Empty;

impl Context for Empty {}
impl HttpContext for Empty {}

proxy_wasm::main! {{
    proxy_wasm::set_http_context(|_, _| Box::new(Empty));
}}
