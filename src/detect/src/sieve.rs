//! Narrows the words of a piece down to the few places where a rule is worth trying.
//!
//! About one word in eight anchors some rule, at random, and a mispredicted branch costs as much as
//! looking up three words. So each stage is a loop without branches that writes every item to a
//! list and counts only those that it keeps:
//!
//! 1. the words that have triggers,
//! 2. each trigger of those words,
//! 3. the triggers whose first need may be met, going by a sketch of each group of words.

use std::ops::Range;

use wide::{u8x16, u32x4};

use crate::bits::Bits;
use crate::budget::Budget;
use crate::piece::Words;
use crate::tables::Tables;
use crate::triggers::{Audience, STEP, Sketch, Task};

/// Words that go through the stages together.
const BATCH: usize = 1024;
/// Words that share a sketch.
const GROUP: usize = 8;
/// Groups that are looked at for one trigger. A need that spans more is taken as met.
const SAMPLES: usize = 5;
/// The work of taking one trigger through the stages.
const TRIGGER_COST: usize = 3;

/// The lists between the stages.
#[derive(Default)]
pub(crate) struct Sieve {
    groups: Vec<Sketch>,
    anchors: Vec<u16>,
    /// Each is a word in its upper half and a trigger in its lower.
    candidates: Vec<u32>,
}

impl Sieve {
    /// Calls `found` with each task that is worth trying at one of the words in `range`, in order.
    pub fn sift(
        &mut self,
        (tables, words, budget): (&Tables, &Words, &Budget),
        audience: Audience,
        range: Range<usize>,
        mut found: impl FnMut(Task, usize),
    ) -> Option<()> {
        self.groups.clear();
        for first in range.clone().step_by(BATCH) {
            let anchors =
                self.list_anchors(words, audience, first..range.end.min(first + BATCH))?;
            if anchors == 0 {
                continue;
            }
            if self.groups.is_empty() {
                self.sketch_groups(tables, words);
            }
            let listed = self.list_triggers(tables, words, audience, anchors)?;
            budget.spend(TRIGGER_COST * listed).then_some(())?;
            let kept = self.keep_likely(tables, words, listed)?;
            for &candidate in self.candidates.get(..kept)? {
                found(
                    tables.triggers.all.get(candidate as usize & 0xFFFF)?.task,
                    candidate as usize >> 16,
                );
            }
        }
        Some(())
    }

    #[inline(never)]
    fn list_anchors(
        &mut self,
        words: &Words,
        audience: Audience,
        batch: Range<usize>,
    ) -> Option<usize> {
        self.anchors.resize(BATCH, 0);
        let (anchors, mut count) = (self.anchors.first_chunk_mut::<BATCH>()?, 0);
        for (word, meaning) in batch.clone().zip(words.meanings().get(batch)?) {
            *anchors.get_mut(count % BATCH)? = word as u16;
            count += usize::from(meaning.has_triggers(audience));
        }
        Some(count)
    }

    #[inline(never)]
    fn sketch_groups(&mut self, tables: &Tables, words: &Words) {
        let sketches = tables.triggers.sketches.as_slice();
        self.groups
            .extend(words.groups::<GROUP>().iter().map(|group| {
                let mut all = [u8x16::ZERO; 2];
                for sketch in group
                    .iter()
                    .map_while(|meaning| sketches.get(meaning.profile()))
                {
                    let ([low, high], [more_low, more_high]) =
                        (all, bytemuck::cast::<_, [u8x16; 2]>(sketch.0));
                    all = [low | more_low, high | more_high];
                }
                Bits(bytemuck::cast(all))
            }));
    }

    #[inline(never)]
    fn list_triggers(
        &mut self,
        tables: &Tables,
        words: &Words,
        audience: Audience,
        anchors: usize,
    ) -> Option<usize> {
        let (lists, meanings) = (
            tables.triggers.lists(&tables.book, audience)?,
            words.meanings(),
        );
        let mut count = 0;
        for &word in self.anchors.get(..anchors)? {
            let &(start, length) = lists
                .ranges
                .get(meanings.get(usize::from(word))?.profile())?;
            let (mut from, end) = (start as usize, count + length as usize);
            if self.candidates.len() < end + STEP {
                self.candidates.resize(2 * (end + STEP), 0);
            }
            let word = u32x4::splat(u32::from(word) << 16);
            while count < end {
                let step = lists
                    .items
                    .get(from..)?
                    .first_chunk::<STEP>()?
                    .map(u32::from);
                let step = bytemuck::cast::<_, [u32x4; 2]>(step).map(|triggers| triggers | word);
                *self
                    .candidates
                    .get_mut(count..)?
                    .first_chunk_mut::<STEP>()? = bytemuck::cast(step);
                (from, count) = (from + STEP, count + STEP);
            }
            count = end;
        }
        Some(count)
    }

    #[inline(never)]
    fn keep_likely(&mut self, tables: &Tables, words: &Words, listed: usize) -> Option<usize> {
        let (triggers, groups) = (tables.triggers.all.as_slice(), self.groups.as_slice());
        let (candidates, last_group) = (
            self.candidates.get_mut(..listed)?,
            groups.len().checked_sub(1)?,
        );
        let mut kept = 0;
        for at in 0..candidates.len() {
            let candidate = *candidates.get(at)?;
            let (trigger, word) = (
                triggers.get(candidate as usize & 0xFFFF)?,
                candidate as usize >> 16,
            );
            let scale = words.scale(word);
            let first = word.saturating_sub(usize::from(trigger.before) * scale) / GROUP;
            let last = last_group.min((word + usize::from(trigger.after) * scale) / GROUP);
            let middle = (first + last) / 2;
            let samples: [_; SAMPLES] = [
                first,
                (first + middle) / 2,
                middle,
                (middle + last).div_ceil(2),
                last,
            ];
            let mut bits = 0;
            for group in samples {
                bits |= groups.get(group)?.0.get(usize::from(trigger.bit / 8))?;
            }
            *candidates.get_mut(kept)? = candidate;
            kept +=
                usize::from(bits >> (trigger.bit % 8) & 1) | usize::from(last - first >= SAMPLES);
        }
        Some(kept)
    }
}
