//! Tokens that announce themselves with a prefix.

use std::ops::Range;

use super::placeholder::is_placeholder;
use super::randomness::{is_random, is_wordy, longest_stretch};
use super::{name, run};

/// How much of a token is read to judge it.
const SAMPLE: usize = 96;
/// Names are broken up sooner than this, and one key in a thousand happens to read like words.
const LONG_STRETCH: usize = 16;
/// Random text of this length just before a prefix makes both part of some larger data.
const DATA_BEFORE: usize = 20;
/// A match of this length may have been cut short by its pattern's window.
const LONG_MATCH: usize = 128;
const MIN_JWT_PART: usize = 10;
/// An encrypted token has five parts, and a signed one three.
const JWT_PARTS: Range<usize> = 3..6;

/// Whether a token may start at `prefix`, and not a name such as `hf_hub_download`.
pub(super) fn may_start(text: &[u8], prefix: Range<usize>) -> bool {
    let body = run::after(text, prefix.end, SAMPLE, |byte| {
        run::is_any_base64(byte) || byte == b'.'
    });
    !continues_name(text, &prefix)
        && (longest_stretch(body) >= LONG_STRETCH || !is_wordy(body))
        && !continues_data(text, prefix.start)
}

/// As `key-` does in `cache-key-…`.
fn continues_name(text: &[u8], prefix: &Range<usize>) -> bool {
    matches!(
        text.get(prefix.start.saturating_sub(2)..prefix.end),
        Some([b'a'..=b'z', b'-', .., b'-'])
    )
}

fn continues_data(text: &[u8], start: usize) -> bool {
    let before = run::before(text, start, SAMPLE, |byte| {
        run::is_any_base64(byte) && byte != b'='
    });
    let has = |test: fn(&u8) -> bool| before.iter().any(test);
    before.len() >= DATA_BEFORE
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && is_random(before)
}

/// The token that starts with `matched`, so that masking it leaves no tail.
pub(super) fn whole(text: &[u8], matched: Range<usize>) -> Option<Range<usize>> {
    let token = text.get(matched.clone())?;
    if is_placeholder(token) {
        return None;
    }
    let end = match token.len() {
        LONG_MATCH.. => dotted_end(text, matched.end),
        _ => run::skip(text, matched.end, usize::MAX, |byte| {
            byte.is_ascii_alphanumeric()
        }),
    };
    Some(matched.start..end)
}

/// The end of base64 in parts joined by dots. A dot that ends a sentence is left out.
pub(super) fn dotted_end(text: &[u8], start: usize) -> usize {
    let end = run::skip(text, start, usize::MAX, |byte| {
        run::is_any_base64(byte) || matches!(byte, b'.' | b'~')
    });
    end - run::before(text, end, end - start, |byte| byte == b'.').len()
}

/// The JSON Web Token at `start`.
pub(super) fn jwt(text: &[u8], start: usize) -> Option<Range<usize>> {
    // Reading on from each `eyJ` inside one long run would take quadratic time.
    let is_inside_run = !run::before(text, start, 1, |byte| matches!(byte, b'-' | b'_')).is_empty()
        || continues_data(text, start);
    if is_inside_run
        || !run::rest(text, start).starts_with(b"eyJ")
        || name::is_opaque_value(text, start)
    {
        return None;
    }
    let (mut at, mut last) = (start, None);
    for count in 1..JWT_PARTS.end {
        let part = run::after(text, at, usize::MAX, run::is_base64url);
        let end = run::skip(text, at + part.len(), 2, |byte| byte == b'=');
        if JWT_PARTS.contains(&count) && part.len() >= MIN_JWT_PART {
            last = Some((part, end));
        }
        if text.get(end) != Some(&b'.') {
            break;
        }
        at = end + 1;
    }
    let (signature, end) = last?;
    (!is_wordy(signature) && !is_placeholder(signature)).then_some(start..end)
}
