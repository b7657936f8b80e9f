//! Recognises what stands where a secret would: placeholders, variables and published examples.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::run;

/// Words that no generated key holds, in lower case, upper case or with a capital.
#[rustfmt::skip]
const TELLTALES: &[&str] = &[
    "example", "sample", "placeholder", "redacted", "changeme", "change_me", "change-me", "replace", "insert", "dummy",
    "your", "xxxxx", "...", "***", "${", "{{", "%(", "$(",
];

/// A piece of each key that a vendor or a standard prints in its own documentation.
#[rustfmt::skip]
const PUBLISHED: &[&str] = &[
    "4eC39HqLyj", "BQokikJOvB", "26PHem9AhJ", // Stripe
    "16C7e42F29", "1B4a2e7783", // GitHub
    "3ax6xnjp29", // Mailgun
    "ngeVfQFYQl", // SendGrid
    "DaGmWKa4Js", // Google
    "Eby8vdM02x", "C2y6yDjf5/", // Azure's emulators
    "Sn3lZJTBX6", "c2547eb745", // Cloudflare
    "AAHdqTcvCH", "ABC-DEF123", // Telegram
    "MTk4NjIyND", // Discord
    "D1fficultP", // MongoDB
    "09d25e094f", // FastAPI
    "SflKxwRJSM", "KMUFsIDTnF", "TJVA95OrM7", // jwt.io
    "dBjftJeZ4C", // RFC 7519
    "2YotnFZFEj", "tGzv3JOkF0", "7Fjfp0ZBr1", "gX1fBat3bV", "B5f-4.1JqM", // RFC 6749 and 6750
    "open sesame", // RFC 7617
];

/// What the passwords in manuals are made of. A word comes before any that it starts with.
#[rustfmt::skip]
const STOCK_WORDS: &[&str] = &[
    "password", "passwd", "pass", "pwd", "pw", "secret", "token", "apikey", "api", "key", "username", "user", "admin",
    "root", "guest", "test", "database", "db", "postgres", "mysql", "mongo", "redis", "my", "the", "some", "super",
    "strong", "secure", "new", "here", "tiger", "foo", "bar", "baz", "xxx", "x", "oauth", "basic", "access", "hidden",
    "masked", "proxy", "contrasena", "clave",
];

/// A counting or repeating run of this length does not happen by chance.
const FILLER_RUN: usize = 4;

static GIVEAWAYS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let spellings = TELLTALES.iter().flat_map(|word| {
        let (initial, rest) = word.split_at(1);
        [
            (*word).to_owned(),
            word.to_uppercase(),
            initial.to_uppercase() + rest,
        ]
    });
    AhoCorasick::new(spellings.chain(PUBLISHED.iter().map(|&piece| piece.to_owned()))).ok()
});

/// Whether `value` only stands for a secret.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    is_filler(value)
        || GIVEAWAYS
            .as_ref()
            .is_some_and(|giveaways| giveaways.is_match(value))
}

/// Whether most of `value` counts up or repeats, as in `1234567890abcdef` and `00000000`.
fn is_filler(value: &[u8]) -> bool {
    let runs = value.chunk_by(|&first, &second| second.wrapping_sub(first) <= 1);
    let filler: usize = runs
        .map(<[u8]>::len)
        .filter(|&length| length >= FILLER_RUN)
        .sum();
    filler * 3 >= value.len() * 2
}

/// Whether `value` is a variable or a blank to fill in, such as `$DB_PASS`, `<password>` or `%s`.
pub(super) fn is_variable(value: &[u8]) -> bool {
    match value {
        [b'$', name @ ..] => {
            name.iter().all(|&byte| run::is_base64url(byte)) && !super::randomness::is_random(name)
        }
        [b'<', .., b'>']
        | [b'[', .., b']']
        | [b'{', .., b'}']
        | [b'%', .., b'%']
        | [b'#', b'{', ..]
        | [b'%', _] => true,
        _ => false,
    }
}

/// Whether `password`, which a person may have chosen, is one that manuals use.
pub(super) fn is_stock_password(password: &[u8]) -> bool {
    let mut rest = password;
    while let [first, others @ ..] = rest {
        rest = match STOCK_WORDS.iter().find(|word| run::starts_with(rest, word)) {
            Some(word) => run::rest(rest, word.len()),
            None if matches!(first, b'_' | b'-' | b'*') => others,
            None => return is_variable(password) || is_placeholder(password),
        };
    }
    true
}
