//! A stretch of text that is small enough to fold and split in fixed buffers.

mod arrays;
mod block;
mod escape;
mod fold;
mod folded;
mod humps;
mod lanes;
mod masks;
mod positions;
mod runs;
mod special;
mod split;
#[cfg(test)]
mod tests;
mod words;

use mcp_shield_rulebook::cue;
use wide::u8x16;

use crate::tables::Tables;
pub(crate) use escape::unescape;
pub(crate) use folded::{Folded, Mark, Marked};
pub(crate) use humps::Doubtful;
pub(crate) use lanes::{ByteRange, any, load, moved_on, shifted};
pub(crate) use runs::{LONG_RUN, Runs};
pub(crate) use words::Words;

/// Positions in a piece fit in 16 bits, so that indexing by one needs no bounds check.
const CAPACITY: usize = 1 << 16;
/// The buffers' size. Vector code reads and writes past the end of the text.
pub(crate) const PADDED: usize = CAPACITY + 128;
/// The bytes that one piece answers for.
pub(crate) const OWNED: usize = 60 * 1024;
/// Context on each side of them: more than the widest rule spans in ordinary text.
pub(crate) const MARGIN: usize = 1792;

const _: () = assert!(OWNED + 2 * MARGIN + 64 < CAPACITY);

#[derive(Default)]
pub(crate) struct Piece {
    pub folded: Folded,
    pub words: Words,
    pub runs: Runs,
    /// Whether the text may go on after the piece.
    pub is_cut: bool,
}

impl Piece {
    /// Replaces the content with that of `raw`, which must fit. Folding never lengthens a text, so
    /// no step runs out of room.
    pub fn fill(&mut self, raw: &[u8], tables: &Tables) {
        self.is_cut = raw.len() >= OWNED + MARGIN;
        self.folded.fold(raw, &tables.book.alphabet);
        self.words.split(&mut self.folded, &tables.dictionary);
        let bitmaps = [&self.words.arrays.alphanumerics, &self.words.arrays.small];
        self.runs
            .find(&self.folded, bitmaps.map(|bits| bits.as_flattened()));
    }

    /// The bytes that a phrase's [`cue`] may ask for at a word.
    #[inline(always)]
    pub fn cues(&self, word: u16) -> Option<u8x16> {
        let start = *self.words.arrays.starts.get(usize::from(word))?;
        let (key_bytes, end) = (
            self.words.arrays.key_bytes(start)?,
            self.words.end_of_run(start)?,
        );
        let byte = |at: u16| self.folded.bytes.get(usize::from(at)).copied();
        let before = [byte(start.wrapping_sub(1))?, byte(start.wrapping_sub(2))?];
        let after = [byte(end)?, byte(end.wrapping_add(1))?];
        Some(u8x16::from_array(cue::describe(
            self.words.tags(word)?,
            [
                *self.folded.bytes.get(usize::from(start)..)?.first_chunk()?,
                key_bytes,
            ],
            [before, after],
        )))
    }
}
