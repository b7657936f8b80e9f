//! A test of whether a word may be the key word of a phrase, which takes no branch.
//!
//! A key says little: `contribution` has that of `contraseña`, and most of `is the` is not in `this
//! is the user`. So each word of a text has 16 bytes that describe it and its surroundings, and each
//! phrase that can start a rule names the value of one of them: its *cue*. A word is compared with a
//! phrase only if it has the cue.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::key::{self, SPREAD};

/// The bytes that may stand between a word and the punctuation that a phrase has next to it.
pub const PADDING: &[u8] = b" \t\\*_";

/// The places of the [tags](key::tag) of the words around, in their order.
pub const NEIGHBOURS: Range<u8> = 0..12;
/// The place among them of the word's own.
pub const OWN: u8 = 6;
/// The place of [`start`].
pub const START: u8 = 12;
/// The place of [`spelling`].
pub const SPELLING: u8 = 13;
/// The place of the byte before the word. If that is a space, the byte beyond it stands there.
pub const MARK_BEFORE: u8 = 14;
/// The same after the word.
pub const MARK_AFTER: u8 = 15;

/// The 16 bytes of a word. `tags` are its neighbours' and four more. Then come its first bytes and
/// key bytes, and the `marks` on each side, of which the nearer one is first.
#[inline(always)]
pub fn describe(
    mut tags: [u8; 16],
    [text, key_bytes]: [[u8; 8]; 2],
    marks: [[u8; 2]; 2],
) -> [u8; 16] {
    let [before, after] =
        marks.map(|[next, beyond]| select_unpredictable(next == b' ', beyond, next));
    [tags[12], tags[13]] = [start(key::key(key_bytes)), spelling(text, key_bytes)];
    [tags[14], tags[15]] = [before, after];
    tags
}

/// Describes the first four bytes of a key.
#[inline(always)]
pub fn start(key: u64) -> u8 {
    ((key as u32).wrapping_mul(SPREAD) >> 24) as u8
}

/// Describes the first eight bytes of the word that starts `text` and `key_bytes`. A number differs
/// from the letters that its digits resemble.
#[inline(always)]
pub fn spelling(text: [u8; 8], key_bytes: [u8; 8]) -> u8 {
    const NO_DIGITS: u64 = u64::from_ne_bytes([0x40; 8]);
    let word = key::whole(key_bytes);
    // Every key byte of ASCII has that bit, and a word that fills all eight may go on with letters.
    let is_number = word & NO_DIGITS & (u64::from_le_bytes(text) | u64::MAX << 56) == 0;
    (word.wrapping_mul(0xD6E8_FEB8_6659_FD93) >> 56) as u8 ^ u8::from(is_number)
}
