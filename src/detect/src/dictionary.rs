//! Gives each word of a text its meaning, in two loads and without a branch.
//!
//! Each step is a loop of its own, since the processor overlaps more loads in a short one.

use std::mem::take;

use bytemuck::cast;

use mcp_shield_rulebook::key::{BELOW_SLOT, COVERED, ENDS, SLOTS, SPREAD, TAG_BYTE, slot};
use mcp_shield_rulebook::{Index, PAIR_PLACES, Pair};
use wide::{ShuffleExt, i16x8, u8x16, u32x4, u64x2};

use crate::piece::PADDED;

/// What a word may be, given the word before it.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Meaning(u16);

impl Meaning {
    #[inline(always)]
    pub fn class(self) -> usize {
        self.0.into()
    }
}

/// A meaning in the lower half, and a row of pairs in the upper. A word has the row that it starts,
/// and a pair the row that it is in, so one comparison says whether a pair is the one at hand.
type Entry = u32;

const NO_PAIR: Entry = Entry::MAX;
/// Words that go through the steps together.
const BATCH: usize = 1024;

fn entry(class: u16, row: u16) -> Entry {
    u32::from(row) << 16 | u32::from(class)
}

pub(crate) struct Dictionary {
    weights: u64,
    words: Box<[Entry; SLOTS]>,
    pairs: Box<[Entry; PAIR_PLACES]>,
}

/// Room for a batch of words, after a place for the one before it.
pub(crate) struct Batch(Box<[Entry; 1 + BATCH]>);

impl Default for Batch {
    fn default() -> Batch {
        Batch(bytemuck::zeroed_box())
    }
}

impl Dictionary {
    /// Takes the lists of `index` that it replaces.
    pub fn new(index: &mut Index) -> Option<Dictionary> {
        let mut words: Box<[Entry; SLOTS]> = bytemuck::zeroed_box();
        let (rows, mut slot) = (take(&mut index.rows), 0);
        for (distance, word) in take(&mut index.slots) {
            slot += distance as usize;
            *words.get_mut(slot)? = entry(word, *rows.get(usize::from(word))?);
        }
        let mut pairs = vec![NO_PAIR; PAIR_PLACES];
        for (place, Pair { row, class }) in pairs.iter_mut().zip(take(&mut index.pairs)) {
            *place = if class == 0 {
                NO_PAIR
            } else {
                entry(class, row)
            };
        }
        Some(Dictionary {
            weights: index.weights,
            words,
            pairs: pairs.try_into().ok()?,
        })
    }

    /// Writes the tags and meanings of the words at `starts`.
    pub fn look_up(
        &self,
        (keys, starts): (&[u8; PADDED], &[[u16; 8]]),
        Batch(batch): &mut Batch,
        (tags, meanings): (&mut [[u8; 8]], &mut [[Meaning; 8]]),
    ) -> Option<()> {
        let rooms = tags
            .chunks_mut(BATCH / 8)
            .zip(meanings.chunks_mut(BATCH / 8));
        let mut previous = 0;
        for (starts, (tags, meanings)) in starts.chunks(BATCH / 8).zip(rooms) {
            let with_previous = batch.get_mut(..=8 * starts.len())?;
            let (first, entries) = with_previous.split_first_mut()?;
            *first = previous;
            self.hash(keys, starts, entries.as_chunks_mut().0, tags);
            self.fetch(entries.as_chunks_mut().0);
            previous = *entries.last()?;
            self.find_pairs(with_previous, meanings);
        }
        Some(())
    }

    /// The vector form of [`key`](mcp_shield_rulebook::key::key) and [`hash`](mcp_shield_rulebook::key::hash).
    #[inline(never)]
    fn hash(
        &self,
        keys: &[u8; PADDED],
        starts: &[[u16; 8]],
        hashes: &mut [[u32; 8]],
        tags: &mut [[u8; 8]],
    ) {
        let tag_bytes: [u8; 8] = std::array::from_fn(|word| (4 * word + TAG_BYTE) as u8);
        let constants = [
            ENDS,
            COVERED,
            self.weights,
            cast([SPREAD; 2]),
            cast(tag_bytes),
        ]
        .map(u64x2::splat);
        // Hidden from the compiler, constants stay in registers: see `ByteRange`.
        let [ends, covered, weights, spread, tag_bytes] = *std::hint::black_box(&constants);
        let key_bytes = |start: u16| {
            let bytes = keys.get(usize::from(start)..).and_then(<[u8]>::first_chunk);
            bytes.copied().map_or(0, u64::from_le_bytes)
        };
        let halves = |starts: [u16; 2]| {
            let bytes = u64x2::from_array(starts.map(key_bytes));
            let keys = bytes & ((!bytes & ends) + u64x2::splat(u64::MAX)) & covered;
            cast::<_, [u32; 4]>(cast::<_, i16x8>(keys).dot(cast(weights)))
        };
        let four = |[first, second]: [[u16; 2]; 2]| {
            let ([a, b, c, d], [e, f, g, h]) = (halves(first), halves(second));
            let sums = u32x4::from_array([a, c, e, g]) + u32x4::from_array([b, d, f, h]);
            sums * cast::<_, u32x4>(spread)
        };
        for ((&starts, hashes), tags) in starts.iter().zip(hashes).zip(tags) {
            let [first, second] = cast(starts);
            let both: [u8x16; 2] = cast([four(first), four(second)]);
            let [eight, _] = cast(both.shuffle(cast::<_, u8x16>(tag_bytes)));
            (*hashes, *tags) = (cast(both), eight);
        }
    }

    /// Replaces hashes with the entries of their words.
    #[inline(never)]
    fn fetch(&self, hashes: &mut [[u32; 8]]) {
        let words = &*self.words;
        for group in hashes {
            for hash in group {
                *hash = words
                    .get((*hash >> BELOW_SLOT) as usize)
                    .copied()
                    .unwrap_or(0);
            }
        }
    }

    /// `entries` start with that of the word before the first.
    #[inline(never)]
    fn find_pairs(&self, entries: &[Entry], meanings: &mut [[Meaning; 8]]) {
        let pairs = &*self.pairs;
        let four = |previous: u32x4, words: u32x4| {
            let rows = previous >> 16_u32;
            let [a, _, b, _, c, _, d, _] = cast::<_, [u16; 8]>(rows + words);
            let pair = |place: u16| {
                pairs
                    .get(usize::from(place) % PAIR_PLACES)
                    .copied()
                    .unwrap_or(NO_PAIR)
            };
            let found = u32x4::from_array([pair(a), pair(b), pair(c), pair(d)]);
            cast::<_, [u16; 8]>((found >> 16_u32).simd_eq(rows).select(found, words))
        };
        let words = entries.get(1..).unwrap_or_default().as_chunks::<8>().0;
        for ((&previous, &words), meanings) in
            entries.as_chunks::<8>().0.iter().zip(words).zip(meanings)
        {
            let ([previous, more_previous], [words, more_words]) = (cast(previous), cast(words));
            let [a, _, b, _, c, _, d, _] = four(previous, words);
            let [e, _, f, _, g, _, h, _] = four(more_previous, more_words);
            *meanings = cast([a, b, c, d, e, f, g, h]);
        }
    }

    /// The plain twin of [`Dictionary::look_up`], for one word and the one before it.
    #[cfg(test)]
    pub fn after(&self, previous: u64, key: u64) -> Meaning {
        let row = self.words[slot(previous, self.weights)] >> 16;
        let pair = self.pairs[row as usize + self.alone(key).class()];
        if pair >> 16 == row {
            Meaning(pair as u16)
        } else {
            self.alone(key)
        }
    }

    /// The meaning of a word on its own.
    #[inline]
    pub fn alone(&self, key: u64) -> Meaning {
        Meaning(
            self.words
                .get(slot(key, self.weights))
                .map_or(0, |&entry| entry as u16),
        )
    }
}
