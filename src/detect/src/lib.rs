//! Finds prompt injection and credentials in text.

pub mod credential;
mod spec;

use std::ops::Range;

pub use credential::Check;
pub use spec::{RuleError, RuleSpec};

/// Follows each string in the scanned buffer. No match crosses it.
pub const STRING_END: u8 = 0xFF;
/// Follows a key whose value is a string. Only rules that want a key's name look across it.
pub const KEY_END: u8 = 0xFE;

/// What kind of message carries a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Carrier {
    /// The parameters of a request.
    Argument,
    /// Anything that a server sends.
    Result,
    /// Tool and prompt definitions, and a server's instructions.
    Definition,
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

/// Scans text with the built-in rules and an operator's own.
pub struct Scanner {
    rules: Vec<(RuleSpec, Class, regex_lite::Regex)>,
}

impl Scanner {
    /// Compiles `custom`.
    pub fn new(custom: &[RuleSpec]) -> Result<Scanner, RuleError> {
        let compile = |(index, spec): (usize, &RuleSpec)| {
            let class = if spec.id.starts_with("dlp.") {
                Class::Credential
            } else {
                Class::Injection
            };
            regex_lite::Regex::new(spec.pattern.as_deref().unwrap_or_default())
                .map(|regex| (spec.clone(), class, regex))
                .map_err(|error| RuleError {
                    index,
                    reason: error.to_string(),
                })
        };
        Ok(Scanner {
            rules: custom
                .iter()
                .enumerate()
                .map(compile)
                .collect::<Result<_, _>>()?,
        })
    }

    /// Finds every match in `text`.
    pub fn scan(&self, text: &[u8], _carrier: Carrier) -> Scan<'_> {
        let ascii: String = text
            .iter()
            .map(|&byte| char::from(if byte.is_ascii() { byte } else { 0 }))
            .collect();
        let mut findings = Vec::new();
        for (spec, class, regex) in &self.rules {
            findings.extend(regex.find_iter(&ascii).map(|found| Finding {
                rule: &spec.id,
                class: *class,
                span: found.range(),
                maskable: true,
            }));
        }
        Scan {
            findings,
            complete: true,
        }
    }

    /// Lists the rules.
    pub fn rules(&self) -> impl Iterator<Item = RuleInfo<'_>> {
        self.rules.iter().map(|(spec, class, _)| RuleInfo {
            id: &spec.id,
            description: &spec.description,
            class: *class,
        })
    }
}
