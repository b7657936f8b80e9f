//! The format of a pattern rule, which built-in and custom rules share.

use std::fmt;

use serde::Deserialize;

use crate::{Carrier, Check};

/// A detector made of trigger literals and a pattern that confirms them.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RuleSpec {
    /// `injection.` or `dlp.`, then lower-case letters, digits and `_`.
    pub id: String,
    /// What the rule finds, in a sentence.
    pub description: String,
    /// Every match contains one of these. Case is ignored.
    pub literals: Vec<String>,
    /// A `regex-lite` pattern, run around each literal. A group named `secret` marks what to mask.
    #[serde(default)]
    pub pattern: Option<String>,
    /// Whether the pattern starts exactly where the literal starts, which is faster.
    #[serde(default)]
    pub anchored: bool,
    /// How many bytes, from the literal on, the pattern sees.
    #[serde(default = "default_window")]
    pub window: usize,
    /// The pattern runs only if this many bytes without white space start at the literal.
    #[serde(default)]
    pub min_length: usize,
    /// A built-in structural test.
    #[serde(default)]
    pub check: Option<Check>,
    /// Where the rule applies. Empty means everywhere.
    #[serde(default)]
    pub carriers: Vec<Carrier>,
    /// Texts that the rule must find.
    pub matches: Vec<String>,
    /// Texts that the rule must not find.
    pub non_matches: Vec<String>,
}

fn default_window() -> usize {
    256
}

/// Why a custom rule was rejected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleError {
    /// The rule's position in the list.
    pub index: usize,
    /// What is wrong with it.
    pub reason: String,
}

impl fmt::Display for RuleError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.reason)
    }
}

impl std::error::Error for RuleError {}
