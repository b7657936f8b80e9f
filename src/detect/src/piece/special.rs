//! Finds the bytes at which folding may change a text.
//!
//! These are the starts of escapes and comments, symbols that pass for letters, two control
//! characters, and the first byte of a character outside ASCII, except in the range that holds most
//! of Chinese and Korean.

use wide::u8x16;

use super::lanes::{ByteRange, load, padded};
use crate::branchless::Branchless;

#[derive(Clone, Copy)]
struct Finder {
    /// The special ASCII bytes, and `0xEA`, which starts some Latin letters amid the ideographs. No
    /// two of them share their low four bits.
    by_low_bits: u8x16,
    low_bits: u8x16,
    before_ideographs: ByteRange,
    after_ideographs: ByteRange,
}

const FINDER: Finder = Finder {
    by_low_bits: u8x16::from_array(*b"@!\0\0$%&\0\x08\0\xEA\x1B\\\0\0\x7F"),
    low_bits: u8x16::splat(0x0F),
    before_ideographs: ByteRange::new(0xC2, 0xE3),
    after_ideographs: ByteRange::new(0xEF, 0xF4),
};

impl Finder {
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

/// The places of a text's special bytes.
#[derive(Default)]
pub(super) struct Specials {
    /// The blocks that have any: where each starts, and a bit for each of them.
    blocks: Branchless<(u32, u64)>,
    places: Branchless<u16>,
}

impl Specials {
    /// Lists those of `raw`, but for the ones that plainly stand for themselves.
    #[inline(never)]
    pub fn find(&mut self, raw: &[u8]) -> &[u16] {
        self.list_blocks(raw);
        self.places.clear();
        for &(start, bits) in self.blocks.items() {
            self.places.push_each::<4>(bits, |at| (start + at) as u16);
        }
        self.places.retain(|&at| !is_harmless(raw, at.into()));
        self.places.items()
    }

    #[inline(never)]
    fn list_blocks(&mut self, raw: &[u8]) {
        let (finder, (blocks, rest)) = (*std::hint::black_box(&FINDER), raw.as_chunks());
        let (mut list, mut start) = (self.blocks.fill(blocks.len() + 1), 0);
        for block in blocks {
            let bits = finder.among(block);
            list.push_if((start, bits), bits != 0);
            start += 64;
        }
        list.push_if((start, finder.among(&padded(rest))), true);
    }
}

/// Whether the special byte at `at` plainly stands for itself, as in `%s`, `!=` and `\"`.
#[inline(always)]
fn is_harmless(raw: &[u8], at: usize) -> bool {
    /// For each byte, what it says as the first of three, as the second, and as the third.
    static ROLES: [[u8; 4]; 256] = {
        const PERCENT: u8 = 1;
        const MARK: u8 = 2;
        let mut table = [[0; 4]; 256];
        let mut rest = table.as_mut_slice();
        while let [before @ .., roles] = rest {
            let byte = before.len() as u8;
            let first = match byte {
                b'%' => PERCENT,
                b'!' | b'$' | b'&' | b'\\' => MARK,
                _ => 0,
            };
            let ends_mark = matches!(byte, 0..=b' ' | b'"' | b'=' | b'(' | b'{' | b'[');
            let second = if ends_mark { PERCENT | MARK } else { PERCENT };
            let third = if byte.is_ascii_hexdigit() {
                MARK
            } else {
                PERCENT | MARK
            };
            (*roles, rest) = ([first, second, third, 0], before);
        }
        table
    };
    let roles = |byte: u8| ROLES.get(usize::from(byte)).unwrap_or(&[0; 4]);
    raw.get(at..)
        .and_then(<[u8]>::first_chunk)
        .is_some_and(|&[a, b, c]| roles(a)[0] & roles(b)[1] & roles(c)[2] != 0)
}
