//! Runs of bytes of one kind.

pub(super) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

pub(super) fn is_base64url(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

pub(super) fn is_any_base64(byte: u8) -> bool {
    is_base64(byte) || is_base64url(byte)
}

pub(super) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

/// The text from `start` on.
pub(super) fn rest(text: &[u8], start: usize) -> &[u8] {
    text.get(start..).unwrap_or_default()
}

/// The run of at most `limit` bytes that starts at `start`.
pub(super) fn after(
    text: &[u8],
    start: usize,
    limit: usize,
    belongs: impl Fn(u8) -> bool,
) -> &[u8] {
    let rest = rest(text, start);
    let length = rest
        .iter()
        .take(limit)
        .take_while(|&&byte| belongs(byte))
        .count();
    rest.get(..length).unwrap_or_default()
}

/// The run of at most `limit` bytes that ends at `end`.
pub(super) fn before(text: &[u8], end: usize, limit: usize, belongs: impl Fn(u8) -> bool) -> &[u8] {
    let head = text.get(..end).unwrap_or_default();
    let length = head
        .iter()
        .rev()
        .take(limit)
        .take_while(|&&byte| belongs(byte))
        .count();
    rest(head, head.len() - length)
}

/// Where the run that starts at `start` ends.
pub(super) fn skip(text: &[u8], start: usize, limit: usize, belongs: impl Fn(u8) -> bool) -> usize {
    start + after(text, start, limit, belongs).len()
}

/// Whether `text` starts with `word`, in either case.
pub(super) fn starts_with(text: &[u8], word: &str) -> bool {
    text.get(..word.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}
