//! Sets of small numbers.

use wide::u16x8;

/// A set for each term.
pub(crate) struct Matrix {
    bytes: Vec<u8>,
    /// The bytes in one row.
    width: usize,
}

impl Matrix {
    pub fn new(terms: usize, numbers: usize) -> Matrix {
        let width = numbers.div_ceil(8);
        Matrix {
            bytes: vec![0; terms * width],
            width,
        }
    }

    pub fn insert(&mut self, term: u16, number: usize) {
        let byte = self
            .bytes
            .get_mut(usize::from(term) * self.width + number / 8);
        byte.into_iter().for_each(|bits| *bits |= 1 << (number % 8));
    }

    /// Says whether the set of `term` holds a number.
    #[inline(always)]
    pub fn row(&self, term: u16) -> impl Fn(u16) -> bool {
        let row = self
            .bytes
            .get(usize::from(term) * self.width..)
            .unwrap_or_default();
        move |number| holds(row, number)
    }
}

#[inline(always)]
pub(crate) fn holds(bitmap: &[u8], number: u16) -> bool {
    bitmap
        .get(usize::from(number / 8))
        .is_some_and(|bits| bits >> (number % 8) & 1 != 0)
}

/// The positions of the bits that are set.
#[inline(always)]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

static POSITIONS: [u16x8; 256] = {
    let mut table = [u16x8::ZERO; 256];
    let mut rest = table.as_mut_slice();
    while let [before @ .., entry] = rest {
        let (mut bits, mut positions) = (before.len(), [0; 8]);
        let mut room = positions.as_mut_slice();
        while let [position, more @ ..] = room {
            *position = bits.trailing_zeros() as u16;
            (bits, room) = (bits & bits.wrapping_sub(1), more);
        }
        (*entry, rest) = (u16x8::from_array(positions), before);
    }
    table
};

/// The positions of the bits that are set, without a branch. Other numbers fill the lanes that are left.
#[inline(always)]
pub(crate) fn positions(bits: u8) -> u16x8 {
    POSITIONS
        .get(usize::from(bits))
        .copied()
        .unwrap_or_default()
}
