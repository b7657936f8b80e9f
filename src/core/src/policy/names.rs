//! The one matcher for methods, tools, resources, prompts and detector ids, and the forms that
//! names and digests may take in a configuration.

use std::collections::BTreeSet;

use super::MAX_ENTRIES;
use crate::config::{ConfigError, each, require};

const MAX_NAME_LENGTH: usize = 128;

/// Exact names, and patterns in which `*` stands for any run of characters.
#[derive(Debug, Default)]
pub struct NameList {
    exact: BTreeSet<Box<str>>,
    patterns: Vec<Box<str>>,
}

impl<Name: AsRef<str>> FromIterator<Name> for NameList {
    fn from_iter<Names: IntoIterator<Item = Name>>(names: Names) -> Self {
        let mut list = Self::default();
        for name in names {
            let name = name.as_ref();
            if name.contains('*') {
                list.patterns.push(name.into());
            } else {
                list.exact.insert(name.into());
            }
        }
        list
    }
}

impl NameList {
    /// Compiles a list from the configuration, in which `read` checks each entry.
    pub(super) fn compile<'a, Name: AsRef<str>>(
        names: &'a [String],
        read: impl Fn(&'a str) -> Result<Name, ConfigError>,
    ) -> Result<Self, ConfigError> {
        Ok(each(names, MAX_ENTRIES, |name| read(name))?
            .into_iter()
            .collect())
    }

    /// Whether the list has no entry.
    pub fn is_empty(&self) -> bool {
        self.exact.is_empty() && self.patterns.is_empty()
    }

    /// Whether any entry matches all of `name`, in the same case.
    pub fn matches(&self, name: &str) -> bool {
        self.exact.contains(name)
            || self
                .patterns
                .iter()
                .any(|pattern| fits(pattern, name).is_some())
    }

    /// The entries without a wildcard.
    pub fn exact(&self) -> impl Iterator<Item = &str> {
        self.exact.iter().map(AsRef::as_ref)
    }
}

/// Taking the first place for each piece is never wrong, so there is no backtracking.
fn fits(pattern: &str, name: &str) -> Option<()> {
    let mut pieces = pattern.split('*');
    let mut rest = name
        .strip_prefix(pieces.next()?)?
        .strip_suffix(pieces.next_back()?)?;
    for piece in pieces {
        rest = rest.split_once(piece)?.1;
    }
    Some(())
}

/// Whether `name` is 1 to 128 letters, digits and `_ . : / -`.
pub fn is_plain(name: &str) -> bool {
    (1..=MAX_NAME_LENGTH).contains(&name.len())
        && name.bytes().all(|byte| {
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b':' | b'/' | b'-')
        })
}

/// Accepts a plain name without wildcards.
pub(super) fn exact_name(name: &str) -> Result<&str, ConfigError> {
    require(
        is_plain(name),
        "must be 1 to 128 letters, digits and _ . : / -, without spaces",
    )?;
    Ok(name)
}

/// Accepts a plain name that may hold wildcards.
pub(super) fn name_pattern(name: &str) -> Result<&str, ConfigError> {
    let message = "must be 1 to 128 letters, digits, _ . : / - and the wildcard *, without spaces";
    require(is_plain(&name.replace('*', "_")), message)?;
    Ok(name)
}

/// Accepts any text, but not with stray spaces, which would keep it from ever matching.
pub(super) fn free_text(text: &str) -> Result<&str, ConfigError> {
    let is_tidy = text.trim() == text && !text.contains(char::is_control);
    let message = "must be 1 to 2048 bytes, without control characters or spaces at either end";
    require(is_tidy && (1..=2048).contains(&text.len()), message)?;
    Ok(text)
}

/// Reads a digest in hex of either case, with or without `sha256:` before it.
pub fn read_sha256(text: &str) -> Result<[u8; 32], ConfigError> {
    hex::FromHex::from_hex(text.strip_prefix("sha256:").unwrap_or(text))
        .map_err(|_| ConfigError::new("must be a SHA-256: 64 hexadecimal digits"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_stands_for_any_run_and_the_rest_is_exact() {
        for (pattern, name, expected) in [
            ("delete", "delete", true),
            ("delete", "Delete", false),
            ("delete", "delete_record", false),
            ("delete_*", "delete_", true),
            ("delete_*", "undelete_record", false),
            ("*_record", "__0a1b_delete_record", true),
            ("a*b*c", "a-c-b-c", true),
            ("a*b*c", "a-c", false),
            ("ab*ba", "aba", false),
            ("*", "", true),
        ] {
            assert_eq!(
                NameList::from_iter([pattern]).matches(name),
                expected,
                "{pattern} on {name}"
            );
        }
    }
}
