//! The key by which a word is looked up: its first five bytes, without case, and its length up
//! to eight.
//!
//! The scanner turns a text into one *key byte* for each byte. The lowest bit says that the
//! previous word ends here, so a word's key takes one load and no loop.

/// Bytes of a word that its key covers.
pub const KEY_LENGTH: usize = 5;
/// Words of this length and more share a key.
pub const LONG_WORD: usize = 8;
/// Slots in the word table.
pub const SLOTS: usize = 1 << 17;
/// The bit of a key byte that ends the word before it.
pub const BOUNDARY: u8 = 1;
/// The letter that each digit can stand for. `1` is also read as `l`.
pub const DIGIT_LETTERS: [u8; 10] = *b"oi2easgtbg";

/// The key byte of a byte of folded text.
#[inline]
pub fn key_byte(byte: u8) -> u8 {
    let digit = DIGIT_LETTERS.get(usize::from(byte.wrapping_sub(b'0')));
    let continues_word = byte.is_ascii_alphanumeric() || (0x80..0xC0).contains(&byte);
    (digit.copied().unwrap_or(byte.to_ascii_lowercase()) << 1) | u8::from(!continues_word)
}

/// The key of the word that starts `key_bytes`.
#[inline(always)]
pub fn key(key_bytes: [u8; 8]) -> u64 {
    let bytes = u64::from_le_bytes(key_bytes);
    let ends = bytes & 0x0101_0101_0101_0100;
    bytes & (ends ^ ends.wrapping_sub(1)) & 0x0101_01FE_FEFE_FEFE
}

/// The key of a whole word of folded text.
pub fn key_of(word: &[u8]) -> u64 {
    let mut key_bytes = [BOUNDARY; 8];
    for (to, &byte) in key_bytes.iter_mut().zip(word) {
        *to = key_byte(byte);
    }
    key(key_bytes)
}

/// Where the word table holds a key.
#[inline(always)]
pub fn slot(key: u64, multiplier: u64) -> usize {
    (key.wrapping_mul(multiplier) >> (64 - SLOTS.ilog2())) as usize
}
