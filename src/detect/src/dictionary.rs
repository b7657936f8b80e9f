//! Gives each word of a text its meaning, in two loads and without a branch.
//!
//! Each step is a loop of its own, since the processor overlaps more loads in a short one.

use std::mem::take;

use bytemuck::cast;
use mcp_shield_rulebook::key::{COVERED, ENDS, SLOTS, SPREAD, slot};
use mcp_shield_rulebook::{Index, Pair};
use wide::{i16x8, i32x4, u16x8, u64x2};

use crate::piece::{PADDED, moved_on};

/// What a word may be, given the word before it.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Meaning(u16);

impl Meaning {
    #[inline(always)]
    pub fn class(self) -> usize {
        self.0.into()
    }

    /// Whether the word may be in some vocabulary.
    #[inline]
    pub fn is_known(self) -> bool {
        self.0 != 0
    }
}

/// Two numbers for every index that there is, so that no load needs a bounds check.
type Table = [[u16; 2]; SLOTS];

/// Groups of eight words that go through the steps together.
const BATCH: usize = 128;

pub(crate) struct Dictionary {
    weights: u64,
    /// For each slot, its word and the row of the pairs that it starts.
    words: Box<Table>,
    /// For each row plus word, the second word of the pair that is there, and its class.
    pairs: Box<Table>,
}

/// Room for the places of a batch's pairs.
pub(crate) type Batch = [[u16; 8]; BATCH];

impl Dictionary {
    /// Takes the lists of `index` that it replaces.
    pub fn new(index: &mut Index) -> Option<Dictionary> {
        let [mut words, mut pairs]: [Box<Table>; 2] = [(); 2].map(|()| bytemuck::zeroed_box());
        let (rows, mut slot) = (take(&mut index.rows), 0);
        for (distance, word) in take(&mut index.slots) {
            slot += usize::from(distance);
            *words.get_mut(slot)? = [word, *rows.get(usize::from(word))?];
        }
        for (place, Pair { word, class }) in pairs.iter_mut().zip(take(&mut index.pairs)) {
            *place = [word, class];
        }
        Some(Dictionary {
            weights: index.weights,
            words,
            pairs,
        })
    }

    /// Writes the slots and meanings of the words at `starts`.
    pub fn look_up(
        &self,
        (keys, starts): (&[u8; PADDED], &[[u16; 8]]),
        places: &mut Batch,
        (slots, meanings): (&mut [[u16; 8]], &mut [[Meaning; 8]]),
    ) -> Option<()> {
        let rooms = slots.chunks_mut(BATCH).zip(meanings.chunks_mut(BATCH));
        let mut rows = u16x8::ZERO;
        for (starts, (slots, meanings)) in starts.chunks(BATCH).zip(rooms) {
            let places = places.get_mut(..starts.len())?;
            self.hash(keys, starts, slots);
            rows = self.find_words(slots, rows, meanings, places);
            self.find_pairs(places, meanings);
        }
        Some(())
    }

    /// The vector form of [`key`](mcp_shield_rulebook::key::key) and [`slot`].
    #[inline(never)]
    fn hash(&self, keys: &[u8; PADDED], starts: &[[u16; 8]], slots: &mut [[u16; 8]]) {
        let constants = [ENDS, COVERED, self.weights, cast([SPREAD; 2])].map(u64x2::splat);
        // Hidden from the compiler, constants stay in registers: see `ByteRange`.
        let [ends, covered, weights, spread] = *std::hint::black_box(&constants);
        let key_bytes = |start: u16| {
            let bytes = keys.get(usize::from(start)..).and_then(<[u8]>::first_chunk);
            bytes.copied().map_or(0, u64::from_le_bytes)
        };
        let halves = |first: u16, second: u16| {
            let bytes = u64x2::from_array([key_bytes(first), key_bytes(second)]);
            let keys = bytes & ((!bytes & ends) + u64x2::splat(u64::MAX)) & covered;
            cast::<_, i16x8>(keys).dot(cast(weights)).to_array()
        };
        let four = |[a, b, c, d]: [i32; 4], [e, f, g, h]: [i32; 4]| {
            let sums = i32x4::from_array([a, c, e, g]) + i32x4::from_array([b, d, f, h]);
            sums * cast::<_, i32x4>(spread)
        };
        for ([a, b, c, d, e, f, g, h], slots) in starts.iter().zip(slots) {
            *slots = cast(upper_halves([
                four(halves(*a, *b), halves(*c, *d)),
                four(halves(*e, *f), halves(*g, *h)),
            ]));
        }
    }

    /// Writes each word's meaning on its own, and the place of the pair that it ends. Takes the rows
    /// of the eight words before, and returns those of the last eight.
    #[inline(never)]
    fn find_words(
        &self,
        slots: &[[u16; 8]],
        mut earlier: u16x8,
        meanings: &mut [[Meaning; 8]],
        places: &mut [[u16; 8]],
    ) -> u16x8 {
        let table = &*self.words;
        for ((slots, meanings), places) in slots.iter().zip(meanings).zip(places) {
            let (words, rows) = gather(table, slots);
            let previous: u16x8 = cast(moved_on::<2>(cast(earlier), cast(rows)));
            (*meanings, *places, earlier) = (cast(words), cast(previous + words), rows);
        }
        earlier
    }

    /// Changes the meanings of the words that end a pair.
    #[inline(never)]
    fn find_pairs(&self, places: &[[u16; 8]], meanings: &mut [[Meaning; 8]]) {
        let table = &*self.pairs;
        for (places, meanings) in places.iter().zip(meanings) {
            let (seconds, classes) = gather(table, places);
            let words: u16x8 = cast(*meanings);
            // Pairs are numbered after words.
            *meanings = cast((seconds.simd_eq(words) & classes).max(words));
        }
    }

    /// The plain twin of [`Dictionary::look_up`], for one word and the one before it.
    #[cfg(test)]
    pub fn after(&self, previous: u64, key: u64) -> Meaning {
        let [_, row] = self.words[usize::from(slot(previous, self.weights))];
        let Meaning(word) = self.alone(key);
        let [second, class] = self.pairs[usize::from(row + word)];
        Meaning(if second == word { class } else { word })
    }

    /// The meaning of a word on its own.
    #[inline]
    pub fn alone(&self, key: u64) -> Meaning {
        let entry = self.words.get(usize::from(slot(key, self.weights)));
        Meaning(entry.map_or(0, |&[word, _]| word))
    }
}

/// The first and the second numbers at eight places of a table.
#[inline(always)]
fn gather(table: &Table, [a, b, c, d, e, f, g, h]: &[u16; 8]) -> (u16x8, u16x8) {
    let entry = |at: &u16| cast(table.get(usize::from(*at)).copied().unwrap_or_default());
    let first = i32x4::from_array([entry(a), entry(b), entry(c), entry(d)]);
    let second = i32x4::from_array([entry(e), entry(f), entry(g), entry(h)]);
    (
        upper_halves([first << 16_u32, second << 16_u32]),
        upper_halves([first, second]),
    )
}

#[inline(always)]
fn upper_halves([first, second]: [i32x4; 2]) -> u16x8 {
    i16x8::from_i32x8_saturate(cast([first >> 16_u32, second >> 16_u32])).cast_unsigned()
}
