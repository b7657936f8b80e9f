//! Seeded property tests: quick, and the same on every run. `make fuzz` searches further.
#![cfg(test)]

mod exchanges;
mod generate;
mod invariants;

use generate::{INJECTION, for_seeds};
use invariants::{json, names, scan, sse};

#[test]
fn the_json_scanner_agrees_with_serde_json() {
    for_seeds(5000, |random| {
        let value = random.harmless_value(4);
        let source = random.spell(&value);
        json::agrees_with_serde_json(source.as_bytes());
        json::agrees_with_serde_json(&random.damage(source));
    });
}

#[test]
fn events_are_read_as_a_client_reads_them() {
    let pieces = [
        "data", "data:", "data: x", "id:1", ":", " ", "\r", "\n", "\r\n", "\u{feff}",
    ];
    for_seeds(5000, |random| {
        sse::reads_what_a_client_reads(random.string_of(&pieces, 20).as_bytes())
    });
}

#[test]
fn paths_and_uris_have_no_spelling_that_slips_past() {
    let pieces = [
        "/", "/", "mcp", "MCP", "%6dcp", "a", "..", ".", "%2e", "%2F", "%25", "\\", ";", "?", "#",
        ":", "@", "é",
    ];
    for_seeds(5000, |random| {
        let text = random.string_of(&pieces, 10);
        names::no_spelling_escapes_the_endpoint(&text);
        names::the_normal_form_is_settled(&text);
    });
}

#[test]
fn a_damaged_configuration_loads_or_is_explained() {
    let mcp = serde_json::json!({"tools_allowed": ["get_*"], "rate_per_token": 5, "arguments": [{"tool": "q", "path": "/sql", "allow": "(?i)select .*"}]});
    let config = serde_json::json!({"mode": "log", "endpoints": [{"kind": "mcp", "path_prefix": "/mcp", "mcp": mcp}]});
    for_seeds(1000, |random| {
        let source = random.spell(&config);
        names::a_configuration_loads_or_is_explained(source.as_bytes());
        names::a_configuration_loads_or_is_explained(&random.damage(source));
    });
}

#[test]
fn findings_in_damaged_text_are_well_formed() {
    for_seeds(1000, |random| {
        let (leak, encoded) = (random.leak().0, hex::encode(random.leak().0));
        let pieces = [
            &leak,
            &encoded,
            INJECTION,
            "<!--",
            "-->",
            "%20",
            "&#x41;",
            "\u{200b}",
            "\u{e0041}",
            "\\n",
            " ",
        ];
        let text = random.string_of(&pieces, 12);
        scan::findings_are_well_formed(&random.damage(text));
    });
}
