//! Rules on the values that a tool is called with.

use regex_lite::{Regex, RegexBuilder};

use super::NameList;
use super::names::name_pattern;
use crate::config::{self, ConfigError, Located, require};
use crate::refusal::{Cause, Refusal};
use crate::wire::json::{Kind, Value};

/// How many bytes of one request the rules may match in all. Matching is linear, but slow.
pub const MAX_MATCHED_BYTES: usize = 256 << 10;
const MAX_PATTERN_BYTES: usize = 1024;
const MAX_COMPILED_BYTES: usize = 32 << 10;

pub(super) struct ArgumentRule {
    pub tools: NameList,
    path: Vec<String>,
    allow: Option<Regex>,
    deny: Option<Regex>,
}

impl ArgumentRule {
    pub fn compile(rule: &config::ArgumentRule) -> Result<Self, ConfigError> {
        require(
            rule.allow.is_some() || rule.deny.is_some(),
            "needs allow, deny or both",
        )?;
        let whole = |pattern: &str| {
            // Alone first, so that `a)|(b` cannot break out of the anchors.
            written_regex(pattern, false)?;
            regex(&format!(r"\A(?:{pattern})\z"), false)
        };
        Ok(Self {
            tools: NameList::from_iter([name_pattern(&rule.tool).at("tool")?]),
            path: pointer(&rule.path).at("path")?,
            allow: rule.allow.as_deref().map(whole).transpose().at("allow")?,
            // A line break must not hide a value from `deny`, nor smuggle one past `allow`.
            deny: rule
                .deny
                .as_deref()
                .map(|pattern| written_regex(pattern, true))
                .transpose()
                .at("deny")?,
        })
    }

    /// Checks a call's `arguments`. `allowance` is what is left of [`MAX_MATCHED_BYTES`].
    pub fn check(&self, arguments: Option<Value>, allowance: &mut usize) -> Result<(), Refusal> {
        let cause = if self.allow.is_some() {
            Cause::ArgumentNotAllowed
        } else {
            Cause::ArgumentDenied
        };
        let text = match self
            .find(arguments)
            .map_err(|detail| cause.because(detail))?
        {
            Some(text) => text,
            None if self.allow.is_none() => return Ok(()),
            None => return Err(cause.because("the argument is missing")),
        };
        let too_long = || cause.because("argument rules match up to 256 KiB of one request");
        *allowance = allowance.checked_sub(text.len()).ok_or_else(too_long)?;
        if self.deny.as_ref().is_some_and(|deny| deny.is_match(text)) {
            return Err(Cause::ArgumentDenied.into());
        }
        if self
            .allow
            .as_ref()
            .is_some_and(|allow| !allow.is_match(text))
        {
            return Err(Cause::ArgumentNotAllowed.into());
        }
        Ok(())
    }

    /// The value's text if there is one, or why a server might find another value there.
    fn find<'a>(&self, arguments: Option<Value<'a>>) -> Result<Option<&'a str>, &'static str> {
        const WRONG_TYPE: &str = "the argument has an unexpected type";
        let present = |value: &Value| value.kind() != Kind::Null;
        let mut found = arguments.filter(present);
        for step in &self.path {
            let Some(container) = found else { break };
            found = match (container.kind(), step.parse()) {
                (Kind::Array, Ok(index)) => container.elements().nth(index),
                (Kind::Object, _) => {
                    let exact = container.get(step);
                    if container.get_all(step).count() > usize::from(exact.is_some()) {
                        return Err("a key differs from the argument's only in case");
                    }
                    exact
                }
                _ => return Err(WRONG_TYPE),
            }
            .filter(present);
        }
        let text = |value: Value<'a>| match value.kind() {
            Kind::Number | Kind::Bool => str::from_utf8(value.source()).ok(),
            _ => value.as_str(),
        };
        found.map(|value| text(value).ok_or(WRONG_TYPE)).transpose()
    }
}

fn pointer(path: &str) -> Result<Vec<String>, ConfigError> {
    let is_pointer = path.starts_with('/') && path.len() <= 256 && path.trim() == path;
    require(
        is_pointer,
        "must be a JSON pointer of up to 256 bytes, such as /sql",
    )?;
    let steps = path.split('/').skip(1);
    require(
        steps.clone().all(|step| !matches!(step, "" | "*")),
        "must name one value: a step is empty or *",
    )?;
    Ok(steps
        .map(|step| step.replace("~1", "/").replace("~0", "~"))
        .collect())
}

/// Checks and compiles a pattern as the user wrote it.
fn written_regex(pattern: &str, dot_matches_new_line: bool) -> Result<Regex, ConfigError> {
    require(
        pattern.len() <= MAX_PATTERN_BYTES,
        format_args!("may have up to {MAX_PATTERN_BYTES} bytes"),
    )?;
    require(
        !pattern.contains('\u{8}'),
        r"holds a backspace: in JSON, a word boundary is \\b",
    )?;
    regex(pattern, dot_matches_new_line)
}

fn regex(pattern: &str, dot_matches_new_line: bool) -> Result<Regex, ConfigError> {
    RegexBuilder::new(pattern)
        .dot_matches_new_line(dot_matches_new_line)
        .size_limit(MAX_COMPILED_BYTES)
        .build()
        .map_err(|error| ConfigError::new(format_args!("must be a regular expression: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allow_and_deny_may_be_equally_long() {
        for (length, fits) in [(MAX_PATTERN_BYTES, true), (MAX_PATTERN_BYTES + 1, false)] {
            let pattern = Some(format!("[{}]", "a".repeat(length - 2)));
            for (allow, deny) in [(pattern.clone(), None), (None, pattern)] {
                let (tool, path) = ("query".into(), "/sql".into());
                let rule = config::ArgumentRule {
                    tool,
                    path,
                    allow,
                    deny,
                };
                assert_eq!(ArgumentRule::compile(&rule).is_ok(), fits, "{length}");
            }
        }
    }
}
