//! Writes a response's body after the SDK's callback has returned.
//!
//! If another filter has buffered the response and our write takes that buffer over its limit,
//! Envoy ends the stream from inside the write, and calls back into the module. The SDK's
//! dispatcher is not re-entrant: it would panic, and a nested trap kills the Envoy process.

#![expect(
    unsafe_code,
    reason = "exports one function and calls one of the SDK's exports"
)]

use std::cell::Cell;

use mcp_shield_core::exchange::Flow;
use proxy_wasm::hostcalls;
use proxy_wasm::types::{Action, BufferType};

thread_local! {
    /// Present while the wrapper waits for the SDK's callback.
    static PENDING: Cell<Option<Flow>> = const { Cell::new(None) };
}

unsafe extern "C" {
    safe fn proxy_on_response_body(context_id: u32, size: usize, end: bool) -> Action;
}

/// `src/link` exports this in place of the SDK's `proxy_on_response_body`.
#[unsafe(no_mangle)]
extern "C" fn shield_on_response_body(context_id: u32, size: usize, end: bool) -> Action {
    PENDING.set(Some(Flow::Pass));
    let action = proxy_on_response_body(context_id, size, end);
    write(
        BufferType::HttpResponseBody,
        size,
        PENDING.take().unwrap_or(Flow::Pass),
    );
    action
}

/// Leaves the write to the wrapper. A module that skipped `src/link` has none, and writes at once.
pub fn write_response(size: usize, flow: Flow) {
    match PENDING.take() {
        Some(_) => PENDING.set(Some(flow)),
        None => write(BufferType::HttpResponseBody, size, flow),
    }
}

/// Replaces the current chunk of `size` bytes, if `flow` says so.
pub fn write(buffer: BufferType, size: usize, flow: Flow) {
    if let Flow::Replace(bytes) = flow {
        hostcalls::set_buffer(buffer, 0, size, &bytes).ok();
    }
}
