//! Private keys: whole or cut short, with real or escaped line breaks, quoted or numbered lines.

use std::ops::Range;

use super::placeholder::is_placeholder;
use super::randomness::is_random;
use super::run;
use crate::{STRING_END, is_end};

const DASHES: &[u8] = b"-----";
const MAX_LABEL: usize = 48;
/// Headers such as `Proc-Type` and `DEK-Info` may come before the first line.
const MAX_HEADERS: usize = 256;
/// What may stand between two lines: an escape, indentation, quotes, a line number.
const MAX_GAP: usize = 40;
/// A run of base64 of this length is a line of the key, and not a word.
const MIN_LINE: usize = 24;
const MAX_LINE: usize = 76;
/// Manuals show the first 32 characters, which are the same in every key.
const MIN_BODY: usize = 40;
/// How far after the last full line the closing line may start.
const MAX_TAIL: usize = 128;

/// The key whose armour or bare base64 starts at `start`.
pub(super) fn block(text: &[u8], start: usize) -> Option<Range<usize>> {
    let body_start = match armour_end(text, start) {
        Some(end) if goes_on_in_next_string(text, end) => return Some(start..end),
        Some(end) => end,
        None if is_private_der(run::rest(text, start)) => start,
        None => return None,
    };
    let first = next_line(text, body_start, MAX_HEADERS)?;
    let opening = run::after(text, first, MIN_BODY * 2, run::is_base64);
    let has_body =
        opening.len() >= MIN_BODY || next_line(text, first + opening.len(), MAX_GAP).is_some();
    if !has_body || !is_random(opening) || is_placeholder(opening) {
        return None;
    }
    let (mut end, mut line) = (first, Some(first));
    while let Some(start) = line {
        end = run::skip(text, start, usize::MAX, run::is_base64);
        line = next_line(text, end, MAX_GAP);
    }
    Some(start..closing_end(text, end).unwrap_or_else(|| partial_line_end(text, end)))
}

/// Whether `secret` is more than one line of a key that goes on elsewhere.
pub(super) fn is_whole(secret: &[u8]) -> bool {
    secret.len() > MAX_LINE
}

/// Whether the key is a list of lines, as in a notebook, and its armour ends at `end`.
fn goes_on_in_next_string(text: &[u8], end: usize) -> bool {
    let gap = run::skip(text, end, MAX_GAP, |byte| byte.is_ascii_whitespace());
    let line = run::after(text, gap + 1, MAX_LINE, run::is_base64);
    text.get(gap) == Some(&STRING_END)
        && line.len() >= MIN_BODY
        && is_random(line)
        && !is_placeholder(line)
}

/// The end of the `BEGIN` or `END` line of a private key that starts at `start`.
fn armour_end(text: &[u8], start: usize) -> Option<usize> {
    let line = run::rest(text, start).strip_prefix(DASHES)?;
    let label = run::after(line, 0, MAX_LABEL, |byte| {
        byte.is_ascii_alphanumeric() || byte == b' '
    });
    memchr::memmem::find(label, b"PRIVATE KEY")?;
    Some(run::skip(
        text,
        start + DASHES.len() + label.len(),
        DASHES.len(),
        |byte| byte == b'-',
    ))
}

/// A private key is a DER sequence that opens with version 0. Certificates and public keys do not.
fn is_private_der(base64: &[u8]) -> bool {
    base64.starts_with(b"MII") && run::rest(base64, 6).starts_with(b"IBA")
}

/// The positions within `limit` bytes of `start` that are in the same string.
fn nearby(text: &[u8], start: usize, limit: usize) -> Range<usize> {
    start..run::skip(text, start, limit, |byte| !is_end(byte))
}

/// Where the next line of the key starts, unless armour comes first.
fn next_line(text: &[u8], from: usize, max_gap: usize) -> Option<usize> {
    let mut at = from;
    while at <= from + max_gap
        && !run::rest(text, at).starts_with(DASHES)
        && !is_end(*text.get(at)?)
    {
        let length = run::after(text, at, MIN_LINE, run::is_base64).len();
        // The initialisation vector in a `DEK-Info` header follows a comma.
        if length == MIN_LINE && run::before(text, at, 1, |byte| byte == b',').is_empty() {
            return Some(at);
        }
        at += length.max(1);
    }
    None
}

fn closing_end(text: &[u8], body_end: usize) -> Option<usize> {
    let start = nearby(text, body_end, MAX_TAIL)
        .find(|&at| run::rest(text, at).starts_with(b"-----END"))?;
    armour_end(text, start)
}

/// A key that was cut short may end in part of a line.
fn partial_line_end(text: &[u8], body_end: usize) -> usize {
    let mut at = body_end;
    while at < body_end + MAX_GAP {
        at += match run::rest(text, at) {
            [b'\\', b'n' | b'r', ..] => 2,
            [b'\\' | b'\n' | b'\r' | b' ' | b'\t', ..] => 1,
            _ => break,
        };
    }
    let part = run::after(text, at, MIN_LINE, run::is_base64);
    let is_word = part.iter().skip(1).all(u8::is_ascii_lowercase);
    if is_word { body_end } else { at + part.len() }
}
