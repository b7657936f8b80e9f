//! The key by which a word is looked up: its first four bytes and a part of the fifth, without
//! case, and its length up to eight.
//!
//! The scanner turns a text into one *key byte* for each byte. The lowest bit says that the byte
//! may go on with a word, so a word's key takes one load and no loop.

/// Bytes of a word that its key covers.
pub const KEY_LENGTH: usize = 5;
/// Words of this length and more share a key.
pub const LONG_WORD: usize = 8;
/// Slots in the word table.
pub const SLOTS: usize = 1 << u16::BITS;
/// The bit of a key byte without which the word before it ends.
pub const CONTINUES: u8 = 1;
/// The bits of eight key bytes that can end the word that starts them.
pub const ENDS: u64 = 0x0101_0101_0101_0100;
/// The bits of eight key bytes that a key covers. With all of the fifth, the keys of four-letter
/// stems would crowd the table.
pub const COVERED: u64 = 0x0101_010F_FFFF_FFFE;
/// The letter that each digit can stand for. `1` is also read as `l`.
pub const DIGIT_LETTERS: [u8; 10] = *b"oi2easgtbg";

/// The key byte of a byte of folded text.
#[inline]
pub fn key_byte(byte: u8) -> u8 {
    match byte {
        0x80..0xC0 => byte << 1 | CONTINUES,
        0xC2..0xF5 => byte << 1,
        _ if byte.is_ascii_alphanumeric() => {
            let letter = DIGIT_LETTERS.get(usize::from(byte.wrapping_sub(b'0')));
            letter_key(letter.copied().unwrap_or(byte))
        }
        _ => 0,
    }
}

/// The key byte of an ASCII letter. Its top bit is set, which lets vector code find words by it.
pub const fn letter_key(letter: u8) -> u8 {
    (letter | 0x20) << 1 | 0x80 | CONTINUES
}

/// `key_bytes` up to the end of the word that starts them.
#[inline(always)]
pub fn whole(key_bytes: [u8; 8]) -> u64 {
    let bytes = u64::from_le_bytes(key_bytes);
    bytes & (!bytes & ENDS).wrapping_sub(1) & !u64::from(CONTINUES)
}

/// The key of the word that starts `key_bytes`.
#[inline(always)]
pub fn key(key_bytes: [u8; 8]) -> u64 {
    whole(key_bytes) & COVERED
}

/// The first key bytes of a whole word of folded text.
pub fn key_bytes(word: &[u8]) -> [u8; 8] {
    std::array::from_fn(|at| word.get(at).copied().map_or(0, key_byte))
}

/// The key of a whole word of folded text.
pub fn key_of(word: &[u8]) -> u64 {
    key(key_bytes(word))
}

/// Spreads the sum in a key's hash over all of its bits.
pub const SPREAD: u32 = 0x9E37_79B1;

/// Where the word table holds a key. Its quarters are weighed and added up, which vectors do in one
/// step.
#[inline]
pub fn slot(key: u64, weights: u64) -> u16 {
    let quarter = |number: u64, at: u32| i32::from((number >> (16 * at)) as i16);
    let sum = (0..4).fold(0_i32, |sum, at| {
        sum.wrapping_add(quarter(key, at) * quarter(weights, at))
    });
    (sum.cast_unsigned().wrapping_mul(SPREAD) >> u16::BITS) as u16
}

/// A byte that tells most keys apart, whether the word table holds them or not.
pub fn tag(key: u64, weights: u64) -> u8 {
    slot(key, weights) as u8
}
