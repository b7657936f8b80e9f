//! Splits folded text into words, 64 bytes at a time, and looks each word up.

use mcp_shield_rulebook::cue;
use mcp_shield_rulebook::key::CONTINUES;

use super::block::{FOREIGN, LATIN, Masks};
use super::positions::write_positions;
use super::words::BLOCKS;
use super::{Folded, Words};
use crate::bits::ones;
use crate::dictionary::Dictionary;

impl Words {
    /// Replaces the content with the words of `folded`.
    pub(super) fn split(&mut self, folded: &mut Folded, dictionary: &Dictionary) -> Option<()> {
        let length = folded.text().len();
        let blocks = folded.bytes.as_chunks_mut().0.get_mut(..length / 64 + 1)?;
        self.classify(blocks);
        self.add_foreign(blocks);
        self.count = write_positions(self.start_bits.get(..blocks.len())?, &mut self.starts)?;
        // Whole groups are read. The words that fill the last one start at the end, and so are unknown.
        *self.starts.get_mut(self.count..)?.first_chunk_mut()? = [length as u16; 16];
        let starts = self
            .starts
            .as_chunks()
            .0
            .get(..2 * self.count.div_ceil(16))?;
        let keys = bytemuck::cast_ref(&*self.keys);
        let slots = self.slots.get_mut(cue::OWN.into()..)?.as_chunks_mut().0;
        dictionary.look_up(
            (keys, starts),
            &mut self.batch,
            (slots, self.meanings.as_chunks_mut().0),
        )
    }

    /// Finds the words in ASCII.
    #[inline(never)]
    fn classify(&mut self, blocks: &[[u8; 64]]) -> Option<()> {
        let (latin, mut previous) = (*std::hint::black_box(&LATIN), Masks::default());
        let (keys, alphanumerics) = (&mut *self.keys, &mut *self.alphanumerics);
        let (starts, mut foreign) = (
            &mut *self.start_bits,
            self.foreign_blocks.fill(blocks.len()),
        );
        for (at, block) in blocks.iter().enumerate().take(BLOCKS) {
            let keys = keys.get_mut(at)?;
            let (masks, is_foreign) = latin.block(block, keys);
            let humps = masks.humps(previous);
            for hump in ones(humps) {
                *bytemuck::cast_mut::<_, [u8; 64]>(keys).get_mut(hump)? &= !CONTINUES;
            }
            *alphanumerics.get_mut(at)? = masks.alphanumeric.to_le_bytes();
            *starts.get_mut(at)? = (masks.starts(previous) | humps).to_le_bytes();
            foreign.push_if(at as u16, is_foreign);
            previous = masks;
        }
        *alphanumerics.get_mut(blocks.len()..)?.first_chunk_mut()? = [[0; 8]; 2];
        Some(())
    }

    /// Adds the words outside ASCII.
    #[inline(never)]
    fn add_foreign(&mut self, blocks: &mut [[u8; 64]]) -> Option<()> {
        self.largest_scale = 1;
        self.scales.get_mut(..blocks.len())?.fill(1);
        let (foreign, mut continued) = (*std::hint::black_box(&FOREIGN), None);
        for at in self
            .foreign_blocks
            .items()
            .iter()
            .map(|&at| usize::from(at))
        {
            let (block, keys) = (blocks.get_mut(at)?, self.keys.get_mut(at)?);
            let (starts, further) = foreign.block(block, keys);
            // What is left of a broken character must not cling to the text before it.
            let follows_foreign = (starts | further) << 1 | u64::from(continued == Some(at));
            let strays = further & !further.wrapping_add(further & !follows_foreign);
            for stray in ones(strays) {
                *block.get_mut(stray)? = b' ';
                *bytemuck::cast_mut::<_, [u8; 64]>(keys).get_mut(stray)? = 0;
            }
            continued = (((starts | further) & !strays) >> 63 == 1).then_some(at + 1);
            // The same for the first letter of the next block, whose further bytes come later.
            *bytemuck::cast_mut::<_, [u8; 64]>(self.keys.get_mut(at + 1)?).first_mut()? &=
                !(CONTINUES * (further >> 63) as u8);
            let bits = self.start_bits.get_mut(at)?;
            *bits = (u64::from_le_bytes(*bits) | starts).to_le_bytes();
            let scale = 1 + u8::from(starts != 0);
            *self.scales.get_mut(at)? = scale;
            self.largest_scale = self.largest_scale.max(scale.into());
        }
        Some(())
    }
}
