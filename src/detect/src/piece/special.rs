//! Finds the bytes at which folding may change a text.
//!
//! These are the starts of escapes and comments, symbols that pass for letters, two control
//! characters, and the first byte of a character outside ASCII, except in the range that holds most
//! of Chinese and Korean.

use wide::u8x16;

use super::lanes::{ByteRange, load, padded};
use crate::branchless::Branchless;

#[derive(Clone, Copy)]
struct Specials {
    /// The special ASCII bytes, and `0xEA`, which starts some Latin letters amid the ideographs. No
    /// two of them share their low four bits.
    by_low_bits: u8x16,
    low_bits: u8x16,
    before_ideographs: ByteRange,
    after_ideographs: ByteRange,
}

const SPECIALS: Specials = Specials {
    by_low_bits: u8x16::from_array(*b"@!\0\0$%&\0\x08\0\xEA\x1B\\\0\0\x7F"),
    low_bits: u8x16::splat(0x0F),
    before_ideographs: ByteRange::new(0xC2, 0xE3),
    after_ideographs: ByteRange::new(0xEF, 0xF4),
};

impl Specials {
    /// A bit for each special byte.
    #[inline(always)]
    fn among(&self, block: &[u8; 64]) -> u64 {
        let quarter = |at| {
            let bytes = load(block, at);
            let listed = self
                .by_low_bits
                .shuffle(bytes & self.low_bits)
                .simd_eq(bytes);
            let leads = self.before_ideographs.holds(bytes) | self.after_ideographs.holds(bytes);
            u64::from((listed | leads).to_bitmask()) << at
        };
        quarter(0) | quarter(16) | quarter(32) | quarter(48)
    }
}

/// Lists the blocks of `raw` that have special bytes: where each starts, and a bit for each of them.
#[inline(never)]
pub(super) fn find_specials(raw: &[u8], list: &mut Branchless<(usize, u64)>) {
    let (specials, (blocks, rest)) = (*std::hint::black_box(&SPECIALS), raw.as_chunks());
    let mut list = list.fill(blocks.len() + 1);
    for (start, block) in (0..).step_by(64).zip(blocks) {
        let bits = specials.among(block);
        list.push_if((start, bits), bits != 0);
    }
    list.push_if(
        (raw.len() - rest.len(), specials.among(&padded(rest))),
        true,
    );
}
