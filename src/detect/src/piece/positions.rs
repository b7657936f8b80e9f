//! Turns a bitmap into the positions of its bits.

use wide::u16x8;

use super::{CAPACITY, PADDED};
use crate::bits;

/// Writes the position of each bit of `bitmap`, and how many precede each 64. Returns their number.
/// Eight are written for each byte and only the true ones counted, which costs less than a branch.
#[inline(never)]
pub(super) fn write_positions(
    bitmap: &[[u8; 8]],
    positions: &mut [u16; PADDED],
    counts: &mut [u16],
) -> Option<usize> {
    let (mut count, mut base, step) = (0, u16x8::ZERO, std::hint::black_box(u16x8::splat(8)));
    for (bytes, before) in bitmap.iter().zip(counts) {
        *before = count as u16;
        let room = positions
            .get_mut(count % CAPACITY..)?
            .first_chunk_mut::<72>()?;
        let mut written = 0;
        for &byte in bytes {
            let eight = base + bits::positions(byte);
            *room.get_mut(written..)?.first_chunk_mut()? = eight.to_array();
            (written, base) = (written + byte.count_ones() as usize, base + step);
        }
        count += written;
    }
    Some(count)
}
