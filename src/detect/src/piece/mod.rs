//! A stretch of text that is small enough to fold and split in fixed buffers.

mod block;
mod escape;
mod fold;
mod lanes;
mod special;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use block::write_positions;
pub(crate) use escape::unescape;
pub(crate) use fold::{Folded, Mark, Marked};
pub(crate) use lanes::{ByteRange, load};
pub(crate) use words::{LONG_RUN, Words};

/// Positions in a piece fit in 16 bits, so that indexing by one needs no bounds check.
const CAPACITY: usize = 1 << 16;
/// The buffers' size. Vector code reads and writes past the end of the text.
const PADDED: usize = CAPACITY + 128;
/// The bytes that one piece answers for.
pub(crate) const OWNED: usize = 60 * 1024;
/// Context on each side of them: more than the widest rule spans in ordinary text.
pub(crate) const MARGIN: usize = 1792;

const _: () = assert!(OWNED + 2 * MARGIN + 64 < CAPACITY);

#[derive(Default)]
pub(crate) struct Piece {
    pub folded: Folded,
    pub words: Words,
}
