//! What stands between a name and its value, in settings, code and prose.

use super::{name, run};
use crate::KEY_END;

/// Spaces, quotes and backslashes on each side of the operator.
pub(super) const MAX_PADDING: usize = 24;
/// The length of a type, or of a remark such as "for the staging site".
const MAX_ASIDE: usize = 40;

pub(super) struct Operator {
    pub end: usize,
    /// Whether the value may just be the next thing in a sentence or a list.
    pub is_loose: bool,
}

/// The operator that follows the name that ends at `name_end`.
pub(super) fn after(text: &[u8], name_end: usize) -> Option<Operator> {
    let firm = |end| {
        Some(Operator {
            end,
            is_loose: false,
        })
    };
    let loose = |end| {
        Some(Operator {
            end,
            is_loose: true,
        })
    };
    let at = run::skip(text, name_end, MAX_PADDING, |byte| {
        run::is_quote(byte) || b" \t\\]*".contains(&byte)
    });
    match run::rest(text, at) {
        [b'=', b'=', ..] | [b':', b':' | b'/', ..] => None,
        // A step in a path of names, as in `arn:aws:secretsmanager:…:secret:name`.
        [b':', ..] if text.get(..name_end)?.ends_with(b":secret") => None,
        [b':', b'=', ..] | [b'=', b'>', ..] | [b'i', b's', b' ' | b':', ..] => {
            firm(run::skip(text, at + 2, 1, |byte| byte == b':'))
        }
        [b':', ..] => firm(after_type(text, at + 1).unwrap_or(at + 1)),
        [KEY_END | b'=' | b'>', ..] => firm(at + 1),
        _ if let Some(end) = after_value_field(text, at) => firm(end),
        // The arguments of a call, or the cells of a table.
        [b',' | b'|', ..] if at > name_end => loose(at + 1),
        _ if !matches!(text.get(name_end)?, b' ' | b'\t') => None,
        [b'(', ..] | [b'f', b'o', b'r', b' ', ..] => loose(after_remark(text, at)?),
        _ if name::is_flag_or_variable(text, name_end) => firm(name_end),
        _ => loose(name_end),
    }
}

/// As in `api_key: str = …`.
fn after_type(text: &[u8], colon_end: usize) -> Option<usize> {
    let end = run::skip(text, colon_end, MAX_ASIDE, |byte| {
        byte.is_ascii_alphabetic() || b" &[]|?".contains(&byte)
    });
    text.get(end - 1..)?.starts_with(b" = ").then_some(end + 1)
}

/// As in "the API key for staging is …" and "API key (staging): …".
fn after_remark(text: &[u8], start: usize) -> Option<usize> {
    let remark = run::after(text, start, MAX_ASIDE, |byte| {
        run::is_base64url(byte) || b" ()".contains(&byte)
    });
    match memchr::memmem::find(remark, b" is ") {
        Some(at) => Some(start + at + " is".len()),
        None => (text.get(start + remark.len()) == Some(&b':')).then_some(start + remark.len() + 1),
    }
}

/// Lists of variables give the name and the value a field each: `name: API_KEY, value: …`.
fn after_value_field(text: &[u8], name_end: usize) -> Option<usize> {
    let is_padding = |byte: u8| {
        byte.is_ascii_whitespace() || run::is_quote(byte) || matches!(byte, b',' | b'\\')
    };
    let field = run::skip(text, name_end, MAX_PADDING, is_padding);
    if !run::starts_with(run::rest(text, field), "value") {
        return None;
    }
    let operator = run::skip(text, field + "value".len(), MAX_PADDING, is_padding);
    matches!(text.get(operator)?, b':' | b'=').then_some(operator + 1)
}
