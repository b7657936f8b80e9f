//! Request paths and resource URIs.
#![no_main]

use mcp_shield_fuzz::names;

libfuzzer_sys::fuzz_target!(|text: &str| {
    names::no_spelling_escapes_the_endpoint(text);
    names::the_normal_form_is_settled(text);
});
