//! The two places where the SDK will not do, and the module's only unsafe code.

#![expect(unsafe_code, reason = "calls the host, and exports a function to it")]

use std::cell::Cell;
use std::ptr;

use mcp_shield_core::exchange::Flow;
use mcp_shield_core::wire::http::Headers;
use proxy_wasm::hostcalls;
use proxy_wasm::types::{Action, BufferType, MapType, Status};

thread_local! {
    /// Present while the wrapper waits for the SDK's callback.
    static PENDING: Cell<Option<Flow>> = const { Cell::new(None) };
}

unsafe extern "C" {
    safe fn proxy_on_response_body(context_id: u32, size: usize, end: bool) -> Action;
}

#[link(wasm_import_module = "env")]
unsafe extern "C" {
    fn proxy_get_header_map_pairs(map: MapType, data: *mut *mut u8, size: *mut usize) -> Status;
}

/// Lends out a header map. The SDK's getter would allocate twice for each header.
pub fn with_headers<T>(map: MapType, use_headers: impl FnOnce(Headers) -> T) -> T {
    let (mut data, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the host writes only to the two variables. If it sets `data`, that is an allocation
    // of exactly `size` bytes from `proxy_on_memory_allocate`, filled and now ours.
    let serialised = unsafe {
        proxy_get_header_map_pairs(map, &raw mut data, &raw mut size);
        if data.is_null() {
            Vec::new()
        } else {
            Vec::from_raw_parts(data, size, size)
        }
    };
    use_headers(Headers(&header_pairs(&serialised).unwrap_or_default()))
}

/// The layout is a count, the lengths of each name and value, and then each with a NUL after it.
fn header_pairs(serialised: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
    let (count, rest) = serialised.split_first_chunk()?;
    let (lengths, mut strings) = rest.split_at_checked(8 * u32::from_le_bytes(*count) as usize)?;
    let mut take = |length: &[u8; 4]| {
        let string = strings.split_off(..=u32::from_le_bytes(*length) as usize)?;
        Some(string.split_last()?.1)
    };
    let mut pairs = Vec::with_capacity(lengths.len() / 8);
    for [name, value] in lengths.as_chunks().0.as_chunks().0 {
        pairs.push((take(name)?, take(value)?));
    }
    Some(pairs)
}

/// Writes a response's body only after the SDK's callback has returned. `src/link` exports this in
/// place of `proxy_on_response_body`.
///
/// If another filter has buffered the response and our write takes that buffer over its limit,
/// Envoy ends the stream from inside the write, and calls back into the module. The SDK's
/// dispatcher is not re-entrant: it would panic, and a nested trap kills the Envoy process.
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
