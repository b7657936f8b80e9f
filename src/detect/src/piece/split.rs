//! Splits folded text into words, 64 bytes at a time, and looks each word up.

use mcp_shield_rulebook::cue;

use super::arrays::BLOCKS;
use super::block::{FOREIGN, LATIN};
use super::masks::Masks;
use super::positions::write_positions;
use super::{Folded, Words};
use crate::bits::ones;
use crate::dictionary::Dictionary;

impl Words {
    /// Replaces the content with the words of `folded`.
    pub(super) fn split(&mut self, folded: &mut Folded, dictionary: &Dictionary) -> Option<()> {
        let length = folded.text().len();
        let blocks = ..length / 64 + 1;
        self.classify(folded.bytes.as_chunks().0.get(blocks)?);
        self.add_humps(folded.padded(), dictionary);
        self.add_foreign(folded.bytes.as_chunks_mut().0.get_mut(blocks)?);
        let arrays = &mut *self.arrays;
        let bits = arrays.start_bits.get(blocks)?;
        self.count = write_positions(bits, &mut arrays.starts, &mut arrays.words_before)?;
        // Whole groups are read. The words that fill the last one start at the end, and so are unknown.
        *arrays.starts.get_mut(self.count..)?.first_chunk_mut()? = [length as u16; 16];
        let (starts, _) = arrays.starts.as_chunks();
        let starts = starts.get(..2 * self.count.div_ceil(16))?;
        let (slots, _) = arrays.slots.get_mut(cue::OWN.into()..)?.as_chunks_mut();
        dictionary.look_up(
            (bytemuck::cast_ref(&arrays.keys), starts),
            &mut arrays.batch,
            (slots, arrays.meanings.as_chunks_mut().0),
        )
    }

    /// Finds the runs of ASCII letters and digits.
    #[inline(never)]
    fn classify(&mut self, blocks: &[[u8; 64]]) -> Option<()> {
        let (latin, mut previous) = (*std::hint::black_box(&LATIN), Masks::default());
        let arrays = &mut *self.arrays;
        let mut foreign = self.foreign_blocks.fill(blocks.len());
        let mut rising = self.rising_blocks.fill(blocks.len());
        for at in 0..blocks.len().min(BLOCKS) {
            let (masks, is_foreign) = latin.block(blocks.get(at)?, arrays.keys.get_mut(at)?);
            *arrays.alphanumerics.get_mut(at)? = masks.alphanumeric.to_le_bytes();
            *arrays.small.get_mut(at)? = masks.small.to_le_bytes();
            *arrays.start_bits.get_mut(at)? = masks.starts(previous).to_le_bytes();
            foreign.push_if(at as u16, is_foreign);
            rising.push_if(at as u16, masks.may_have_humps(previous));
            previous = masks;
        }
        for bitmap in [&mut arrays.alphanumerics, &mut arrays.small] {
            *bitmap.get_mut(blocks.len()..)?.first_chunk_mut()? = [[0; 8]; 2];
        }
        Some(())
    }

    /// Adds the words outside ASCII.
    #[inline(never)]
    fn add_foreign(&mut self, blocks: &mut [[u8; 64]]) -> Option<()> {
        let (arrays, mut all_starts) = (&mut *self.arrays, 0);
        arrays.scales.get_mut(..blocks.len())?.fill(1);
        let (foreign, mut continued) = (*std::hint::black_box(&FOREIGN), usize::MAX);
        for &at in self.foreign_blocks.items() {
            let at = usize::from(at) % BLOCKS;
            let (block, keys) = (blocks.get_mut(at)?, arrays.keys.get_mut(at)?);
            let (starts, further) = foreign.block(block, keys);
            // What is left of a broken character must not cling to the text before it.
            let follows_foreign = (starts | further) << 1 | u64::from(continued == at);
            let strays = further & !further.wrapping_add(further & !follows_foreign);
            for stray in ones(strays) {
                *block.get_mut(stray)? = b' ';
                *bytemuck::cast_mut::<_, [u8; 64]>(keys).get_mut(stray)? = 0;
            }
            let is_open = ((starts | further) & !strays) >> 63;
            continued = at + is_open as usize;
            // Nor may a letter cling to a character, in this block or from the next.
            arrays.cut(at, arrays.letters(at)? & follows_foreign)?;
            if arrays.letters(at + 1)? & is_open != 0 {
                arrays.cut(at + 1, 1)?;
            }
            arrays.add_starts(at, starts)?;
            *arrays.scales.get_mut(at)? = 1 + u8::from(starts != 0);
            all_starts |= starts;
        }
        self.largest_scale = 1 + usize::from(all_starts != 0);
        Some(())
    }
}
