//! The engine, tried on a small set of rules of its own and on the built-in ones.

#![expect(clippy::unwrap_used, reason = "test helpers may panic")]

mod custom;
mod disguises;
mod format;
mod limits;
mod secrets;

use std::sync::LazyLock;

use mcp_shield_detect::authoring::{self, RuleSet};
use mcp_shield_detect::{Carrier, Finding, STRING_END};

static RULES: LazyLock<RuleSet> = LazyLock::new(|| {
    authoring::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engine/rules")).unwrap()
});

/// The findings of a complete scan of one string.
fn findings(text: impl AsRef<[u8]>) -> Vec<Finding<'static>> {
    let scan = RULES
        .scanner()
        .scan(&[text.as_ref(), &[STRING_END]].concat(), Carrier::Result);
    assert!(scan.complete);
    scan.findings
}

fn rules(text: impl AsRef<[u8]>) -> Vec<&'static str> {
    findings(text).iter().map(|finding| finding.rule).collect()
}

fn random_bytes(random: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| random.u8(..)).collect()
}
