//! Structural checks that tell a credential from text that only looks like one.

use std::ops::Range;

/// A native test that a pattern rule applies around its pattern.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Check {}

impl Check {
    /// Whether the text around `literal` is worth running the pattern on.
    pub(crate) fn admits(self, _text: &[u8], _literal: Range<usize>) -> bool {
        match self {}
    }

    /// The secret that `matched` stands for, if it is one.
    pub(crate) fn secret(self, _text: &[u8], _matched: Range<usize>) -> Option<Range<usize>> {
        match self {}
    }
}

/// Fills in the templates of an example.
pub fn expand(template: &str) -> String {
    template.to_owned()
}
