//! Narrows the words of a piece down to the few phrases and literals that are worth comparing.
//!
//! One word in ten anchors some rule, at random, and a mispredicted branch costs as much as looking
//! up ten. So each stage is a loop without branches. They list:
//!
//! 1. the groups of words that pass the [screen](mcp_shield_rulebook::screen),
//! 2. the words in those that pass it,
//! 3. those of them that have the [cue](mcp_shield_rulebook::cue) of a phrase or literal.

mod openers;
#[cfg(test)]
mod tests;
mod triggers;

use mcp_shield_rulebook::screen::{ALWAYS, BEFORE_AT_SIGN, GROUP, REACH};
use wide::u8x16;

use crate::branchless::Branchless;
use crate::budget::Budget;
use crate::credential::AT_SIGN_WITHIN;
use crate::dictionary::Meaning;
use crate::piece::{Piece, any};
pub(crate) use openers::Opener;
use openers::STEP;
use triggers::{Sketch, vector};
pub(crate) use triggers::{Task, Trigger, Triggers};

/// The work of comparing a word's cues with one step's worth of others.
const STEP_COST: usize = 4;

/// A word that may be the key word of some phrases or literals.
#[derive(Clone, Copy, Default)]
pub(crate) struct Candidate {
    pub word: usize,
    openers: (usize, usize),
    cues: u8x16,
    /// The bits of the screen that are in the word's reach.
    pub in_reach: u8x16,
}

impl Candidate {
    #[inline]
    pub fn openers<'a>(
        &self,
        triggers: &'a Triggers,
        budget: &Budget,
    ) -> impl Iterator<Item = Opener> + use<'a> {
        let range = self.openers.0..self.openers.1;
        budget.spend(STEP_COST * range.len().div_ceil(STEP));
        triggers.openers.all_cued(range, self.cues)
    }
}

/// The lists between the stages.
#[derive(Default)]
pub(crate) struct Sieve {
    /// 1 if each two groups count as one, else 0.
    doublings: u32,
    /// The sketch of each group, with [`REACH`] empty ones at each end.
    sketches: Vec<Sketch>,
    /// The bits in reach of each group.
    in_reach: Vec<u8x16>,
    groups: Branchless<u16>,
    words: Branchless<u16>,
    cued: Branchless<Candidate>,
}

impl Sieve {
    /// The candidates of a piece, in the order of their words. `hidings` are the ways in which its
    /// text was hidden.
    pub fn sift(
        &mut self,
        triggers: &Triggers,
        piece: &Piece,
        hidings: u8,
        budget: &Budget,
    ) -> &[Candidate] {
        // Distances double where each character is a word, and so do the groups.
        self.doublings = piece.words.largest_scale().ilog2();
        self.sketch(triggers, piece.words.groups());
        self.add_at_signs(triggers, piece);
        self.list_groups(triggers, vector(1 << ALWAYS | u128::from(hidings)));
        self.list_words(triggers, piece.words.groups());
        budget.spend(STEP_COST * self.words.items().len());
        self.list_cued(triggers, piece);
        self.cued.items()
    }

    /// An `@` is no word, but addresses and passwords in URLs need one.
    fn add_at_signs(&mut self, triggers: &Triggers, piece: &Piece) -> Option<()> {
        let group_size = GROUP << self.doublings;
        let group_before =
            |at: usize| REACH + piece.words.first_from(at).saturating_sub(1) / group_size;
        let at_signs = piece.folded.at_signs.iter().map(|&at| usize::from(at));
        for at in at_signs.clone() {
            self.sketches.get_mut(group_before(at))?.has |= triggers.at_sign;
        }
        // One may also lie beyond a piece that is cut from a longer text.
        let (length, mut done) = (piece.folded.text().len(), 0);
        for at in at_signs.chain(piece.is_cut.then_some(length)) {
            let groups =
                group_before(at.saturating_sub(AT_SIGN_WITHIN)).max(done)..group_before(at) + 1;
            done = groups.end;
            for sketch in self.sketches.get_mut(groups)? {
                sketch.has |= vector(1 << BEFORE_AT_SIGN);
            }
        }
        Some(())
    }

    #[inline(never)]
    fn sketch(&mut self, triggers: &Triggers, groups: &[[Meaning; GROUP]]) -> Option<()> {
        self.sketches
            .resize(REACH + groups.len(), Sketch::default());
        let (room, sketches) = (
            self.sketches.get_mut(REACH..)?,
            triggers.sketches.as_slice(),
        );
        for (group, all) in groups.iter().zip(&mut *room) {
            let add =
                |all: Sketch, meaning: &Meaning| Some(all.with(sketches.get(meaning.class())?));
            *all = group.iter().try_fold(Sketch::default(), add)?;
        }
        if self.doublings == 1 {
            for double in 0..groups.len() / 2 {
                *room.get_mut(double)? = room.get(2 * double)?.with(room.get(2 * double + 1)?);
            }
            self.sketches.truncate(REACH + groups.len() / 2);
        }
        self.sketches.extend([Sketch::default(); REACH]);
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
    fn list_words(&mut self, triggers: &Triggers, groups: &[[Meaning; GROUP]]) -> Option<()> {
        let (listed, sketches, doublings) = (
            self.groups.items(),
            triggers.sketches.as_slice(),
            self.doublings,
        );
        let mut passed = self.words.fill((GROUP * listed.len()) << doublings);
        for listed in listed.iter().map(|&group| usize::from(group)) {
            let in_reach = *self.in_reach.get(listed)?;
            for group in listed << doublings..(listed + 1) << doublings {
                for (at, meaning) in groups.get(group)?.iter().enumerate() {
                    let wants = sketches.get(meaning.class())?.wants;
                    passed.push_if((GROUP * group + at) as u16, any(wants & in_reach));
                }
            }
        }
        Some(())
    }

    #[inline(never)]
    fn list_cued(&mut self, triggers: &Triggers, piece: &Piece) -> Option<()> {
        let (listed, meanings) = (self.words.items(), piece.words.meanings());
        let mut passed = self.cued.fill(listed.len());
        for &word in listed {
            let (cues, word) = (piece.cues(word)?, usize::from(word));
            let (&meaning, &in_reach) = (
                meanings.get(word)?,
                self.in_reach.get((word / GROUP) >> self.doublings)?,
            );
            let found = triggers.sketches.get(meaning.class())?.wants & in_reach;
            let range = triggers
                .openers
                .range(meaning, any(found & vector(!(1 << ALWAYS))))?;
            let passes = (triggers.openers.cued(range.clone(), cues)? != 0) | (range.len() > STEP);
            passed.push_if(
                Candidate {
                    word,
                    openers: (range.start, range.end),
                    cues,
                    in_reach,
                },
                passes,
            );
        }
        Some(())
    }
}
