//! Estimates how often ordinary text holds a word. It decides speed only, never a verdict.

use std::collections::BTreeSet;

use crate::alphabet::Alphabet;
use crate::key::{SLOTS, slot_of};

/// Lines of `<occurrences in a million words> <word> <word> ...`.
const COMMON_WORDS: &str = include_str!("../../common-words.txt");
/// The estimate for a word that is not listed.
const RARE: u64 = 2 * PER_MILLION;
const PER_MILLION: u64 = 1000;
/// How much more often than by chance two words of one phrase stand together.
const AFFINITY: u64 = 12;

/// Occurrences in a billion words, by slot.
pub(super) struct Frequencies(Vec<u64>);

impl Frequencies {
    pub fn new(alphabet: &Alphabet) -> Frequencies {
        let mut by_slot = vec![0; SLOTS];
        for line in COMMON_WORDS.lines() {
            let mut words = line.split(' ');
            let Some(Ok(count)) = words.next().map(str::parse::<u64>) else {
                continue;
            };
            for word in words {
                if let Some(total) = by_slot.get_mut(slot_of(alphabet.fold_text(word).as_bytes())) {
                    *total += count * PER_MILLION;
                }
            }
        }
        Frequencies(by_slot)
    }

    pub fn of(&self, slots: &BTreeSet<usize>) -> u64 {
        RARE + slots
            .iter()
            .filter_map(|&slot| self.0.get(slot))
            .sum::<u64>()
    }
}

/// How often two words of these frequencies follow one another.
pub(super) fn of_pair(first: u64, second: u64) -> u64 {
    (first * second / 1_000_000_000 * AFFINITY).min(first.min(second) / 2) + first.min(second) / 200
}
