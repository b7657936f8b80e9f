//! The configuration, whole and as the settings of one endpoint.
#![no_main]

use mcp_shield_fuzz::names::a_configuration_loads_or_is_explained;

const START: &[u8] = br#"{"mode":"log","endpoints":[{"kind":"mcp","path_prefix":"/mcp","mcp":{"#;

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    a_configuration_loads_or_is_explained(source);
    a_configuration_loads_or_is_explained(&[START, source, b"}}]}"].concat());
});
