//! Finds the runs of letters and digits that are too long or too short to be ordinary words.

use std::ops::Range;

use wide::{u8x16, u64x2};

use super::lanes::{ByteRange, any, load, push_positions};

/// This many letters and digits in a row may be an encoding or a credential.
pub(crate) const LONG_RUN: usize = 16;
/// Each look at 64 bits of the bitmap of letters and digits answers for this many bytes.
const STRIDE: usize = 64 - LONG_RUN;
const OWN: u64 = (1 << STRIDE) - 1;
/// After this many strides of what looks like binary data in base64, a `+` or `/` starts no run.
const BLOB_STRIDES: usize = 2;
/// Such a stride has about 20 capitals, and one of a path or of hex has few.
const BLOB_CAPITALS: u32 = 10;

#[derive(Default)]
pub(crate) struct Runs {
    /// The starts of runs of at least [`LONG_RUN`] letters and digits.
    pub long: Vec<u16>,
    /// Places in such runs, from which as many still follow: their starts, and one in each stride.
    pub probes: Vec<u16>,
    /// Places from which several words of one or two characters follow.
    pub spaced: Vec<u16>,
    /// The latest strides in a row that looked like a blob.
    blob: Range<usize>,
}

/// A bit for each byte of a stride, or of two strides at once.
#[derive(Clone, Copy)]
struct Shapes<T> {
    alphanumeric: T,
    starts: T,
    /// Where [`LONG_RUN`] letters and digits follow.
    long: T,
    /// Where four words follow at steps of two bytes, or five at steps of three.
    spaced: T,
}

impl Shapes<u64x2> {
    /// `earlier` are the bits of the stride before each.
    #[inline(always)]
    fn new(alphanumeric: u64x2, earlier: u64x2, own: u64x2) -> Self {
        let last_earlier = (earlier << LONG_RUN as u32) >> 63_u32;
        let starts = alphanumeric & !(alphanumeric << 1_u32 | last_earlier);
        let repeated = |bits: u64x2, step: u32| bits & bits >> step;
        let by_two = repeated(repeated(starts, 2), 4);
        let by_three = repeated(repeated(starts, 3), 6) & starts >> 12_u32;
        Shapes {
            alphanumeric,
            starts,
            long: [1, 2, 4, 8].into_iter().fold(alphanumeric, repeated) & own,
            spaced: (by_two | by_three) & own,
        }
    }

    #[inline(always)]
    fn stride(self, pick: impl Fn([u64; 2]) -> u64) -> Shapes<u64> {
        Shapes {
            alphanumeric: pick(self.alphanumeric.to_array()),
            starts: pick(self.starts.to_array()),
            long: pick(self.long.to_array()),
            spaced: pick(self.spaced.to_array()),
        }
    }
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
            let shapes = Shapes::new(
                u64x2::from_array([first, second]),
                u64x2::from_array([earlier, first]),
                own,
            );
            if any(bytemuck::cast(shapes.long | shapes.spaced)) {
                self.add(text, base, shapes.stride(|[first, _]| first));
                self.add(text, base + STRIDE, shapes.stride(|[_, second]| second));
            }
            earlier = second;
        }
        Some(())
    }

    #[inline(always)]
    fn add(
        &mut self,
        text: &[u8],
        base: usize,
        Shapes {
            alphanumeric,
            starts,
            long,
            spaced,
        }: Shapes<u64>,
    ) {
        if is_blob(text, base, alphanumeric) {
            let start = if self.blob.end == base {
                self.blob.start
            } else {
                base
            };
            self.blob = start..base + STRIDE;
            if self.blob.len() > BLOB_STRIDES * STRIDE {
                let first_long = long & long.wrapping_neg();
                return push_positions(&mut self.probes, first_long, base);
            }
        }
        push_positions(&mut self.long, long & starts, base);
        push_positions(&mut self.probes, long & (starts | 1), base);
        push_positions(&mut self.spaced, spaced, base);
    }
}

#[inline(always)]
fn is_blob(text: &[u8], base: usize, alphanumeric: u64) -> bool {
    let (mut symbols, mut capitals) = (alphanumeric, 0);
    for at in (0..STRIDE).step_by(16) {
        let bytes = load(text, base + at);
        let is_mark = bytes.simd_eq(u8x16::splat(b'+')) | bytes.simd_eq(u8x16::splat(b'/'));
        symbols |= u64::from(is_mark.to_bitmask()) << at;
        capitals += ByteRange::new(b'A', b'Z')
            .holds(bytes)
            .to_bitmask()
            .count_ones();
    }
    symbols & OWN == OWN && capitals >= BLOB_CAPITALS
}
