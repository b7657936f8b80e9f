//! What is known of each byte, block and word of a piece.

use mcp_shield_rulebook::key::CONTINUES;
use wide::u8x16;

use super::masks::Masks;
use super::{CAPACITY, PADDED};
use crate::bits::ones;
use crate::dictionary::{Batch, Meaning};

pub(super) const BLOCKS: usize = CAPACITY / 64;

/// All in one allocation, so that a loop reaches them through one register.
#[derive(bytemuck::Zeroable)]
pub(super) struct Arrays {
    /// The [key byte](mcp_shield_rulebook::key) of each byte.
    pub keys: [[u8x16; 4]; PADDED / 64],
    /// A bit for each ASCII letter or digit.
    pub alphanumerics: [[u8; 8]; BLOCKS + 2],
    /// A bit for each of those that is no capital.
    pub small: [[u8; 8]; BLOCKS + 2],
    /// A bit for each start of a word.
    pub start_bits: [[u8; 8]; BLOCKS],
    /// For each block, what [`Words::scale`](super::Words::scale) says.
    pub scales: [u8; BLOCKS],
    /// For each block, the words that start in earlier ones.
    pub words_before: [u16; BLOCKS],
    /// Where each word starts.
    pub starts: [u16; PADDED],
    /// The slot of each word, after empty places for the first one's neighbours.
    pub slots: [u16; PADDED],
    pub meanings: [Meaning; PADDED],
    pub batch: Batch,
}

impl Arrays {
    #[inline(always)]
    pub fn keys(&self) -> &[u8; PADDED] {
        bytemuck::cast_ref(&self.keys)
    }

    #[inline(always)]
    pub fn key_bytes(&self, start: u16) -> Option<[u8; 8]> {
        self.keys()
            .get(usize::from(start)..)?
            .first_chunk()
            .copied()
    }

    #[inline(always)]
    pub fn masks(&self, block: usize) -> Option<Masks> {
        Some(Masks {
            alphanumeric: self.letters(block)?,
            small: u64::from_le_bytes(*self.small.get(block)?),
        })
    }

    /// A bit for each ASCII letter or digit of a block.
    #[inline(always)]
    pub fn letters(&self, block: usize) -> Option<u64> {
        self.alphanumerics
            .get(block)
            .copied()
            .map(u64::from_le_bytes)
    }

    /// Starts a word at each of `letters` in a block, although the byte before is part of one.
    #[inline(always)]
    pub fn cut(&mut self, block: usize, letters: u64) -> Option<()> {
        let keys: &mut [u8; 64] = bytemuck::cast_mut(self.keys.get_mut(block)?);
        for at in ones(letters) {
            *keys.get_mut(at)? &= !CONTINUES;
        }
        self.add_starts(block, letters)
    }

    #[inline(always)]
    pub fn add_starts(&mut self, block: usize, starts: u64) -> Option<()> {
        let bits = self.start_bits.get_mut(block)?;
        *bits = (u64::from_le_bytes(*bits) | starts).to_le_bytes();
        Some(())
    }
}
