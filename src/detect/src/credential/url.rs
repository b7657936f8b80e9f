//! The password in `scheme://user:password@host`, or in a JDBC URL's `password=` field.

use std::ops::Range;

use super::placeholder::is_stock_password;
use super::run;

const MAX_SCHEME: usize = 32;
const MAX_USER: usize = 128;
/// Some clouds use a signed request of over a thousand bytes as a database password.
const MAX_PASSWORD: usize = 2048;
const MAX_JDBC_URL: usize = 256;
const MIN_PASSWORD: usize = 4;
/// The most bytes from the start of a URL to the `@` after its password.
pub(crate) const AT_SIGN_WITHIN: usize = MAX_SCHEME + "//".len() + MAX_USER + 1 + MAX_PASSWORD;

/// Whether a URL that starts so may name its password as a field.
pub(super) fn has_fields(url: &[u8]) -> bool {
    run::starts_with(url, "jdbc")
}

fn is_url_byte(byte: u8) -> bool {
    byte.is_ascii_graphic() && !matches!(byte, b'"' | b'`' | b'\\')
}

fn ends_user(byte: u8) -> bool {
    matches!(
        byte,
        b':' | b'/' | b'?' | b'#' | b'[' | b',' | b';' | b'\'' | b'&' | b'(' | b')'
    )
}

/// The password of the URL that starts at `start`.
pub(super) fn password(text: &[u8], start: usize) -> Option<Range<usize>> {
    let scheme = run::after(text, start, MAX_SCHEME, |byte| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b':' | b'_')
    });
    let authority = start + scheme.len() + "//".len();
    if !scheme.ends_with(b":") || !run::rest(text, start + scheme.len()).starts_with(b"//") {
        return None;
    }
    let span = after_user(text, authority)
        .or_else(|| has_fields(scheme).then(|| in_field(text, authority))?)?;
    let password = text.get(span.clone())?;
    (password.len() >= MIN_PASSWORD && !is_stock_password(password)).then_some(span)
}

fn after_user(text: &[u8], authority: usize) -> Option<Range<usize>> {
    let user = run::after(text, authority, MAX_USER, |byte| {
        is_url_byte(byte) && !ends_user(byte)
    });
    let start = authority + user.len() + 1;
    let port_end = run::skip(text, start, 5, |byte| byte.is_ascii_digit());
    let is_port = port_end > start
        && text
            .get(port_end)
            .is_some_and(|byte| b"/?,;')".contains(byte));
    if text.get(start - 1) != Some(&b':') || is_port {
        return None;
    }
    // People leave `/`, `#` and even `@` unescaped in passwords, so the host follows the last `@`.
    let first_at = first_at_sign(text, start)?;
    let more = run::after(text, first_at, MAX_USER, |byte| {
        is_url_byte(byte) && !b"/?,;'<".contains(&byte)
    });
    let end = first_at + memchr::memrchr(b'@', more)?;
    (text.get(start..end)? != user).then_some(start..end)
}

/// Stops at the next URL, so that a list of them is read once.
fn first_at_sign(text: &[u8], start: usize) -> Option<usize> {
    let goes_on = |&at: &usize| match run::rest(text, at) {
        [b':', b'/', b'/', ..] | [b'@', ..] | [] => false,
        [byte, ..] => is_url_byte(*byte),
    };
    let end = (start..start + MAX_PASSWORD).find(|at| !goes_on(at))?;
    (text.get(end) == Some(&b'@')).then_some(end)
}

fn in_field(text: &[u8], authority: usize) -> Option<Range<usize>> {
    const FIELD: &[u8] = b"password=";
    let url = run::after(text, authority, MAX_JDBC_URL, is_url_byte);
    let start = authority + memchr::memmem::find(url, FIELD)? + FIELD.len();
    Some(
        start..run::skip(text, start, MAX_PASSWORD, |byte| {
            is_url_byte(byte) && !b"&;'".contains(&byte)
        }),
    )
}
