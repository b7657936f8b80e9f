//! Paths, URIs and configurations.

use mcp_shield_core::Shield;
use mcp_shield_core::config::{self, HttpMethod};
use mcp_shield_core::policy::uri::Uri;
use mcp_shield_core::wire::{BOM, without_bom};
use percent_encoding::percent_decode_str;

use super::drive::Policy;

/// A path is guarded if an ordinary server would take it for `/mcp` or something below.
pub fn no_spelling_escapes_the_endpoint(target: &str) {
    let target = format!("/{target}");
    let shield = Policy::Block.compile();
    let is_covered = shield
        .endpoint("a.example", HttpMethod::Post, &target)
        .is_some();
    assert!(shield.may_cover(target.as_bytes()) || !is_covered);
    let path = percent_decode_str(target.split(['?', '#']).next().unwrap()).decode_utf8_lossy();
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    assert!(
        is_covered
            || !segments
                .first()
                .is_some_and(|first| first.eq_ignore_ascii_case("mcp"))
    );
}

/// A URI in normal form cannot climb out of a folder, and ignores what URL parsers ignore.
pub fn the_normal_form_is_settled(text: &str) {
    let uri = Uri::parse(text);
    assert_eq!(Uri::parse(&format!(" \t{text}\r\n")), uri);
    if let Some(inside) = Uri::parse(&format!("file:///srv/{text}")) {
        assert!(
            !inside.normal().split('/').any(|segment| segment == ".."),
            "{inside:?}"
        );
    }
}

/// Only JSON loads, a byte order mark changes nothing, and a rejection says why.
pub fn a_configuration_loads_or_is_explained(source: &[u8]) {
    let load = |source: &[u8]| {
        config::parse(source)
            .and_then(|config| Shield::new(&config, ""))
            .map(drop)
    };
    let source = without_bom(source);
    match load(source) {
        Ok(()) => {
            serde_json::from_slice::<serde::de::IgnoredAny>(without_bom(source)).unwrap();
            assert!(source.starts_with(BOM) || load(&[BOM, source].concat()).is_ok());
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}
