//! Narrows the words of a piece down to the few phrases and literals that are worth comparing.
//!
//! One word in ten anchors some rule, at random, and a mispredicted branch costs as much as looking
//! up ten. So each stage is a loop without branches. They list:
//!
//! 1. the groups of words that pass the [screen](mcp_shield_rulebook::screen),
//! 2. the words in those that pass it,
//! 3. their phrases and literals whose [cue](mcp_shield_rulebook::cue) is there.

#[cfg(test)]
mod tests;
mod triggers;

use mcp_shield_rulebook::screen::{ALWAYS, GROUP, REACH};
use mcp_shield_rulebook::{Index, members};
use wide::u8x16;

use crate::bits::ones;
use crate::branchless::Branchless;
use crate::budget::Budget;
use crate::dictionary::Meaning;
use crate::piece::{Piece, load};
use crate::tables::Tables;
use triggers::{Sketch, vector};
pub(crate) use triggers::{Task, Triggers};

/// The cues that a word's own are compared with in one step, and the work of that.
pub(crate) const CUES: usize = 32;
const CUES_COST: usize = 6;

/// Phrases and literals that may have `word` as their key word.
#[derive(Clone, Copy, Default)]
pub(crate) struct Candidates {
    pub word: u16,
    /// A bit for each of the index's openers from `first` on.
    bits: u32,
    first: u32,
    /// The bits of the screen that are in the word's reach.
    pub in_reach: u8x16,
}

impl Candidates {
    pub fn openers(self, index: &Index) -> impl Iterator<Item = u16> {
        let openers = index
            .class_openers
            .items()
            .get(self.first as usize..)
            .unwrap_or_default();
        ones(self.bits.into()).filter_map(|at| openers.get(at).copied())
    }
}

/// The lists between the stages.
#[derive(Default)]
pub(crate) struct Sieve {
    /// The sketch of each group, with [`REACH`] empty ones at each end.
    sketches: Vec<Sketch>,
    /// The bits in reach of each group.
    in_reach: Vec<u8x16>,
    groups: Branchless<u16>,
    words: Branchless<u16>,
    cued: Branchless<Candidates>,
}

impl Sieve {
    /// The candidates of a piece, in the order of their words. `hidings` are the ways in which its
    /// text was hidden.
    pub fn sift(
        &mut self,
        (tables, triggers, piece): (&Tables, &Triggers, &Piece),
        hidings: u8,
        budget: &Budget,
    ) -> &[Candidates] {
        let (index, everywhere) = (
            &tables.book.index,
            vector(1 << ALWAYS | u128::from(hidings)),
        );
        // Distances double where each character is a word, and so do the groups.
        match piece.words.largest_scale() {
            1 => self.screen::<GROUP>(triggers, piece, everywhere),
            _ => self.screen::<{ 2 * GROUP }>(triggers, piece, everywhere),
        };
        self.list_cued(index, piece, budget);
        self.cued.items()
    }

    fn screen<const N: usize>(&mut self, triggers: &Triggers, piece: &Piece, everywhere: u8x16) {
        let groups = piece.words.groups::<N>();
        self.sketch(triggers, groups);
        for &at in &piece.folded.at_signs {
            let word = piece.words.first_from(at.into()).saturating_sub(1);
            self.sketches
                .get_mut(REACH + word / N)
                .into_iter()
                .for_each(|it| it.has |= triggers.at_sign);
        }
        self.list_groups(triggers, everywhere);
        self.list_words(triggers, groups);
    }

    #[inline(never)]
    fn sketch<const N: usize>(
        &mut self,
        triggers: &Triggers,
        groups: &[[Meaning; N]],
    ) -> Option<()> {
        self.sketches
            .resize(groups.len() + 2 * REACH, Sketch::default());
        let (room, beyond) = self.sketches.get_mut(REACH..)?.split_last_chunk_mut()?;
        *beyond = [Sketch::default(); REACH];
        let sketches = triggers.sketches.as_slice();
        for (group, all) in groups.iter().zip(room) {
            let add =
                |all: Sketch, meaning: &Meaning| Some(all.with(sketches.get(meaning.class())?));
            *all = group.iter().try_fold(Sketch::default(), add)?;
        }
        Some(())
    }

    #[inline(never)]
    fn list_groups(&mut self, triggers: &Triggers, everywhere: u8x16) {
        let (windows, looked_for) = (
            self.sketches.array_windows::<{ 2 * REACH + 1 }>(),
            triggers.looked_for,
        );
        self.in_reach.resize(windows.len(), u8x16::ZERO);
        let mut passed = self.groups.fill(windows.len());
        for (group, (near, in_reach)) in windows.zip(&mut self.in_reach).enumerate() {
            let found = near
                .iter()
                .zip(looked_for)
                .map(|(sketch, bits)| sketch.has & bits);
            *in_reach = found.fold(everywhere, |all, bits| all | bits);
            passed.push_if(group as u16, any(near[REACH].wants & *in_reach));
        }
    }

    #[inline(never)]
    fn list_words<const N: usize>(
        &mut self,
        triggers: &Triggers,
        groups: &[[Meaning; N]],
    ) -> Option<()> {
        let (listed, sketches) = (self.groups.items(), triggers.sketches.as_slice());
        let mut passed = self.words.fill(N * listed.len());
        for group in listed.iter().map(|&group| usize::from(group)) {
            let in_reach = *self.in_reach.get(group)?;
            for (at, meaning) in groups.get(group)?.iter().enumerate() {
                passed.push_if(
                    (N * group + at) as u16,
                    any(sketches.get(meaning.class())?.wants & in_reach),
                );
            }
        }
        Some(())
    }

    #[inline(never)]
    fn list_cued(&mut self, index: &Index, piece: &Piece, budget: &Budget) -> Option<()> {
        let meanings = members(piece.words.meanings(), self.words.items());
        let steps = meanings
            .map(|it| index.class_openers.range(it.class()).len().div_ceil(CUES))
            .sum();
        let is_affordable = budget.spend(CUES_COST * steps);
        let mut passed = self.cued.fill(if is_affordable { steps } else { 0 });
        is_affordable.then_some(())?;
        let doublings = piece.words.largest_scale().ilog2();
        for &word in self.words.items() {
            let (meaning, cues) = (
                piece.words.meanings().get(usize::from(word))?,
                piece.cues(word)?,
            );
            let in_reach = *self
                .in_reach
                .get((usize::from(word) / GROUP) >> doublings)?;
            let openers = index.class_openers.range(meaning.class());
            for first in openers.clone().step_by(CUES) {
                let places = index.cue_places.get(first..)?.first_chunk::<CUES>()?;
                let wanted = index.cues.get(first..)?.first_chunk::<CUES>()?;
                let same = |at| {
                    cues.shuffle(load(places, at))
                        .simd_eq(load(wanted, at))
                        .to_bitmask()
                        << at
                };
                let bits =
                    (same(0) | same(16)) & !(u64::MAX << (openers.end - first).min(CUES)) as u32;
                passed.push_if(
                    Candidates {
                        word,
                        bits,
                        first: first as u32,
                        in_reach,
                    },
                    bits != 0,
                );
            }
        }
        Some(())
    }
}

#[inline(always)]
fn any(bits: u8x16) -> bool {
    bits.simd_eq(u8x16::ZERO).to_bitmask() != 0xFFFF
}
