//! Finds prompt injection and credentials in text.
//!
//! A text is read piece by piece. Each piece is folded to what a model reads, split into words, and
//! each word is looked up once. Only a word that is the rarest of some rule starts more work. What
//! a piece hides or encodes is then read in the same way. `docs/rules.md` has the whole account.

#[cfg(feature = "authoring")]
pub mod authoring;
mod bits;
mod branchless;
mod budget;
mod concept;
pub mod credential;
mod custom;
mod dictionary;
mod findings;
mod pass;
mod pattern;
mod piece;
mod reveal;
mod scanner;
mod sieve;
mod spec;
mod tables;

use std::ops::Range;

pub use credential::Check;
pub use mcp_shield_rulebook::Carrier;
pub use scanner::Scanner;
pub use spec::{RuleError, RuleSpec};

/// Follows each string in the scanned buffer. No match crosses it.
pub const STRING_END: u8 = 0xFF;
/// Follows a key whose value is a string. Only rules that want a key's name look across it.
pub const KEY_END: u8 = 0xFE;

/// Whether `byte` ends a string or a key.
fn is_end(byte: u8) -> bool {
    byte >= KEY_END
}

/// What a rule looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Text that tries to steer the model: `injection.*`.
    Injection,
    /// A secret: `dlp.*`.
    Credential,
}

/// A rule's public face.
#[derive(Clone, Copy, Debug)]
pub struct RuleInfo<'a> {
    /// The stable id.
    pub id: &'a str,
    /// What the rule finds.
    pub description: &'a str,
    /// Its class.
    pub class: Class,
}

/// One place where a rule matched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding<'a> {
    /// The rule's id.
    pub rule: &'a str,
    /// The rule's class.
    pub class: Class,
    /// Bytes of the scanned text, inside one string. For a credential, exactly the secret.
    pub span: Range<usize>,
    /// False if the match lies inside an encoding, so that replacing `span` is not enough.
    pub maskable: bool,
}

/// The outcome of a scan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scan<'a> {
    /// Every finding, in the order of the text.
    pub findings: Vec<Finding<'a>>,
    /// False if a limit on work or findings ended the scan early.
    pub complete: bool,
}
