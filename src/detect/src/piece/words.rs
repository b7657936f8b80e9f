//! Splits folded text into words, 64 bytes at a time, and looks each word up.
//!
//! A word is a run of ASCII letters and digits, cut at camelCase humps, or one character of any
//! other script.

use std::ops::Range;

use mcp_shield_rulebook::Need;
use mcp_shield_rulebook::key::{self, BOUNDARY};

use super::block::{CLASSIFIER, Masks, write_positions};
use super::lanes::push_positions;
use super::{CAPACITY, Folded, PADDED};
use crate::dictionary::{Dictionary, Meaning};

/// This many letters and digits in a row may be an encoding or a credential.
pub(crate) const LONG_RUN: usize = 16;
const BLOCKS: usize = CAPACITY / 64;
/// Each look at the bitmap of letters and digits answers for this many bytes.
const STRIDE: usize = 64 - LONG_RUN;

pub(crate) struct Words {
    keys: Box<[u8; PADDED]>,
    /// A bit for each ASCII letter or digit.
    alphanumerics: Box<[[u8; 8]; BLOCKS + 1]>,
    /// A bit for each start of a word.
    start_bits: Box<[[u8; 8]; BLOCKS]>,
    starts: Box<[u16; PADDED]>,
    meanings: Box<[Meaning; PADDED]>,
    /// For each block, what [`Words::scale`] says.
    scales: Box<[u8; BLOCKS]>,
    count: usize,
    /// The starts of runs of at least [`LONG_RUN`] letters and digits.
    pub long_runs: Vec<u16>,
    /// Places in such runs, from which as many still follow: their starts, and one in each stride.
    pub probes: Vec<u16>,
    /// Places from which several words of one or two characters follow.
    pub spaced_runs: Vec<u16>,
}

impl Default for Words {
    fn default() -> Words {
        Words {
            keys: bytemuck::zeroed_box(),
            alphanumerics: bytemuck::zeroed_box(),
            start_bits: bytemuck::zeroed_box(),
            starts: bytemuck::zeroed_box(),
            meanings: bytemuck::zeroed_box(),
            scales: bytemuck::zeroed_box(),
            count: 0,
            long_runs: Vec::new(),
            probes: Vec::new(),
            spaced_runs: Vec::new(),
        }
    }
}

impl Words {
    #[inline]
    pub fn len(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn starts(&self) -> &[u16] {
        self.starts.get(..self.count).unwrap_or_default()
    }

    #[inline]
    pub fn meanings(&self) -> &[Meaning] {
        self.meanings.get(..self.count).unwrap_or_default()
    }

    /// The meanings in groups. Those past the last word are of no word.
    pub fn groups<const N: usize>(&self) -> &[[Meaning; N]] {
        self.meanings
            .as_chunks()
            .0
            .get(..self.count.div_ceil(N))
            .unwrap_or_default()
    }

    /// What distances are multiplied by around `word`: 2 if its block has characters that are each
    /// a word, else 1.
    #[inline(always)]
    pub fn scale(&self, word: usize) -> usize {
        let start = self
            .starts
            .get(word % CAPACITY)
            .map_or(0, |&start| usize::from(start));
        self.scales.get(start / 64).map_or(1, |&scale| scale.into())
    }

    /// Whether [`Words::scale`] is 1 everywhere.
    pub fn is_latin(&self) -> bool {
        let blocks = self
            .scales
            .get(..=self.start(self.count) / 64)
            .unwrap_or_default();
        memchr::memchr(2, blocks).is_none()
    }

    /// The words that can meet `need` for an anchor at `word`.
    #[inline(always)]
    pub fn around(&self, word: usize, need: Need) -> Range<usize> {
        let scale = self.scale(word);
        let (before, after) = (
            usize::from(need.before) * scale,
            usize::from(need.after) * scale,
        );
        word.saturating_sub(before)..word + after + 1
    }

    /// Where a word starts. The word after the last starts where the text ends.
    #[inline]
    pub fn start(&self, word: usize) -> usize {
        self.starts
            .get(word.min(self.count))
            .map_or(0, |&start| start.into())
    }

    /// Where the word that starts at byte `start` ends.
    #[inline]
    pub fn end_from(&self, start: usize) -> usize {
        let mut at = start + 1;
        while let Some(keys) = self.keys.get(at..).and_then(<[u8]>::first_chunk) {
            let ends = u64::from_le_bytes(*keys) & u64::from_ne_bytes([BOUNDARY; 8]);
            if ends != 0 {
                return at + ends.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        at
    }

    /// The first word that starts at byte `at` or later.
    pub fn first_from(&self, at: usize) -> usize {
        self.starts()
            .partition_point(|&start| usize::from(start) < at)
    }

    /// Replaces the content with the words of `folded`.
    pub fn split(&mut self, folded: &Folded, dictionary: &Dictionary) {
        let length = folded.text().len();
        let blocks = length / 64 + 1;
        self.classify(&folded.bytes, blocks);
        self.count = write_positions(
            self.start_bits
                .get(..blocks)
                .unwrap_or_default()
                .iter()
                .copied()
                .map(u64::from_le_bytes),
            0,
            &mut *self.starts,
        );
        if let Some(beyond) = self
            .starts
            .get_mut(self.count..)
            .and_then(<[u16]>::first_chunk_mut)
        {
            *beyond = [length as u16; 8];
        }
        self.find_runs(length);
        self.look_up(dictionary);
    }

    #[inline(never)]
    fn classify(&mut self, bytes: &[u8; PADDED], blocks: usize) -> Option<()> {
        let (classifier, mut previous) = (*std::hint::black_box(&CLASSIFIER), Masks::default());
        let (bytes, keys) = (bytes.as_chunks().0, self.keys.as_chunks_mut().0);
        let (alphanumerics, starts, scales) = (
            &mut *self.alphanumerics,
            &mut *self.start_bits,
            &mut *self.scales,
        );
        for block in 0..blocks.min(BLOCKS) {
            let keys = keys.get_mut(block)?;
            let masks = classifier.block(bytes.get(block)?, keys);
            let humps = masks.humps(previous);
            set_boundaries(keys, humps);
            *alphanumerics.get_mut(block)? = masks.alphanumeric.to_le_bytes();
            *starts.get_mut(block)? = (masks.starts(previous) | humps).to_le_bytes();
            *scales.get_mut(block)? = 1 + u8::from(masks.foreign() | previous.foreign() >> 48 != 0);
            previous = masks;
        }
        *alphanumerics.get_mut(blocks)? = [0; 8];
        Some(())
    }

    #[inline(never)]
    fn find_runs(&mut self, length: usize) {
        self.long_runs.clear();
        self.probes.clear();
        self.spaced_runs.clear();
        let bitmap = self.alphanumerics.as_flattened();
        let mut previous = 0;
        for base in (0..length).step_by(STRIDE) {
            let Some(bits) = bitmap.get(base / 8..).and_then(<[u8]>::first_chunk) else {
                break;
            };
            let bits = u64::from_le_bytes(*bits);
            let starts = bits & !(bits << 1 | previous);
            previous = bits >> (STRIDE - 1) & 1;
            let long = [1, 2, 4, 8].iter().fold(bits, |run, by| run & run >> by);
            let (twos, threes) = (starts & starts >> 2, starts & starts >> 3);
            let spaced = twos & twos >> 4 | threes & threes >> 6 & starts >> 12;
            let own = (1 << STRIDE) - 1;
            if (long | spaced) & own != 0 {
                push_positions(&mut self.long_runs, long & starts & own, base);
                push_positions(&mut self.probes, long & (starts | 1) & own, base);
                push_positions(&mut self.spaced_runs, spaced & own, base);
            }
        }
    }

    #[inline(never)]
    fn look_up(&mut self, dictionary: &Dictionary) -> Option<()> {
        let (keys, groups, word) = (&*self.keys, self.count.div_ceil(8), dictionary.words());
        let starts = self.starts.as_chunks::<8>().0.get(..groups)?;
        for (starts, meanings) in starts.iter().zip(self.meanings.as_chunks_mut::<8>().0) {
            for (&start, meaning) in starts.iter().zip(meanings) {
                *meaning = word(key::key(*keys.get(usize::from(start)..)?.first_chunk()?));
            }
        }
        dictionary.resolve(self.meanings.as_chunks_mut::<8>().0.get_mut(..groups)?)
    }
}

#[inline(always)]
fn set_boundaries(keys: &mut [u8; 64], mut bits: u64) {
    while let Some(key) = keys.get_mut(bits.trailing_zeros() as usize) {
        *key |= BOUNDARY;
        bits &= bits - 1;
    }
}
