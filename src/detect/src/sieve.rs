//! Narrows the words of a piece down to the few places where a rule is worth trying.
//!
//! About one word in eight anchors some rule, at random, and a mispredicted branch costs as much as
//! looking up three words. So each stage is a loop without branches that writes every item to a
//! list and counts only those that it keeps:
//!
//! 1. the words that have triggers,
//! 2. each trigger of those words,
//! 3. the triggers whose most telling other term may be near.

use std::ops::Range;

use mcp_shield_rulebook::{Book, Carrier, Need};

use crate::budget::Budget;
use crate::piece::Words;
use crate::tables::Tables;

/// Words that go through the stages together.
const BATCH: usize = 256;
/// Triggers that are copied, and words that are searched, in one step.
const STEP: usize = 8;
/// The work of taking one trigger through the stages.
const TRIGGER_COST: usize = 4;
/// Shifts a set of carriers to those for which a trigger is tried in hidden text only.
const HIDDEN: u32 = 4;

/// What a word can start.
#[derive(Clone, Copy)]
pub(crate) enum Task {
    Alternative(u16),
    Literal(u16),
    /// Compare with the term whose phrases hide an element.
    Style(u16),
}

struct Trigger {
    task: Task,
    carriers: u8,
    /// Its first need, with a range that covers at least a step.
    need: Need,
}

/// Every task, by the profile of the words that start it.
pub(crate) struct Triggers {
    all: Vec<Trigger>,
    /// The triggers of each profile, as a range of `lists`.
    ranges: Vec<(u32, u32)>,
    lists: Vec<u16>,
}

impl Triggers {
    pub fn new(book: &Book) -> Triggers {
        let mut all = Vec::new();
        let mut by_term = vec![Vec::new(); book.terms.len()];
        let mut add = |task, carriers, term: u16, need: Option<&Need>| {
            by_term
                .get_mut(usize::from(term))
                .into_iter()
                .for_each(|it| it.push(all.len() as u16));
            let need = need.copied().unwrap_or(Need {
                term,
                before: 0,
                after: 0,
            });
            all.push(Trigger {
                task,
                carriers,
                need,
            });
        };
        for (id, alternative) in (0..)
            .zip(&book.alternatives)
            .filter(|(_, it)| it.is_trigger)
        {
            let is_hidden = book
                .rules
                .get(usize::from(alternative.rule))
                .is_some_and(|it| it.hidden_in != 0);
            let carriers =
                (alternative.carriers & ((1 << HIDDEN) - 1)) << (HIDDEN * u32::from(is_hidden));
            let anchor = alternative
                .steps
                .get(usize::from(alternative.anchor))
                .map_or(0, |it| it.term);
            add(
                Task::Alternative(id),
                carriers,
                anchor,
                alternative.needs.first(),
            );
        }
        book.hidden_style
            .into_iter()
            .for_each(|term| add(Task::Style(term), u8::MAX, term, None));

        let first_literal = all.len() as u16;
        let need = Need {
            term: ANY_TERM,
            before: 0,
            after: 0,
        };
        let literal = |(id, _)| Trigger {
            task: Task::Literal(id),
            carriers: u8::MAX,
            need,
        };
        all.extend((0..).zip(&book.literals).map(literal));
        let (mut ranges, mut lists) = (Vec::new(), Vec::new());
        for profile in &book.index.profiles {
            let start = lists.len();
            lists.extend(
                profile
                    .terms
                    .iter()
                    .filter_map(|&term| by_term.get(usize::from(term)))
                    .flatten(),
            );
            lists.extend(
                profile
                    .literals
                    .iter()
                    .map(|literal| first_literal + literal),
            );
            ranges.push((start as u32, (lists.len() - start) as u32));
        }
        lists.extend([0; STEP]);
        Triggers { all, ranges, lists }
    }

    pub fn exist_for(&self, profile: u16) -> bool {
        self.ranges
            .get(usize::from(profile))
            .is_some_and(|&(_, length)| length > 0)
    }
}

/// The need of a trigger that needs nothing.
const ANY_TERM: u16 = u16::MAX;

/// The lists between the stages. An item is a word in its upper half and a trigger in its lower.
#[derive(Default)]
pub(crate) struct Sieve {
    candidates: Vec<u32>,
}

/// What is sieved, and for which rules.
pub(crate) struct Sifting<'a> {
    pub tables: &'a Tables,
    pub words: &'a Words,
    pub budget: &'a Budget,
    pub carrier: Carrier,
    pub may_be_hidden: bool,
}

impl Sieve {
    /// Calls `found` with each task that is worth trying at one of the words in `range`, in order.
    pub fn sift(
        &mut self,
        sifting: &Sifting,
        range: Range<usize>,
        mut found: impl FnMut(Task, usize),
    ) {
        for first in range.clone().step_by(BATCH) {
            sifting.list_triggers(first..range.end.min(first + BATCH), &mut self.candidates);
            if !sifting.budget.spend(TRIGGER_COST * self.candidates.len()) {
                return;
            }
            sifting.keep_likely(&mut self.candidates);
            for &candidate in &self.candidates {
                if let Some((trigger, word)) = sifting.unpack(candidate) {
                    found(trigger.task, word);
                }
            }
        }
    }
}

impl Sifting<'_> {
    #[inline(always)]
    fn unpack(&self, candidate: u32) -> Option<(&Trigger, usize)> {
        Some((
            self.tables.triggers.all.get(candidate as usize & 0xFFFF)?,
            candidate as usize >> 16,
        ))
    }

    #[inline(never)]
    fn list_triggers(&self, batch: Range<usize>, candidates: &mut Vec<u32>) -> Option<()> {
        let Triggers { ranges, lists, .. } = &self.tables.triggers;
        let meanings = self.words.meanings().get(batch.clone())?;
        let (mut anchors, mut count) = ([0_u8; BATCH], 0);
        for (word, meaning) in meanings.iter().enumerate() {
            *anchors.get_mut(count % BATCH)? = word as u8;
            count += usize::from(meaning.has_triggers());
        }
        candidates.clear();
        for &word in anchors.get(..count)? {
            let &(start, length) = ranges.get(meanings.get(usize::from(word))?.profile())?;
            let (word, end) = (
                (batch.start as u32 + u32::from(word)) << 16,
                candidates.len() + length as usize,
            );
            let mut triggers = lists.get(start as usize..)?;
            while candidates.len() < end {
                let (step, rest) = triggers.split_first_chunk::<STEP>()?;
                candidates.extend(step.map(|trigger| word | u32::from(trigger)));
                triggers = rest;
            }
            candidates.truncate(end);
        }
        Some(())
    }

    #[inline(never)]
    fn keep_likely(&self, candidates: &mut Vec<u32>) -> Option<()> {
        let carriers =
            self.carrier.bit() | self.carrier.bit() << (HIDDEN * u32::from(self.may_be_hidden));
        let mut kept = 0;
        for at in 0..candidates.len() {
            let candidate = *candidates.get(at)?;
            let (trigger, word) = self.unpack(candidate)?;
            let is_likely = self.may_meet(trigger.need, word) | (trigger.need.term == ANY_TERM);
            *candidates.get_mut(kept)? = candidate;
            kept += usize::from(is_likely & (trigger.carriers & carriers != 0));
        }
        candidates.truncate(kept);
        Some(())
    }

    /// Searches whole steps, and so may see a word or two that are out of range.
    #[inline(always)]
    fn may_meet(&self, need: Need, word: usize) -> bool {
        let range = self.words.around(word, need);
        let (mut bits, mut at) = (0, range.start);
        while let Some(step) = self.words.step_from::<STEP>(at) {
            let terms = step
                .iter()
                .filter_map(|meaning| self.tables.terms.get(meaning.profile()));
            bits = terms.fold(bits, |bits, terms| bits | terms.byte(need.term));
            at += STEP;
            if at >= range.end {
                break;
            }
        }
        bits >> (need.term % 8) & 1 != 0
    }
}
