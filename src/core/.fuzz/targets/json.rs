//! The JSON scanner.
#![no_main]

libfuzzer_sys::fuzz_target!(|source: &[u8]| mcp_shield_fuzz::json::agrees_with_serde_json(source));
