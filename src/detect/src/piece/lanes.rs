//! Vector steps that several passes share.

use wide::u8x16;

/// The 16 bytes at `at`, with zeros for those past the end.
#[inline(always)]
pub(crate) fn load(bytes: &[u8], at: usize) -> u8x16 {
    let rest = bytes.get(at..).unwrap_or_default();
    u8x16::from_array(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)))
}

#[cold]
pub(super) fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut padded = [0; N];
    padded
        .iter_mut()
        .zip(bytes)
        .for_each(|(to, from)| *to = *from);
    padded
}

/// All ones in each lane whose byte is in `first..=last`.
#[inline(always)]
pub(crate) fn within(bytes: u8x16, first: u8, last: u8) -> u8x16 {
    // Moving `first` to the lowest signed value leaves one comparison.
    let moved = bytes + u8x16::splat(0x80_u8.wrapping_sub(first));
    let limit = u8x16::splat(0x81_u8.wrapping_add(last - first));
    moved
        .cast_signed()
        .simd_lt(limit.cast_signed())
        .cast_unsigned()
}
