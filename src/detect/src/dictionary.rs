//! Gives each word of a text its meaning, in three loads and without a branch.

use std::mem::take;

use mcp_shield_rulebook::key::{SLOTS, slot};
use mcp_shield_rulebook::{Index, MAX_CLASSES, MAX_PROFILES, Pair, Word};

use wide::u32x4;

use crate::triggers::{Audience, Triggers};

const CLASS_SHIFT: u32 = MAX_PROFILES.ilog2();
const AUDIENCE_SHIFT: u32 = CLASS_SHIFT + MAX_CLASSES.ilog2();

/// What a word may be, given the word before it. It packs a profile, a class, and the audiences for
/// which the profile has triggers.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Meaning(u32);

impl Meaning {
    #[inline(always)]
    pub fn profile(self) -> usize {
        self.0 as usize % MAX_PROFILES
    }

    #[inline(always)]
    pub fn class(self) -> usize {
        (self.0 >> CLASS_SHIFT) as usize % MAX_CLASSES
    }

    /// A bit for each of eight words that has triggers.
    #[inline(always)]
    pub fn have_triggers(group: [Meaning; 8], audience: Audience) -> u8 {
        let to_top = 31 - AUDIENCE_SHIFT - audience.bit().trailing_zeros();
        let [low, high] =
            bytemuck::cast::<_, [u32x4; 2]>(group).map(|it| (it << to_top).to_bitmask());
        (low | high << 4) as u8
    }
}

/// A meaning in the lower half. In the upper half, a word's number and row, or a pair's first word
/// and its row. One load fetches both, and one comparison says whether a pair is the one at hand.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry(u64);

impl Entry {
    const FREE: Entry = Entry(u64::MAX);

    fn new(meaning: Meaning, word: u16, row: u16) -> Entry {
        Entry(u64::from(row) << 48 | u64::from(word) << 32 | u64::from(meaning.0))
    }
}

pub(crate) struct Dictionary {
    multiplier: u64,
    by_slot: Box<[u16; SLOTS]>,
    words: Vec<Entry>,
    pairs: Vec<Entry>,
}

impl Dictionary {
    /// Takes the lists of `index` that it replaces.
    pub fn new(index: &mut Index, triggers: &Triggers) -> Option<Dictionary> {
        let mut by_slot: Box<[u16; SLOTS]> = bytemuck::zeroed_box();
        let mut slot = 0;
        for (distance, word) in take(&mut index.slots) {
            slot += distance as usize;
            *by_slot.get_mut(slot)? = word;
        }
        let (words, profiles) = (take(&mut index.words), take(&mut index.class_profiles));
        let audiences: Vec<_> = index
            .profiles
            .iter()
            .map(|it| triggers.audiences(it))
            .collect();
        let meaning = |class: u16| {
            let profile = profiles.get(usize::from(class)).copied().unwrap_or(0);
            let audiences = audiences
                .get(usize::from(profile))
                .map_or(0, |&it| u32::from(it));
            Meaning(
                audiences << AUDIENCE_SHIFT | u32::from(class) << CLASS_SHIFT | u32::from(profile),
            )
        };
        let pair = |Pair { first, class }| match words.get(usize::from(first)) {
            Some(word) if class != 0 => Entry::new(meaning(class), first, word.row),
            _ => Entry::FREE,
        };
        let beyond = std::iter::repeat_n(Entry::FREE, words.len());
        let word = |(number, word): (u16, &Word)| Entry::new(meaning(word.class), number, word.row);
        Some(Dictionary {
            multiplier: index.multiplier,
            by_slot,
            words: (0..).zip(&words).map(word).collect(),
            pairs: take(&mut index.pairs)
                .into_iter()
                .map(pair)
                .chain(beyond)
                .collect(),
        })
    }

    /// A function from a key to the number of its word, which [`Dictionary::resolve`] then replaces.
    /// The processor overlaps more loads when the two are separate loops.
    #[inline(always)]
    pub fn words(&self) -> impl Fn(u64) -> Meaning {
        let (multiplier, by_slot) = (self.multiplier, &*self.by_slot);
        move |key| {
            Meaning(
                by_slot
                    .get(slot(key, multiplier))
                    .map_or(0, |&word| word.into()),
            )
        }
    }

    /// Turns the numbers of a text's words into their meanings.
    #[inline(never)]
    pub fn resolve<const N: usize>(&self, groups: &mut [[Meaning; N]]) -> Option<()> {
        let (words, pairs, mut previous) = (self.words.as_slice(), self.pairs.as_slice(), 0_u32);
        for group in groups {
            for Meaning(word) in group {
                let &Entry(alone) = words.get(*word as usize)?;
                let &Entry(paired) = pairs.get(((previous >> 16) + *word) as usize)?;
                let is_pair = (paired >> 32) as u32 == previous;
                previous = (alone >> 32) as u32;
                *word = std::hint::select_unpredictable(is_pair, paired as u32, alone as u32);
            }
        }
        Some(())
    }

    /// The meaning of a word on its own.
    #[inline]
    pub fn alone(&self, key: u64) -> Meaning {
        let Meaning(word) = self.words()(key);
        Meaning(
            self.words
                .get(word as usize)
                .map_or(0, |&Entry(alone)| alone as u32),
        )
    }
}
