//! Tells generated strings from the names and phrases that people write.
//!
//! Counting distinct characters cannot do it: `getAccessTokenFromVault` has as many as a key of its
//! length. Neighbours can. Most letter pairs in a name are common in English, and few in a key are.

/// For each letter, those that follow it in the 200 commonest pairs of technical English.
#[rustfmt::skip]
const FOLLOWERS: [&[u8]; 26] = [
    b"bcdgilmnprstuvy", b"aelou", b"aehiklortu", b"adeios", b"acdefglmnpqrstvwxy", b"aeioru", b"eiru", b"aeiot",
    b"abcdefglmnoprstvz", b"", b"e", b"adeilostuy", b"abeimopuy", b"acdefgiostuv", b"cdgklmnoprstuvw", b"aeiloprstu",
    b"u", b"acdegikmnorstuy", b"acehiopstu", b"aehiloprstuy", b"bcegilmnprst", b"aei", b"aehio", b"t", b"op", b"",
];
/// Names average 75% of natural pairs, random lower-case letters 30%, and random base64 15%.
const WORDY_PERCENT: usize = 55;

/// Whether `value` reads as words.
pub(super) fn is_wordy(value: &[u8]) -> bool {
    let (mut natural, mut all) = (0, 0);
    for &[first, second] in value.array_windows() {
        let is_number = first.is_ascii_digit() && second.is_ascii_digit();
        if first.is_ascii_alphanumeric() && second.is_ascii_alphanumeric() && !is_number {
            all += 1;
            natural += usize::from(is_natural(first, second));
        }
    }
    natural > 0 && natural * 100 >= all * WORDY_PERCENT
}

fn is_natural(first: u8, second: u8) -> bool {
    let is_hump = first.is_ascii_lowercase() && second.is_ascii_uppercase();
    let followers = FOLLOWERS.get(usize::from(first.to_ascii_lowercase().wrapping_sub(b'a')));
    !is_hump && followers.is_some_and(|it| it.contains(&second.to_ascii_lowercase()))
}

/// Whether `value` may have been generated: it is not words, a number, a date or a short name.
pub(super) fn is_random(value: &[u8]) -> bool {
    let count = |test: fn(&u8) -> bool| value.iter().filter(|byte| test(byte)).count();
    let (lower, upper) = (count(u8::is_ascii_lowercase), count(u8::is_ascii_uppercase));
    let is_mixed = count(u8::is_ascii_digit) > 0 || lower.min(upper) * 4 >= value.len();
    lower + upper >= 3 && (is_mixed || longest_stretch(value) >= 24) && !is_wordy(value)
}

/// The length of the longest unbroken run of letters and digits.
pub(super) fn longest_stretch(value: &[u8]) -> usize {
    let stretches = value.split(|byte| !byte.is_ascii_alphanumeric());
    stretches.map(<[u8]>::len).max().unwrap_or(0)
}

/// Whether `value` could as well be a hash or a UUID.
pub(super) fn is_hexadecimal(value: &[u8]) -> bool {
    let digits = value.strip_prefix(b"0x").unwrap_or(value);
    digits
        .iter()
        .all(|&byte| byte.is_ascii_hexdigit() || byte == b'-')
}
