//! Vector steps that several passes share.

use wide::{u8x16, u16x8};

use super::{CAPACITY, PADDED};
use crate::bits::ones;

/// The 16 bytes at `at`, or zeros if there are fewer.
#[inline(always)]
pub(crate) fn load(bytes: &[u8], at: usize) -> u8x16 {
    let rest = bytes.get(at..).unwrap_or_default();
    u8x16::from_array(rest.first_chunk().copied().unwrap_or_default())
}

/// The first `N` bytes, with zeros for those that are missing.
#[inline(never)]
pub(super) fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut padded = [0; N];
    padded
        .iter_mut()
        .zip(bytes)
        .for_each(|(to, from)| *to = *from);
    padded
}

/// Whether any bit is set.
#[inline(always)]
pub(crate) fn any(bits: u8x16) -> bool {
    bits.simd_eq(u8x16::ZERO).to_bitmask() != 0xFFFF
}

/// Shifts each byte left, and leaves any bits in its lowest places: x86 shifts only pairs of bytes.
#[inline(always)]
pub(crate) fn shifted(bytes: u8x16, by: u32) -> u8x16 {
    bytemuck::cast(bytemuck::cast::<_, u16x8>(bytes) << by)
}

/// The 16 bytes that start `BY` before `bytes`, which follow `earlier`.
#[inline(always)]
pub(crate) fn moved_on<const BY: usize>(earlier: u8x16, bytes: u8x16) -> u8x16 {
    let both: [u8; 32] = bytemuck::cast([earlier, bytes]);
    u8x16::from_array(std::array::from_fn(|at| {
        both.get(16 - BY + at).copied().unwrap_or(0)
    }))
}

/// A range of bytes, ready for comparing 16 at once.
///
/// V8 builds a vector constant anew at each use, in three instructions. So hot loops keep theirs in
/// a struct that they pass through [`std::hint::black_box`], which leaves them in registers.
#[derive(Clone, Copy)]
pub(crate) struct ByteRange {
    shift: u8x16,
    limit: u8x16,
}

impl ByteRange {
    /// Moving `first` to the lowest signed value leaves one comparison.
    pub const fn new(first: u8, last: u8) -> ByteRange {
        ByteRange {
            shift: u8x16::splat(0x80_u8.wrapping_sub(first)),
            limit: u8x16::splat(0x81_u8.wrapping_add(last - first)),
        }
    }

    /// All ones in each lane whose byte is in the range.
    #[inline(always)]
    pub fn holds(&self, bytes: u8x16) -> u8x16 {
        (bytes + self.shift)
            .cast_signed()
            .simd_lt(self.limit.cast_signed())
            .cast_unsigned()
    }
}

/// Adds the position of each bit, counted from `base`.
#[inline(always)]
pub(super) fn push_positions(positions: &mut Vec<u16>, bits: u64, base: usize) {
    ones(bits).for_each(|at| positions.push((base + at) as u16));
}

/// Copies `length` bytes and up to 128 more, if both sides have as many. A plain copy is a call to
/// the host, and one of the exact length has a branch that cannot be predicted.
#[inline(always)]
pub(super) fn copy(from: &[u8], to: &mut [u8], length: usize) -> Option<()> {
    let mut step = |at: usize| {
        let block: &[u8; 128] = from.get(at..)?.first_chunk()?;
        let room: &mut [u8; 128] = to.get_mut(at..)?.first_chunk_mut()?;
        for (lane, room) in block.as_chunks::<16>().0.iter().zip(room.as_chunks_mut().0) {
            *room = *lane;
            // Keeps the compiler from turning the loop back into that call.
            std::hint::black_box(());
        }
        Some(())
    };
    step(0)?;
    let mut done = 128;
    while done < length {
        step(done)?;
        done += 128;
    }
    Some(())
}

/// A bit for each of the 64 bytes from `base` on that `test` picks.
#[inline(always)]
pub(super) fn mask(text: &[u8; PADDED], base: usize, test: impl Fn(u8x16) -> u8x16) -> u64 {
    let quarter = |at| u64::from(test(load(text, base % CAPACITY + at)).to_bitmask()) << at;
    quarter(0) | quarter(16) | quarter(32) | quarter(48)
}
