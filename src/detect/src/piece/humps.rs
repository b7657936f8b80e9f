//! Cuts names such as `apiKey` into words, and notes the runs that may be one word all the same.

use mcp_shield_rulebook::key::{CONTINUES, key};
use wide::u8x16;

use super::arrays::Arrays;
use super::lanes::{ByteRange, mask};
use super::{PADDED, Words};
use crate::bits::ones;
use crate::dictionary::Dictionary;

/// A block of binary data in base64 has about ten capitals that are noise.
const BLOB_NOISE: u32 = 4;
/// A longer first part that is a known word was meant as one, if three letters follow.
const MAX_FRAGMENT: u32 = 4;

/// A run with humps whose key is that of a known word, as with `igNore`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Doubtful {
    pub start: u16,
    /// Whether case may be random around it.
    pub is_noisy: bool,
}

impl Words {
    #[inline(never)]
    pub(super) fn add_humps(&mut self, text: &[u8; PADDED], dictionary: &Dictionary) -> Option<()> {
        let arrays = &mut *self.arrays;
        self.doubtful.clear();
        for at in self.rising_blocks.items().iter().map(|&at| usize::from(at)) {
            let (masks, base) = (arrays.masks(at)?, 64 * at);
            let previous = arrays.masks(at.wrapping_sub(1)).unwrap_or_default();
            let mut humps = masks.humps(previous, arrays.masks(at + 1)?);
            // A name at the end of a block shows by what follows it in the next.
            let is_encoded = |at| has_only_symbols(arrays, text, at);
            if humps.noise.count_ones() >= BLOB_NOISE && is_encoded(at) && is_encoded(at + 1) {
                continue;
            }
            // Each run is judged alone, or a random secret would hide the words of its name.
            let random = masks.runs_with_three(humps.noise);
            let (mut doubtful, is_noisy) = (self.doubtful.extend(64), humps.noise != 0);
            for hump in ones((humps.after_small | humps.after_capitals) & !random) {
                let before = masks.alphanumeric << 1 << (63 - hump) | previous.alphanumeric >> hump;
                let head = before.leading_ones();
                let start = (base + hump - head as usize) as u16;
                let whole = u64::from_le_bytes(arrays.key_bytes(start)?);
                let cut = whole & !u64::from(CONTINUES).unbounded_shl(8 * head);
                let is_known = |bytes: u64| dictionary.alone(key(bytes.to_le_bytes())).is_known();
                let has_tail = text.get(base + hump + 2)?.is_ascii_alphanumeric();
                let is_name = (head > MAX_FRAGMENT) & is_known(cut) & has_tail & !is_noisy;
                doubtful.push_if(Doubtful { start, is_noisy }, is_known(whole) & !is_name);
                // `SHA256` is one word.
                let is_number = text.get(base + hump + 1)?.is_ascii_digit();
                humps.after_capitals &= !(u64::from(is_number) << hump);
            }
            arrays.cut(at, humps.after_small & !random)?;
            // Capitals run on into the next part, or many a credential would lose its prefix.
            arrays.add_starts(at, humps.after_capitals & !random)?;
        }
        Some(())
    }
}

/// Whether a block has nothing but letters, digits, line ends and `+ , - . / _`.
#[inline(always)]
fn has_only_symbols(arrays: &Arrays, text: &[u8; PADDED], block: usize) -> bool {
    let is_mark = |bytes: u8x16| {
        let in_range = |first, last| ByteRange::new(first, last).holds(bytes);
        in_range(b'+', b'/') | in_range(b'\n', b'\r') | bytes.simd_eq(u8x16::splat(b'_'))
    };
    let marks = mask(text, 64 * block, is_mark);
    arrays
        .letters(block)
        .is_some_and(|letters| letters | marks == u64::MAX)
}
