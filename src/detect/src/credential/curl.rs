//! The secret in `curl -u user:password`.

use std::ops::Range;

use super::placeholder::is_stock_password;
use super::randomness::is_random;
use super::run;

/// How far into the command the option may stand.
const MAX_OPTIONS: usize = 512;
const MAX_CREDENTIALS: usize = 512;
const MIN_SECRET: usize = 8;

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
    // Some APIs take a key as the user, with no password.
    let span = match credentials.len() - colon {
        1 => start..start + colon,
        _ => start + colon + 1..start + credentials.len(),
    };
    // Manuals put any words there, such as `client_id:client_secret`.
    let secret = text.get(span.clone())?;
    (secret.len() >= MIN_SECRET && is_random(secret) && !is_stock_password(secret)).then_some(span)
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
