//! Estimates how often ordinary text holds a word. It decides speed only, never a verdict.

use std::collections::BTreeSet;

use crate::alphabet::Alphabet;
use crate::key::{SLOTS, slot_of};

/// Lines of `<occurrences in a million words> <word> <word> ...`.
const COMMON_WORDS: &str = include_str!("../../common-words.txt");
/// The estimate for a word that is not listed.
const RARE: u64 = 1;

/// Occurrences in a million words, by slot.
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
                    *total += count;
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
