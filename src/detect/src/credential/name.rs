//! What a name says about the value that is assigned to it.

use super::run;
use crate::KEY_END;

/// How much of a name's end is read.
const MAX_NAME: usize = 40;

/// Endings that say which copy of a secret this is.
const VARIANTS: &[&str] = &[
    "production",
    "prod",
    "staging",
    "dev",
    "live",
    "test",
    "base",
    "value",
];
const PASSWORDS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "pass",
    "contrasena",
];
const SECRETS: &[&str] = &[
    "secret",
    "credential",
    "credentials",
    "authorization",
    "claveapi",
    "clavesecreta",
];
/// Words before "key" or "token" that make it a secret.
#[rustfmt::skip]
const SECRET_KINDS: &[&str] = &[
    "api", "secret", "access", "private", "auth", "refresh", "bearer", "signing", "encryption", "master", "account",
    "subscription", "license", "admin", "app", "application", "service", "bot", "personal", "security", "openwaf",
];
/// Words before "key" or "token" that make it a position, an identifier or public.
#[rustfmt::skip]
const OPAQUE_KINDS: &[&str] = &[
    "page", "paging", "pagination", "next", "prev", "previous", "continuation", "continue", "cursor", "progress", "sync",
    "resume", "resumption", "scroll", "skip", "delta", "start", "starting", "forward", "backward", "idempotency",
    "client", "request", "csrf", "xsrf", "verification", "cancel", "cancellation", "change", "update", "lock", "task", "sequence",
    "doc", "file", "folder", "node", "from", "to", "public", "pub", "publishable", "site", "cache", "primary", "partition",
    "sort", "object", "project", "gpg", "host",
];
/// Names of values that a protocol hands back and forth without reading them.
const OPAQUE_NAMES: &[&str] = &["cursor", "requeststate", "marker", "after", "before"];
/// Names that end like a password's and are not.
const NOT_PASSWORDS: &[&str] = &["bypass", "compass", "oldpwd"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    /// A secret that a person may have chosen.
    Password,
    /// A generated secret.
    Secret,
    /// A secret or an identifier, as with a bare "token".
    Ambiguous,
    /// A cursor or the like.
    Opaque,
}

/// The meaning of the name that ends at `end`.
pub(super) fn meaning(text: &[u8], end: usize) -> Option<Meaning> {
    let written = run::before(text, end, MAX_NAME, |byte| {
        run::is_base64url(byte) || matches!(byte, b'.' | b' ')
    });
    let mut buffer = [0; MAX_NAME];
    let letters = written.iter().filter(|byte| byte.is_ascii_alphabetic());
    let length = buffer
        .iter_mut()
        .zip(letters)
        .map(|(slot, letter)| *slot = letter.to_ascii_lowercase())
        .count();
    let name = buffer.get(..length)?;
    let name = strip(name, VARIANTS).unwrap_or(name);
    let ends = |name, endings| strip(name, endings).is_some();

    if let Some(kind) = strip(name, &["key", "token"]) {
        return if ends(kind, SECRET_KINDS) {
            Some(Meaning::Secret)
        } else if ends(kind, OPAQUE_KINDS) {
            Some(Meaning::Opaque)
        } else if is_environment_variable(text, end) {
            Some(Meaning::Secret)
        } else {
            name.ends_with(b"token").then_some(Meaning::Ambiguous)
        };
    }
    let others = [
        (PASSWORDS, Meaning::Password),
        (SECRETS, Meaning::Secret),
        (&["auth"], Meaning::Ambiguous),
        (OPAQUE_NAMES, Meaning::Opaque),
    ];
    let (_, meaning) = others
        .into_iter()
        .find(|(endings, _)| ends(name, endings))?;
    (!ends(name, NOT_PASSWORDS)).then_some(meaning)
}

/// Whether the name that ends at `end` is written like `DB_PASSWORD`.
pub(super) fn is_environment_variable(text: &[u8], end: usize) -> bool {
    let is_capital = |byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_');
    run::before(text, end, MAX_NAME, is_capital).contains(&b'_')
}

/// Whether the name that ends at `end` is one that a space assigns to: `--token …`, `ENV API_KEY …`.
pub(super) fn is_flag_or_variable(text: &[u8], end: usize) -> bool {
    run::before(text, end, MAX_NAME, run::is_base64url).starts_with(b"--")
        || is_environment_variable(text, end)
}

fn strip<'a>(name: &'a [u8], endings: &[&str]) -> Option<&'a [u8]> {
    endings
        .iter()
        .find_map(|ending| name.strip_suffix(ending.as_bytes()))
}

/// Whether the value that starts at `start` is assigned to the name of a cursor or the like.
pub(super) fn is_opaque_value(text: &[u8], start: usize) -> bool {
    let is_operator = |byte| matches!(byte, KEY_END | b'=' | b':');
    let between = run::before(text, start, 16, |byte| {
        is_operator(byte) || run::is_quote(byte) || matches!(byte, b'\\' | b' ')
    });
    between.iter().copied().any(is_operator)
        && meaning(text, start - between.len()) == Some(Meaning::Opaque)
}
