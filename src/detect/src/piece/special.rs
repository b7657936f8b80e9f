//! Finds the bytes at which folding may change a text.
//!
//! These are the starts of escapes and comments, symbols that pass for letters, two control characters, and the first byte of a
//! character outside ASCII, except in the range that holds most of Chinese and Korean.

use wide::u8x16;

use super::lanes::{ByteRange, load, padded, push_positions};

#[derive(Clone, Copy)]
struct Specials {
    /// No two special ASCII bytes share their low four bits.
    by_low_bits: u8x16,
    low_bits: u8x16,
    before_ideographs: ByteRange,
    after_ideographs: ByteRange,
    continuation: ByteRange,
    quote: u8x16,
}

const SPECIALS: Specials = Specials {
    by_low_bits: u8x16::from_array(*b"@!\0\0$%&\0\x08\0\0\x1B\\\0\0\x7F"),
    low_bits: u8x16::splat(0x0F),
    before_ideographs: ByteRange::new(0xC2, 0xE3),
    after_ideographs: ByteRange::new(0xEF, 0xF4),
    continuation: ByteRange::new(0x80, 0xBF),
    quote: u8x16::splat(b'"'),
};

impl Specials {
    #[inline(always)]
    fn ascii(&self, bytes: u8x16) -> u8x16 {
        self.by_low_bits
            .shuffle(bytes & self.low_bits)
            .simd_eq(bytes)
    }

    /// An ASCII byte is special too if part of a broken character follows it. Nothing before a
    /// quote is, which spares every `\"`.
    #[inline(always)]
    fn among(&self, bytes: u8x16, next: u8x16) -> u64 {
        let leads = self.before_ideographs.holds(bytes) | self.after_ideographs.holds(bytes);
        let clung_to = self.continuation.holds(next) & !bytes;
        (self.ascii(bytes) & !next.simd_eq(self.quote) | leads | clung_to)
            .to_bitmask()
            .into()
    }

    /// A bit for each special byte among the first 64.
    #[inline(always)]
    fn block(&self, block: &[u8; 65]) -> u64 {
        let hint = |at| self.ascii(load(block, at)) | load(block, at);
        if (hint(0) | hint(16) | hint(32) | hint(48) | load(block, 49)).to_bitmask() == 0 {
            return 0;
        }
        let quarter = |at| self.among(load(block, at), load(block, at + 1)) << at;
        quarter(0) | quarter(16) | quarter(32) | quarter(48)
    }
}

/// Replaces `positions` with those of the special bytes of `raw`.
#[inline(never)]
pub(super) fn find_specials(raw: &[u8], positions: &mut Vec<u16>) {
    positions.clear();
    let (specials, mut rest) = (*std::hint::black_box(&SPECIALS), raw);
    while let (Some(block), Some(next)) = (rest.first_chunk(), rest.get(64..)) {
        push_positions(positions, specials.block(block), raw.len() - rest.len());
        rest = next;
    }
    push_positions(
        positions,
        specials.block(&padded(rest)),
        raw.len() - rest.len(),
    );
}
