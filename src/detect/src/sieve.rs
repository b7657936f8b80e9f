//! Narrows the words of a piece down to the few places where a rule is worth trying.
//!
//! About one word in eight anchors some rule, at random, and a mispredicted branch costs as much as
//! looking up three words. So each stage is a loop without branches. They list:
//!
//! 1. the words that have triggers,
//! 2. each trigger of those words,
//! 3. the triggers whose first need may be met, going by a sketch of each group of words.

use std::ops::Range;

use wide::{u8x16, u32x4};

use crate::bits::Bits;
use crate::budget::Budget;
use crate::dictionary::Meaning;
use crate::piece::{Words, write_positions};
use crate::tables::Tables;
use crate::triggers::{Audience, STEP, Sketch, Task};

/// Words that go through the stages together.
const BATCH: usize = 1024;
/// Words that share a sketch.
const GROUP: usize = 8;
/// Groups that are looked at for one trigger. A need that spans more is taken as met.
const REACH: usize = 5;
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
    /// The range starts with a whole group.
    pub fn sift(
        &mut self,
        (tables, words, budget): (&Tables, &Words, &Budget),
        audience: Audience,
        range: Range<usize>,
        mut found: impl FnMut(Task, usize),
    ) -> Option<()> {
        self.groups.clear();
        let is_latin = words.is_latin();
        for first in (range.start / GROUP * GROUP..range.end).step_by(BATCH) {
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
            for candidates in self.candidates.get(..listed)?.chunks(64) {
                let mut likely = self.likely(tables, words, is_latin, candidates)?;
                while let Some(&candidate) = candidates.get(likely.trailing_zeros() as usize) {
                    found(
                        tables.triggers.all.get(candidate as usize & 0xFFFF)?.task,
                        candidate as usize >> 16,
                    );
                    likely &= likely - 1;
                }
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
        self.anchors.resize(2 * BATCH, 0);
        let groups = words
            .groups()
            .get(batch.start / GROUP..batch.end.div_ceil(GROUP))?;
        let add =
            |bits: u64, &group: &_| bits << 8 | u64::from(Meaning::have_triggers(group, audience));
        let bits = groups
            .chunks(8)
            .map(|groups| groups.iter().rev().fold(0, add));
        let count = write_positions(bits, batch.start as u16, &mut self.anchors);
        let beyond = self
            .anchors
            .get(..count)?
            .iter()
            .rev()
            .take_while(|&&word| usize::from(word) >= batch.end);
        Some(count - beyond.count())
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
        self.groups.extend([Sketch::of([]); REACH]);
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

    /// A bit for each of up to 64 candidates whose first need may be met.
    #[inline(never)]
    fn likely(
        &self,
        tables: &Tables,
        words: &Words,
        is_latin: bool,
        candidates: &[u32],
    ) -> Option<u64> {
        let (triggers, groups) = (tables.triggers.all.as_slice(), self.groups.as_slice());
        let mut likely = 0;
        for &candidate in candidates.iter().rev() {
            let [bit, before, after, _] = triggers
                .get(candidate as usize & 0xFFFF)?
                .need
                .to_le_bytes();
            let word = candidate as usize >> 16;
            let scale = if is_latin { 1 } else { words.scale(word) };
            let first = word.saturating_sub(usize::from(before) * scale) / GROUP;
            let last = (word + usize::from(after) * scale) / GROUP;
            let near = groups.get(first..)?.first_chunk::<REACH>()?;
            let mut bytes = 0;
            for group in near.iter().rev() {
                bytes = bytes << 8 | u64::from(*group.0.get(usize::from(bit / 8))?);
            }
            // The group after those is taken to hold the need.
            let holding = bytes >> (bit % 8) & u64::from_le_bytes([1; 8]) | 1 << (8 * REACH);
            let nearest = first + holding.trailing_zeros() as usize / 8;
            likely = likely << 1 | u64::from(nearest <= last);
        }
        Some(likely)
    }
}
