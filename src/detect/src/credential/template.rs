//! Makes up the secrets in rules' examples, so that no file has to hold one.

const DIGITS: &str = "0123456789";
const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const MAX_LENGTH: usize = 4096;

/// Replaces each `{{alphabet:length}}` with random characters, the same ones every time.
///
/// The alphabets are `digits`, `hex`, `letters`, `lower` and `upper` (each with digits), `alnum`,
/// `base64` and `base64url`. `{{}}` stands for nothing, and serves to break up a literal.
pub fn expand(template: &str) -> String {
    let seed = template.bytes().fold(0, |seed: u64, byte| {
        seed.wrapping_mul(31).wrapping_add(byte.into())
    });
    let mut random = fastrand::Rng::with_seed(seed);
    let mut parts = template.split("{{");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part
            .split_once("}}")
            .and_then(|(field, rest)| Some((fill(field, &mut random)?, rest)))
        {
            Some((filled, rest)) => text.extend([&filled, rest]),
            None => text.extend(["{{", part]),
        }
    }
    text
}

fn fill(field: &str, random: &mut fastrand::Rng) -> Option<String> {
    if field.is_empty() {
        return Some(String::new());
    }
    let (name, length) = field.split_once(':')?;
    let length = length.parse().ok().filter(|&length| length <= MAX_LENGTH)?;
    let alphabet = match name {
        "digits" => DIGITS.to_owned(),
        "hex" => [DIGITS, "abcdef"].concat(),
        "letters" => [LOWER, UPPER].concat(),
        "lower" => [DIGITS, LOWER].concat(),
        "upper" => [DIGITS, UPPER].concat(),
        "alnum" => [DIGITS, LOWER, UPPER].concat(),
        "base64" => [DIGITS, LOWER, UPPER, "+/"].concat(),
        "base64url" => [DIGITS, LOWER, UPPER, "-_"].concat(),
        _ => return None,
    };
    (0..length)
        .map(|_| {
            random
                .choice(alphabet.as_bytes())
                .map(|&byte| char::from(byte))
        })
        .collect()
}
