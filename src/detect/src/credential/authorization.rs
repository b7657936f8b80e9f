//! The credentials of an HTTP `Authorization` header.

use std::ops::Range;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use super::placeholder::{is_placeholder, is_stock_password};
use super::randomness::is_random;
use super::{run, token};

const MIN_BEARER: usize = 16;
/// How much of a bearer token is read to judge it.
const SAMPLE: usize = 64;
const MAX_BASIC: usize = 1024;

/// The credentials that follow `scheme`.
pub(super) fn credentials(text: &[u8], scheme: Range<usize>) -> Option<Range<usize>> {
    let start = run::skip(text, scheme.end, 4, |byte| byte == b' ');
    if run::starts_with(text.get(scheme)?, "basic") {
        return basic(text, start);
    }
    let sample = run::after(text, start, SAMPLE, |byte| {
        run::is_any_base64(byte) || matches!(byte, b'.' | b'~')
    });
    // A JSON Web Token has a rule of its own, which reads the signature.
    let is_secret = sample.len() >= MIN_BEARER
        && !sample.starts_with(b"eyJ")
        && is_random(sample)
        && !is_placeholder(sample);
    is_secret.then(|| start..token::dotted_end(text, start))
}

fn basic(text: &[u8], start: usize) -> Option<Range<usize>> {
    let encoded = run::after(text, start, MAX_BASIC, run::is_base64);
    let mut buffer = [0; MAX_BASIC];
    let length = STANDARD.decode_slice(encoded, &mut buffer).ok()?;
    let (user, password) = str::from_utf8(buffer.get(..length)?)
        .ok()?
        .split_once(':')?;
    // Some APIs take a key as the user, with no password.
    let secret = if password.is_empty() { user } else { password };
    let is_secret = secret.len() >= 4
        && !secret.contains(char::is_control)
        && !is_stock_password(secret.as_bytes());
    is_secret.then_some(start..start + encoded.len())
}
