//! The secret in `curl -u user:password`.

use std::ops::Range;

use super::placeholder::is_stock_password;
use super::randomness::is_random;
use super::run;

/// How far into the command the option may stand.
const MAX_OPTIONS: usize = 512;
const MAX_CREDENTIALS: usize = 512;
const MIN_PASSWORD: usize = 4;
const MIN_KEY: usize = 16;

/// The secret in the command whose options start at `options`.
pub(super) fn secret(text: &[u8], options: usize) -> Option<Range<usize>> {
    let option_end = user_option_end(text, options)?;
    let start = run::skip(text, option_end, 4, |byte| {
        matches!(byte, b' ' | b'=') || run::is_quote(byte)
    });
    let credentials = run::after(text, start, MAX_CREDENTIALS, |byte| {
        byte.is_ascii_graphic() && !run::is_quote(byte) && byte != b'\\'
    });
    let colon = memchr::memchr(b':', credentials)?;
    let (user, password) = (credentials.get(..colon)?, run::rest(credentials, colon + 1));
    // Some APIs take a key as the user, with no password.
    if password.is_empty() {
        let is_key = user.len() >= MIN_KEY && is_random(user) && !is_stock_password(user);
        return is_key.then_some(start..start + colon);
    }
    let is_secret = password.len() >= MIN_PASSWORD
        && !password.starts_with(b"//")
        && !is_stock_password(password);
    is_secret.then_some(start + colon + 1..start + credentials.len())
}

/// Stops where the command does, since `-u` means something else to the next one.
fn user_option_end(text: &[u8], options: usize) -> Option<usize> {
    for at in options.saturating_sub(1)..options + MAX_OPTIONS {
        match run::rest(text, at) {
            [b' ' | b'\t', b'-', b'u', ..] => return Some(at + " -u".len()),
            [
                b' ' | b'\t',
                b'-',
                b'-',
                b'u',
                b's',
                b'e',
                b'r',
                b' ' | b'=',
                ..,
            ] => {
                return Some(at + " --user".len());
            }
            [b'\n', ..]
                if run::before(text, at, 2, |byte| b"\\\r".contains(&byte)).contains(&b'\\') => {}
            [b'\n' | b'|', ..] | [b'&', b'&', ..] | [b'c', b'u', b'r', b'l', b' ', ..] | [] => {
                break;
            }
            _ => {}
        }
    }
    None
}
