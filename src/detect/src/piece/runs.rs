//! Finds the runs of letters and digits that are too long or too short to be ordinary words.

use std::ops::Range;

use wide::{u8x16, u64x2};

use super::lanes::{any, load, push_positions};

/// This many letters and digits in a row may be an encoding or a credential.
pub(crate) const LONG_RUN: usize = 16;
/// Each look at the bitmap of letters and digits answers for this many bytes.
const STRIDE: usize = 64 - LONG_RUN;
const OWN: u64 = (1 << STRIDE) - 1;
/// After this many strides of nothing but base64, a `+` or `/` starts no run.
const BLOB_STRIDES: usize = 2;

#[derive(Default)]
pub(crate) struct Runs {
    /// The starts of runs of at least [`LONG_RUN`] letters and digits.
    pub long: Vec<u16>,
    /// Places in such runs, from which as many still follow: their starts, and one in each stride.
    pub probes: Vec<u16>,
    /// Places from which several words of one or two characters follow.
    pub spaced: Vec<u16>,
    /// The latest strides in a row that held only base64.
    blob: Range<usize>,
}

impl Runs {
    /// Replaces the content with the runs of `text`, given a bit for each of its letters and digits.
    #[inline(never)]
    pub(super) fn find(&mut self, text: &[u8], bitmap: &[u8]) -> Option<()> {
        self.long.clear();
        self.probes.clear();
        self.spaced.clear();
        self.blob = 0..0;
        let window = |at: usize| Some(u64::from_le_bytes(*bitmap.get(at / 8..)?.first_chunk()?));
        let (own, mut earlier) = (std::hint::black_box(u64x2::splat(OWN)), 0);
        for base in (0..text.len()).step_by(2 * STRIDE) {
            let (first, second) = (window(base)?, window(base + STRIDE)?);
            let bits = u64x2::from_array([first, second]);
            let before = (u64x2::from_array([earlier, first]) << (64 - STRIDE as u32)) >> 63_u32;
            let starts = bits & !(bits << 1_u32 | before);
            let long = [1_u32, 2, 4, 8]
                .iter()
                .fold(bits, |run, &by| run & run >> by)
                & own;
            let (twos, threes): (u64x2, u64x2) =
                (starts & starts >> 2_u32, starts & starts >> 3_u32);
            let spaced = (twos & twos >> 4_u32 | threes & threes >> 6_u32 & starts >> 12_u32) & own;
            if any(bytemuck::cast(long | spaced)) {
                let masks = [bits, starts, long, spaced].map(u64x2::to_array);
                self.add(text, base, masks.map(|[first, _]| first));
                self.add(text, base + STRIDE, masks.map(|[_, second]| second));
            }
            earlier = second;
        }
        Some(())
    }

    #[inline(always)]
    fn add(&mut self, text: &[u8], base: usize, [bits, starts, long, spaced]: [u64; 4]) {
        let symbols = |at| {
            let bytes = load(text, base + at);
            let is_symbol = bytes.simd_eq(u8x16::splat(b'+')) | bytes.simd_eq(u8x16::splat(b'/'));
            u64::from(is_symbol.to_bitmask()) << at
        };
        if (bits | symbols(0) | symbols(16) | symbols(32)) & OWN == OWN {
            self.blob = if self.blob.end == base {
                self.blob.start
            } else {
                base
            }..base + STRIDE;
            if self.blob.len() > BLOB_STRIDES * STRIDE {
                return push_positions(&mut self.probes, long & long.wrapping_neg(), base);
            }
        }
        push_positions(&mut self.long, long & starts, base);
        push_positions(&mut self.probes, long & (starts | 1), base);
        push_positions(&mut self.spaced, spaced, base);
    }
}
