//! Confirms a pattern rule where one of its literals was found.

use std::ops::Range;
use std::sync::OnceLock;

use regex_lite::Regex;

use crate::budget::Budget;
use crate::{Carrier, Class, KEY_END, RuleInfo, RuleSpec, STRING_END};

/// How far before its literal an unanchored pattern may start.
pub(crate) const LOOK_BEHIND: usize = 64;
const MAX_WINDOW: usize = 16 * 1024;
const MAX_ID: usize = 64;
/// The work of a structural check, and of running a pattern over one byte.
const CHECK_COST: usize = 40;
const PATTERN_BYTE_COST: usize = 10;

pub(crate) struct PatternRule {
    pub spec: RuleSpec,
    pub class: Class,
    /// Compiled on first use: most processes meet few of the built-in rules' literals.
    regex: OnceLock<Result<Regex, regex_lite::Error>>,
}

impl PatternRule {
    pub fn new(spec: RuleSpec) -> Result<PatternRule, String> {
        let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
        let is_name = |name: &str| (1..=MAX_ID).contains(&name.len()) && name.bytes().all(is_plain);
        let class = match spec.id.split_once('.') {
            Some(("injection", name)) if is_name(name) => Class::Injection,
            Some(("dlp", name)) if is_name(name) => Class::Credential,
            _ => {
                return Err(format!(
                    "`id` must be `injection.` or `dlp.`, then up to {MAX_ID} of a-z, 0-9 and _"
                ));
            }
        };
        if !(1..=MAX_WINDOW).contains(&spec.window) || spec.min_length > MAX_WINDOW {
            return Err(format!(
                "`window` must be 1 to {MAX_WINDOW}, and `min_length` no more"
            ));
        }
        if spec.pattern.is_none() && spec.check.is_none() {
            return Err("a rule needs a `pattern` or a `check`".to_owned());
        }
        Ok(PatternRule {
            spec,
            class,
            regex: OnceLock::new(),
        })
    }

    pub fn info(&self) -> RuleInfo<'_> {
        RuleInfo {
            id: &self.spec.id,
            description: &self.spec.description,
            class: self.class,
        }
    }

    pub fn applies_to(&self, carrier: Carrier) -> bool {
        self.spec.carriers.is_empty() || self.spec.carriers.contains(&carrier)
    }

    pub fn regex(&self) -> Option<&Result<Regex, regex_lite::Error>> {
        let pattern = self.spec.pattern.as_deref()?;
        Some(self.regex.get_or_init(|| match self.spec.anchored {
            true => Regex::new(&format!("^(?:{pattern})")),
            false => Regex::new(pattern),
        }))
    }

    /// The span that the rule finds at `literal`.
    pub fn confirm(
        &self,
        text: &[u8],
        literal: Range<usize>,
        budget: &Budget,
    ) -> Option<Range<usize>> {
        let RuleSpec {
            min_length, check, ..
        } = self.spec;
        let unbroken = text.get(literal.start..literal.start + min_length)?;
        let is_admitted = budget.spend(CHECK_COST + min_length / 2)
            && !unbroken
                .iter()
                .any(|&byte| byte.is_ascii_whitespace() || byte == STRING_END)
            && check.is_none_or(|check| check.admits(text, literal.clone()));
        if !is_admitted {
            return None;
        }
        let matched = match self.regex() {
            Some(regex) => self.search(regex.as_ref().ok()?, text, literal, budget)?,
            None => literal,
        };
        let span = check.map_or(Some(matched.clone()), |check| check.secret(text, matched))?;
        budget.spend(span.len());
        in_one_string(text, span)
    }

    fn search(
        &self,
        regex: &Regex,
        text: &[u8],
        literal: Range<usize>,
        budget: &Budget,
    ) -> Option<Range<usize>> {
        let behind = if self.spec.anchored { 0 } else { LOOK_BEHIND };
        let before = text.get(..literal.start)?.iter().rev().take(behind);
        let start = literal.start - before.take_while(|&&byte| byte != STRING_END).count();
        let window = text.get(start..text.len().min(literal.start + self.spec.window))?;
        let window = window.get(..memchr::memchr(STRING_END, window).unwrap_or(window.len()))?;
        // An anchored pattern seldom reads past the first white space.
        let read = match self.spec.anchored {
            true => memchr::memchr2(b' ', b'\n', window).unwrap_or(window.len()),
            false => window.len(),
        };
        budget.spend(window.len() / 16 + read);
        let window = as_text(window);
        let mut matches = regex.captures_iter(&window).filter_map(|groups| {
            let whole = groups.get(0)?;
            Some((
                whole.range(),
                groups.name("secret").unwrap_or(whole).range(),
            ))
        });
        let found = matches.find(|(whole, _)| start + whole.end > literal.start);
        let found = found.filter(|(whole, _)| start + whole.start < literal.end);
        // Finds are few or end the scan, so only a miss pays in full.
        budget.spend(if found.is_none() {
            PATTERN_BYTE_COST * read
        } else {
            0
        });
        found.map(|(_, secret)| start + secret.start..start + secret.end)
    }
}

/// `bytes` as a string of the same length.
fn as_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(
            chunk
                .invalid()
                .iter()
                .map(|&byte| if byte == KEY_END { ':' } else { '?' }),
        );
    }
    text
}

/// A match that starts in a key is reported in the key's value.
fn in_one_string(text: &[u8], span: Range<usize>) -> Option<Range<usize>> {
    let mut strings = text.get(span.clone())?.rsplit(|&byte| crate::is_end(byte));
    let mut end = span.end;
    strings.find_map(|string| {
        let last = end - string.len()..end;
        end = last.start.saturating_sub(1);
        (!last.is_empty()).then_some(last)
    })
}
