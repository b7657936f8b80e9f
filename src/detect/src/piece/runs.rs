//! Finds the runs of letters and digits that are too long or too short to be ordinary words.

use std::ops::Range;

use wide::{u8x16, u64x2};

use super::lanes::{ByteRange, any, mask, push_positions};
use super::{Folded, PADDED};
use crate::branchless::Branchless;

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
    /// The pairs of strides that may have any of these.
    strides: Branchless<u16>,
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
    /// `before` is the bit before each stride. The bits beyond a stride are left as they come.
    #[inline(always)]
    fn new(alphanumeric: u64x2, before: u64x2) -> Self {
        let starts = alphanumeric & !(alphanumeric << 1_u32 | before);
        let repeated = |bits: u64x2, step: u32| bits & bits >> step;
        let by_two = repeated(repeated(starts, 2), 4);
        let by_three = repeated(repeated(starts, 3), 6) & starts >> 12_u32;
        Shapes {
            alphanumeric,
            starts,
            long: [1, 2, 4, 8].into_iter().fold(alphanumeric, repeated),
            spaced: by_two | by_three,
        }
    }

    #[inline(always)]
    fn stride(self, lane: usize) -> Shapes<u64> {
        let own = |bits: u64x2| bits.to_array().get(lane).map_or(0, |bits| bits & OWN);
        Shapes {
            alphanumeric: own(self.alphanumeric),
            starts: own(self.starts),
            long: own(self.long),
            spaced: own(self.spaced),
        }
    }
}

impl Runs {
    /// Replaces the content with the runs of `folded`, given a bit for each of its letters and
    /// digits, and one for each of those that is no capital.
    #[inline(never)]
    pub(super) fn find(&mut self, folded: &Folded, [bitmap, small]: [&[u8]; 2]) -> Option<()> {
        self.long.clear();
        self.probes.clear();
        self.spaced.clear();
        self.blob = 0..0;
        let mut strides = std::mem::take(&mut self.strides);
        list_strides(bitmap, folded.text().len(), &mut strides);
        for &pair in strides.items() {
            let base = 2 * STRIDE * usize::from(pair);
            let earlier = base.checked_sub(STRIDE).and_then(|at| window(bitmap, at));
            let bits = [window(bitmap, base)?, window(bitmap, base + STRIDE)?];
            let before = [earlier.unwrap_or(0), bits[0]].map(|bits| bits >> (STRIDE - 1) & 1);
            let shapes = Shapes::new(u64x2::from_array(bits), u64x2::from_array(before));
            for (lane, base) in [base, base + STRIDE].into_iter().enumerate() {
                self.add(
                    folded.padded(),
                    base,
                    window(small, base)?,
                    shapes.stride(lane),
                );
            }
        }
        self.strides = strides;
        Some(())
    }

    #[inline(always)]
    fn add(&mut self, text: &[u8; PADDED], base: usize, small: u64, shapes: Shapes<u64>) {
        let (long, starts) = (shapes.long, shapes.starts);
        if is_blob(text, base, shapes.alphanumeric, small) {
            let start = if self.blob.end == base {
                self.blob.start
            } else {
                base
            };
            self.blob = start..base + STRIDE;
            if self.blob.len() > BLOB_STRIDES * STRIDE {
                return push_positions(&mut self.probes, long & long.wrapping_neg(), base);
            }
        }
        push_positions(&mut self.long, long & starts, base);
        push_positions(&mut self.probes, long & (starts | 1), base);
        if shapes.spaced != 0 {
            // Three lone digits in a row are numbers, as in a version or a drawing.
            let digits = mask(text, base, |bytes| ByteRange::new(b'0', b'9').holds(bytes));
            let numbers = digits & digits >> 2 & digits >> 4;
            push_positions(&mut self.spaced, shapes.spaced & !numbers, base);
        }
    }
}

/// The 64 bits of `bitmap` from the one for byte `at`, a multiple of eight.
#[inline(always)]
fn window(bitmap: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bitmap.get(at / 8..)?.first_chunk()?))
}

/// Lists the pairs of strides that may have a long run or spaced words, in a text of `length` bytes.
#[inline(never)]
fn list_strides(bitmap: &[u8], length: usize, list: &mut Branchless<u16>) -> Option<()> {
    let pairs = length.div_ceil(2 * STRIDE);
    let mut list = list.fill(pairs);
    for pair in 0..pairs {
        let bytes: &[u8; STRIDE / 8 + 8] = bitmap.get(pair * STRIDE / 4..)?.first_chunk()?;
        let bits = u64x2::from_array([window(bytes, 0)?, window(bytes, STRIDE)?]);
        let shapes = Shapes::new(bits, u64x2::ZERO);
        list.push_if(
            pair as u16,
            any(bytemuck::cast(shapes.long | shapes.spaced)),
        );
    }
    Some(())
}

#[inline(always)]
fn is_blob(text: &[u8; PADDED], base: usize, alphanumeric: u64, small: u64) -> bool {
    let is_mark =
        |bytes: u8x16| bytes.simd_eq(u8x16::splat(b'+')) | bytes.simd_eq(u8x16::splat(b'/'));
    (alphanumeric & !small).count_ones() >= BLOB_CAPITALS
        && (alphanumeric | mask(text, base, is_mark)) & OWN == OWN
}
