//! Secrets known by their name: `API_KEY=…`, `"password": "…"`, `--token …`, `<secret>…</secret>`.

use std::ops::Range;

use super::name::{self, Meaning};
use super::operator::{self, MAX_PADDING};
use super::placeholder::{is_placeholder, is_stock_password, is_variable};
use super::randomness::{is_hexadecimal, is_random, longest_stretch};
use super::run;
use crate::{KEY_END, is_end};

const MAX_NAME_REST: usize = 32;
/// How much of a value is read to judge it.
const SAMPLE: usize = 64;
const MIN_SECRET: usize = 16;
/// Short hashes have 16 digits.
const MIN_HEXADECIMAL: usize = 20;
const MIN_PASSWORD: usize = 10;

/// How values start that are public, digests, references to a secret, or another rule's to judge.
#[rustfmt::skip]
const NOT_SECRETS: &[&str] = &[
    "pk_", "pk.", "phc_", "ssh-", "sha1", "sha256", "sha384", "sha512", "md5:", "pbkdf2", "scrypt", "$2", "$1$", "$5$", "$6$",
    "$y$", "$argon", "{ssha", "{sha", "arn:", "urn:", "enc[", "enc(", "vault:", "projects/", "~/", "./", "../", "c:\\", "&#", "&lt;", "eyj", "akia", "asia",
];

/// The secret assigned to the name that goes on from `name_part_end`.
pub(super) fn value(text: &[u8], name_part_end: usize) -> Option<Range<usize>> {
    let name_end = name_end(text, name_part_end);
    let operator = operator::after(text, name_end)?;
    let value = Value::at(text, operator.end);
    let sample = text.get(value.start..value.end(SAMPLE))?;
    if sample.len() < MIN_PASSWORD {
        return None;
    }
    let is_secret = match name::meaning(text, name_end)? {
        Meaning::Password | Meaning::Secret if operator.is_loose => is_unmistakable(sample),
        Meaning::Ambiguous if operator.is_loose => false,
        Meaning::Password => {
            let is_setting =
                text.get(name_end) == Some(&b'=') || name::is_environment_variable(text, name_end);
            is_password(sample, value.is_delimited(), is_setting)
        }
        Meaning::Secret => is_generated(sample, value.is_delimited()),
        Meaning::Ambiguous => is_unmistakable(sample),
        Meaning::Opaque => false,
    };
    // `PASSWORD=` with nothing after it is followed by the next setting, which is not its value.
    let is_next_setting = text.get(operator.end..value.start)?.contains(&b'\n')
        && text.get(operator.end - 1) != Some(&b':');
    (is_secret && !is_next_setting && !is_reference(sample) && !is_placeholder(sample))
        .then(|| value.start..value.end(usize::MAX))
}

/// In prose a name may go on after a space: "OpenWAF API token".
fn name_end(text: &[u8], part_end: usize) -> usize {
    let mut end = run::skip(text, part_end, MAX_NAME_REST, run::is_base64url);
    for word in [" api", " auth", " access", " token", " key", " secret"] {
        if run::starts_with(run::rest(text, end), word) {
            end += word.len();
        }
    }
    end
}

struct Value<'a> {
    text: &'a [u8],
    start: usize,
    /// What opens the value: a quote with the backslashes that escape it, `KEY_END`, or nothing.
    opener: &'a [u8],
}

impl<'a> Value<'a> {
    fn at(text: &'a [u8], operator_end: usize) -> Self {
        let at = run::skip(text, operator_end, MAX_PADDING, |byte| {
            matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b'*')
        });
        let quote = run::skip(text, at, MAX_PADDING, |byte| byte == b'\\');
        let (start, opener) = match text.get(quote) {
            Some(&byte) if run::is_quote(byte) => {
                (quote + 1, text.get(at..=quote).unwrap_or_default())
            }
            _ => (at, run::before(text, at, 1, |byte| byte == KEY_END)),
        };
        Value {
            text,
            start,
            opener,
        }
    }

    /// Whether the value is a literal, and so cannot be code.
    fn is_delimited(&self) -> bool {
        !self.opener.is_empty()
    }

    /// Where the value ends, if that is within `limit` bytes.
    fn end(&self, limit: usize) -> usize {
        let rest = run::rest(self.text, self.start);
        let rest = rest.get(..limit).unwrap_or(rest);
        if self.is_delimited() {
            let ends = |&(at, &byte): &(usize, &u8)| {
                byte <= b' ' || is_end(byte) || self.closes(run::rest(rest, at), at)
            };
            return self.start
                + rest
                    .iter()
                    .enumerate()
                    .find(ends)
                    .map_or(rest.len(), |(at, _)| at);
        }
        let length = (0..rest.len())
            .find(|&at| ends_bare_value(run::rest(rest, at)))
            .unwrap_or(rest.len());
        self.start + length
            - run::before(rest, length, length, |byte| b".,;:)]}>".contains(&byte)).len()
    }

    /// Whether `rest`, which lies `at` bytes into the value, starts with its closing quote.
    fn closes(&self, rest: &[u8], at: usize) -> bool {
        rest.starts_with(self.opener) && self.text.get(self.start + at - 1) != Some(&b'\\')
    }
}

fn ends_bare_value(rest: &[u8]) -> bool {
    match rest {
        // In a query or a connection string the next field starts here. In a password nothing does.
        [b'&' | b';' | b',', field @ ..] => {
            let name_end = run::skip(field, 0, MAX_NAME_REST, run::is_base64url);
            matches!(field.get(name_end), Some(b'=' | b':' | b';'))
        }
        [byte, ..] => {
            !byte.is_ascii_graphic() || run::is_quote(*byte) || matches!(byte, b'\\' | b'<')
        }
        [] => true,
    }
}

fn is_generated(value: &[u8], may_hold_symbols: bool) -> bool {
    let is_plain = |&byte: &u8| run::is_any_base64(byte) || b".~%|:".contains(&byte);
    value.len()
        >= if is_hexadecimal(value) {
            MIN_HEXADECIMAL
        } else {
            MIN_SECRET
        }
        && (may_hold_symbols && value.is_ascii() || value.iter().all(is_plain))
        && longest_stretch(value) >= MIN_SECRET / 2
        && is_random(value)
}

fn is_unmistakable(value: &[u8]) -> bool {
    is_generated(value, false) && !is_hexadecimal(value)
}

/// Short passwords count in settings only: in records and manuals most are made up.
fn is_password(value: &[u8], is_delimited: bool, is_setting: bool) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let is_code = !is_delimited && has(|byte| matches!(byte, b'(' | b'['));
    let is_long_enough = is_setting || value.len() >= MIN_SECRET;
    !is_code && is_long_enough && is_random(value) && !is_stock_password(value)
}

/// Whether `value` names a secret or says where one is.
fn is_reference(value: &[u8]) -> bool {
    let is_address = value.starts_with(b"0x") && value.len() == 42;
    let is_path = value.starts_with(b"/")
        && value.iter().filter(|it| it.is_ascii_uppercase()).count() * 6 < value.len();
    is_address
        || is_path
        || is_variable(value)
        || NOT_SECRETS
            .iter()
            .any(|start| run::starts_with(value, start))
        || memchr::memmem::find(value, b"://").is_some()
}
