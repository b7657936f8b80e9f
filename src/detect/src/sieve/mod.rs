//! Narrows the words of a piece down to the few phrases and literals that are worth comparing.
//!
//! One word in six anchors some rule, at random, and a mispredicted branch costs as much as looking
//! up ten. So each stage is a loop with next to no branches. They list:
//!
//! 1. the words that pass the [screen](mcp_shield_rulebook::screen),
//! 2. the phrases and literals whose [cue](mcp_shield_rulebook::cue) such a word has,
//! 3. what each of those can start there, less the weak signs that cannot add up to a finding.

mod openers;
mod screen;
mod signs;
#[cfg(test)]
mod tests;
mod triggers;

use mcp_shield_rulebook::Book;
use mcp_shield_rulebook::screen::ALWAYS;
use wide::u8x16;

use crate::branchless::Branchless;
use crate::budget::Budget;
use crate::piece::{Piece, any};
use openers::{Opener, STEP};
use screen::Screen;
use triggers::vector;
pub(crate) use triggers::{Task, Triggers};

/// The work of comparing a word's cues with one step's worth of others.
const STEP_COST: usize = 3;
/// The work of testing one row of triggers.
const ROW_COST: usize = 6;

/// Something that is worth trying at a word.
#[derive(Clone, Copy, Default)]
pub(crate) struct Candidate {
    pub word: u16,
    /// The phrase or literal whose key word that may be. Literals are numbered after the phrases.
    pub opener: u16,
    /// What [`Triggers::task`] takes.
    pub trigger: u16,
    is_lonely: bool,
}

/// The lists between the stages.
#[derive(Default)]
pub(crate) struct Sieve {
    screen: Screen,
    /// The cues of each word that passed the screen.
    cues: Branchless<u8x16>,
    /// Words, each with the place of an opener.
    cued: Branchless<(u16, u32)>,
    /// Those of the rules without weak signs, and those of the others.
    candidates: [Branchless<Candidate>; 2],
}

impl Sieve {
    /// The candidates of a piece. Each rule has its own in one list, in the order of their words.
    /// `hidings` are the ways in which the text was hidden.
    pub fn sift(
        &mut self,
        (book, triggers): (&Book, &Triggers),
        piece: &Piece,
        hidings: u8,
        budget: &Budget,
    ) -> [&[Candidate]; 2] {
        self.screen.run(triggers, piece, hidings);
        self.describe(piece);
        self.list_cued(triggers, piece, budget);
        self.list_candidates(triggers, budget);
        let ([_, signs], scale) = (&mut self.candidates, piece.words.largest_scale());
        signs::mark_lonely(signs.items_mut(), (book, triggers), scale, budget);
        signs.retain(|candidate| !candidate.is_lonely);
        self.candidates.each_ref().map(Branchless::items)
    }

    #[inline(never)]
    fn describe(&mut self, piece: &Piece) -> Option<()> {
        let words = self.screen.words();
        for (&word, cues) in words.iter().zip(self.cues.overwrite(words.len())) {
            *cues = piece.cues(word)?;
        }
        Some(())
    }

    #[inline(never)]
    fn list_cued(&mut self, triggers: &Triggers, piece: &Piece, budget: &Budget) -> Option<()> {
        let (meanings, in_reach) = (piece.words.meanings(), self.screen.in_reach());
        let (screened, mut steps) = (*std::hint::black_box(&vector(!(1 << ALWAYS))), 0);
        self.cued.clear();
        for (&word, &cues) in self.screen.words().iter().zip(self.cues.items()) {
            let &meaning = meanings.get(usize::from(word))?;
            let found = triggers.sketches.get(meaning.class())?.wants & in_reach(word)?;
            let mut range = triggers.openers.range(meaning, any(found & screened))?;
            loop {
                let bits = triggers.openers.cued(range.clone(), cues)?;
                self.cued
                    .push_each::<2>(bits.into(), |at| (word, range.start as u32 + at));
                (range.start, steps) = (range.start + STEP, steps + 1);
                if range.is_empty() {
                    break;
                }
            }
        }
        budget.spend(STEP_COST * steps);
        Some(())
    }

    #[inline(never)]
    fn list_candidates(&mut self, triggers: &Triggers, budget: &Budget) -> Option<()> {
        self.candidates.iter_mut().for_each(Branchless::clear);
        budget
            .spend(ROW_COST * self.cued.items().len())
            .then_some(())?;
        let in_reach = self.screen.in_reach();
        for &(word, place) in self.cued.items() {
            let Opener { number, row } = triggers.openers.at(place)?;
            let row = triggers.rows.get(usize::from(row))?;
            let candidate = |at| Candidate {
                word,
                opener: number,
                trigger: row.first + at as u16,
                is_lonely: false,
            };
            let list = self.candidates.get_mut(usize::from(row.has_signs))?;
            list.push_each::<2>(row.passing(in_reach(word)?).into(), candidate);
        }
        Some(())
    }
}
