//! The hash by which a word is looked up: of its first five bytes, without case.
//!
//! The scanner turns a text into one *key byte* for each byte. The lowest bit says that the
//! previous word ends here, so a word's key takes one load and no loop.

/// Bytes of a word that its key covers.
pub const KEY_LENGTH: usize = 5;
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

/// The slot of the word that starts `keys`.
#[inline]
pub fn slot(keys: [u8; 8]) -> usize {
    let keys = u64::from_le_bytes(keys);
    let ends = (keys & 0x01_0101_0100) | (1 << (8 * KEY_LENGTH));
    let key = keys & (ends ^ (ends - 1)) & 0xFE_FEFE_FEFE;
    (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOTS.ilog2())) as usize
}

/// The slot of a whole word of folded text.
pub fn slot_of(word: &[u8]) -> usize {
    let mut keys = [BOUNDARY; 8];
    for (key, &byte) in keys.iter_mut().zip(word) {
        *key = key_byte(byte);
    }
    slot(keys)
}
