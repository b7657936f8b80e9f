//! The words of a piece: where they are, and what they may mean.
//!
//! A word is a run of ASCII letters and digits, cut at camelCase humps, or one character of any
//! other script.

use std::ops::Range;

use mcp_shield_rulebook::Need;
use mcp_shield_rulebook::key::CONTINUES;
use mcp_shield_rulebook::screen::GROUP;
use wide::{i16x8, u8x16};

use super::arrays::Arrays;
use super::{CAPACITY, Doubtful};
use crate::branchless::Branchless;
use crate::dictionary::Meaning;

pub(crate) struct Words {
    pub(super) arrays: Box<Arrays>,
    /// The blocks that have bytes outside ASCII.
    pub(super) foreign_blocks: Branchless<u16>,
    /// The blocks that may have humps.
    pub(super) rising_blocks: Branchless<u16>,
    pub doubtful: Branchless<Doubtful>,
    pub(super) largest_scale: usize,
    pub(super) count: usize,
}

impl Default for Words {
    fn default() -> Words {
        Words {
            arrays: bytemuck::zeroed_box(),
            foreign_blocks: Branchless::default(),
            rising_blocks: Branchless::default(),
            doubtful: Branchless::default(),
            largest_scale: 1,
            count: 0,
        }
    }
}

impl Words {
    #[inline]
    pub fn len(&self) -> usize {
        self.count
    }

    #[cfg(test)]
    pub fn starts(&self) -> &[u16] {
        self.arrays.starts.get(..self.count).unwrap_or_default()
    }

    #[inline]
    pub fn meanings(&self) -> &[Meaning] {
        self.arrays.meanings.get(..self.count).unwrap_or_default()
    }

    /// The meanings in an even number of groups. Those past the last word are of no word.
    pub fn groups(&self) -> &[[Meaning; GROUP]] {
        let groups = self.arrays.meanings.as_chunks().0;
        groups
            .get(..2 * self.count.div_ceil(2 * GROUP))
            .unwrap_or_default()
    }

    /// What distances are multiplied by around `word`: 2 if its block has characters that are each
    /// a word, else 1.
    #[inline(always)]
    pub fn scale(&self, word: usize) -> usize {
        let start = self
            .arrays
            .starts
            .get(word % CAPACITY)
            .map_or(0, |&start| usize::from(start));
        self.arrays
            .scales
            .get(start / 64)
            .map_or(1, |&scale| scale.into())
    }

    pub fn largest_scale(&self) -> usize {
        self.largest_scale
    }

    /// The words that can meet `need` for an anchor at `word`.
    #[inline(always)]
    pub fn around(&self, word: usize, need: Need) -> Range<usize> {
        let scale = self.scale(word);
        let (before, after) = (
            usize::from(need.before) * scale,
            usize::from(need.after) * scale,
        );
        word.saturating_sub(before)..word + after + 1
    }

    /// Where a word starts. The word after the last starts where the text ends.
    #[inline]
    pub fn start(&self, word: usize) -> usize {
        self.arrays
            .starts
            .get(word.min(self.count))
            .map_or(0, |&start| start.into())
    }

    /// Where the word that starts at byte `start` ends.
    #[inline]
    pub fn end_from(&self, start: usize) -> usize {
        let mut at = start + 1;
        while let Some(keys) = self.arrays.keys().get(at..).and_then(<[u8]>::first_chunk) {
            let ends = !u64::from_le_bytes(*keys) & u64::from_ne_bytes([CONTINUES; 8]);
            if ends != 0 {
                return at + ends.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        at
    }

    /// The [tags](mcp_shield_rulebook::key::tag) of the 16 words from the first neighbour of `word` on.
    #[inline(always)]
    pub(super) fn tags(&self, word: u16) -> Option<[u8; 16]> {
        let slots: [u16; 16] = *self.arrays.slots.get(usize::from(word)..)?.first_chunk()?;
        let tags = |slots: i16x8| slots & i16x8::splat(0xFF);
        let [first, second] = bytemuck::cast(slots);
        Some(u8x16::narrow_i16x8(tags(first), tags(second)).to_array())
    }

    /// Where the letters and digits from `start` on end, if that is within 56 bytes.
    #[inline(always)]
    pub fn end_of_run(&self, start: u16) -> Option<u16> {
        let bits = self
            .arrays
            .alphanumerics
            .as_flattened()
            .get(usize::from(start / 8)..)?
            .first_chunk()?;
        Some(start.wrapping_add((u64::from_le_bytes(*bits) >> (start % 8)).trailing_ones() as u16))
    }

    /// The first word that starts at byte `at` or later.
    #[inline]
    pub fn first_from(&self, at: usize) -> usize {
        let (arrays, at) = (&*self.arrays, at.min(self.start(self.count)));
        let block = arrays
            .words_before
            .get(at / 64)
            .zip(arrays.start_bits.get(at / 64));
        block.map_or(self.count, |(&before, &bits)| {
            let earlier = u64::from_le_bytes(bits) & !(u64::MAX << (at % 64));
            usize::from(before) + earlier.count_ones() as usize
        })
    }
}
