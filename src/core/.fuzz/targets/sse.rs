//! The event-stream reader.
#![no_main]

libfuzzer_sys::fuzz_target!(
    |stream: &[u8]| mcp_shield_fuzz::sse::reads_what_a_client_reads(stream)
);
