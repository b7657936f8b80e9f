//! Splits folded text into words, 64 bytes at a time, and looks each word up.
//!
//! A word is a run of ASCII letters and digits, cut at camelCase humps, or one character of any
//! other script.

use std::ops::Range;

use mcp_shield_rulebook::Need;
use mcp_shield_rulebook::key::{self, BOUNDARY, DIGIT_LETTERS};
use wide::u8x16;

use super::lanes::within;
use super::{CAPACITY, Folded, PADDED};
use crate::tables::{Dictionary, Meaning, Previous};

/// This many letters and digits in a row may be an encoding or a credential.
pub(crate) const LONG_RUN: usize = 16;
/// Each look at the bitmap of letters and digits answers for this many bytes.
const STRIDE: usize = 64 - LONG_RUN;

/// What to add to each digit to get the letter that it stands for.
const DIGIT_TO_LETTER: [u8; 16] = {
    let mut differences = [0; 16];
    let (mut digit, mut letters) = (b'0', DIGIT_LETTERS.as_slice());
    let mut rest = differences.as_mut_slice();
    while let ([letter, more @ ..], [difference, others @ ..]) = (letters, rest) {
        *difference = *letter - digit;
        (digit, letters, rest) = (digit + 1, more, others);
    }
    differences
};

pub(crate) struct Words {
    keys: Box<[u8; PADDED]>,
    /// A bit for each ASCII letter or digit.
    alphanumerics: Box<[[u8; 8]; CAPACITY / 64 + 2]>,
    starts: Box<[u16; PADDED]>,
    meanings: Box<[Meaning; PADDED]>,
    /// For each block, what [`Words::scale`] says.
    scales: Box<[u8; CAPACITY / 64]>,
    count: usize,
    /// Places from which [`LONG_RUN`] letters and digits follow: each run's start, and more in it.
    pub long_runs: Vec<u16>,
    /// Places from which several words of one or two characters follow.
    pub spaced_runs: Vec<u16>,
}

impl Default for Words {
    fn default() -> Words {
        Words {
            keys: bytemuck::zeroed_box(),
            alphanumerics: bytemuck::zeroed_box(),
            starts: bytemuck::zeroed_box(),
            meanings: bytemuck::zeroed_box(),
            scales: bytemuck::zeroed_box(),
            count: 0,
            long_runs: Vec::new(),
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

    /// The meanings of `N` words. Those past the last word are arbitrary.
    #[inline(always)]
    pub fn step_from<const N: usize>(&self, word: usize) -> Option<&[Meaning; N]> {
        self.meanings.get(word..)?.first_chunk()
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
        self.find_starts(&folded.bytes, length);
        self.find_runs(length);
        self.look_up(dictionary);
    }

    #[inline(never)]
    fn find_starts(&mut self, bytes: &[u8; PADDED], length: usize) {
        let blocks = bytes.as_chunks().0.iter().take(length / 64 + 1);
        let outputs = self
            .keys
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(self.alphanumerics.iter_mut());
        let (mut count, mut base, mut previous) = (0, 0_u16, Masks::default());
        for ((block, scale), (keys, alphanumerics)) in
            blocks.zip(self.scales.iter_mut()).zip(outputs)
        {
            let masks = read_block(block, keys);
            *alphanumerics = masks.alphanumeric.to_le_bytes();
            *scale = 1 + u8::from(masks.foreign() | previous.foreign() >> 48 != 0);
            let humps = masks.humps(previous);
            set_boundaries(keys, humps);
            if let Some(room) = self
                .starts
                .get_mut(count..)
                .and_then(<[u16]>::first_chunk_mut)
            {
                count += write_positions(masks.starts(previous) | humps, base, room);
            }
            (base, previous) = (base.wrapping_add(64), masks);
        }
        self.count = count;
        self.starts
            .get_mut(count)
            .into_iter()
            .for_each(|end| *end = length as u16);
        self.alphanumerics
            .get_mut(length / 64 + 1)
            .into_iter()
            .for_each(|rest| *rest = [0; 8]);
    }

    #[inline(never)]
    fn find_runs(&mut self, length: usize) {
        self.long_runs.clear();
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
                push_positions(&mut self.long_runs, long & (starts | 1) & own, base);
                push_positions(&mut self.spaced_runs, spaced & own, base);
            }
        }
    }

    #[inline(never)]
    fn look_up(&mut self, dictionary: &Dictionary) -> Option<()> {
        let (keys, mut previous) = (&*self.keys, Previous::default());
        let words = self
            .starts
            .as_chunks::<4>()
            .0
            .iter()
            .zip(self.meanings.as_chunks_mut::<4>().0);
        for (starts, meanings) in words.take(self.count.div_ceil(4)) {
            for (&start, meaning) in starts.iter().zip(meanings) {
                let key = keys.get(usize::from(start)..)?.first_chunk()?;
                *meaning = dictionary.next(&mut previous, key::slot(*key))?;
            }
        }
        Some(())
    }
}

/// A bit for each byte of a block.
#[derive(Clone, Copy, Default)]
struct Masks {
    alphanumeric: u64,
    /// Capitals, and the first bytes of characters outside ASCII.
    prominent: u64,
}

impl Masks {
    #[inline(always)]
    fn starts(self, previous: Masks) -> u64 {
        let follows_word = self.alphanumeric << 1 | previous.alphanumeric >> 63;
        self.alphanumeric & !follows_word | self.foreign()
    }

    #[inline(always)]
    fn foreign(self) -> u64 {
        self.prominent & !self.alphanumeric
    }

    /// Capitals with two small letters before them and one after, unless case looks random.
    #[inline(always)]
    fn humps(self, previous: Masks) -> u64 {
        let small = self.alphanumeric & !self.prominent;
        let small_before = previous.alphanumeric & !previous.prominent;
        let rises = self.alphanumeric & self.prominent & (small << 1 | small_before >> 63);
        if rises == 0 {
            return 0;
        }
        let humps = rises & (small << 2 | small_before >> 62) & (small >> 1 | 1 << 63);
        if (rises & !humps).count_ones() > humps.count_ones() {
            0
        } else {
            humps
        }
    }
}

/// Writes the key byte of each byte of a block.
#[inline(always)]
fn read_block(block: &[u8; 64], keys: &mut [u8; 64]) -> Masks {
    let mut masks = Masks::default();
    let lanes = block.as_chunks().0.iter().zip(keys.as_chunks_mut().0);
    for (shift, (bytes, keys)) in [0, 16, 32, 48].into_iter().zip(lanes) {
        let bytes = u8x16::from_array(*bytes);
        let capital = within(bytes, b'A', b'Z');
        let lowered = bytes | capital & u8x16::splat(0x20);
        let alphanumeric = within(lowered, b'a', b'z') | within(bytes, b'0', b'9');
        let plain = lowered
            + u8x16::from_array(DIGIT_TO_LETTER).shuffle_zeroing(bytes - u8x16::splat(b'0'));
        let continues = alphanumeric | within(bytes, 0x80, 0xBF);
        *keys = ((plain + plain) | !continues & u8x16::splat(BOUNDARY)).to_array();
        masks.alphanumeric |= u64::from(alphanumeric.to_bitmask()) << shift;
        masks.prominent |= u64::from((capital | within(bytes, 0xC2, 0xF4)).to_bitmask()) << shift;
    }
    masks
}

#[inline(always)]
fn set_boundaries(keys: &mut [u8; 64], mut bits: u64) {
    while let Some(key) = keys.get_mut(bits.trailing_zeros() as usize) {
        *key |= BOUNDARY;
        bits &= bits - 1;
    }
}

/// Writes the position of each bit. Writing a few too many costs less than a mispredicted branch.
#[inline(always)]
fn write_positions(mut bits: u64, base: u16, room: &mut [u16; 64]) -> usize {
    let count = bits.count_ones() as usize;
    let mut write = |positions: &mut [u16]| {
        for position in positions {
            *position = base.wrapping_add(bits.trailing_zeros() as u16);
            bits &= bits.wrapping_sub(1);
        }
    };
    let (usual, rest) = room.split_at_mut(16);
    write(usual);
    for more in rest
        .as_chunks_mut::<8>()
        .0
        .iter_mut()
        .take(count.saturating_sub(16).div_ceil(8))
    {
        write(more);
    }
    count
}

fn push_positions(positions: &mut Vec<u16>, mut bits: u64, base: usize) {
    while bits != 0 {
        positions.push((base + bits.trailing_zeros() as usize) as u16);
        bits &= bits - 1;
    }
}
