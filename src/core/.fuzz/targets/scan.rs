//! The detectors and their decoders.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| mcp_shield_fuzz::scan::findings_are_well_formed(text));
