//! Estimates how often ordinary text holds a word. It decides from which term a rule is matched,
//! and so speed.

use std::collections::{BTreeSet, HashMap};

use crate::alphabet::Alphabet;
use crate::key::key_of;

/// Lines of `<occurrences in a million words> <word> <word>+<word> ...`.
const COMMON_WORDS: &str = include_str!("../../common-words.txt");
/// Frequencies count occurrences in this many words.
pub(super) const EVERY_WORD: u64 = 1_000_000_000;
const PER_MILLION: u64 = EVERY_WORD / 1_000_000;
/// The estimate for a word that is not listed.
const RARE_WORD: u64 = 2 * PER_MILLION;
/// A pair that is not listed is rarer than this.
const RARE_PAIR: u64 = 20 * PER_MILLION;
/// How much more often than by chance two words of one phrase stand together.
const AFFINITY: u64 = 8;

/// Occurrences in a billion words, by key.
#[derive(Default)]
pub(super) struct Frequencies {
    words: HashMap<u64, u64>,
    pairs: HashMap<u64, Vec<(u64, u64)>>,
}

impl Frequencies {
    pub fn new(alphabet: &Alphabet) -> Frequencies {
        let mut frequencies = Frequencies::default();
        let key = |word| key_of(alphabet.fold_text(word).as_bytes());
        for line in COMMON_WORDS.lines() {
            let mut items = line.split(' ');
            let Some(Ok(count)) = items.next().map(str::parse::<u64>) else {
                continue;
            };
            for item in items {
                match item.split_once('+') {
                    Some((first, second)) => {
                        frequencies
                            .pairs
                            .entry(key(first))
                            .or_default()
                            .push((key(second), count * PER_MILLION));
                    }
                    None => *frequencies.words.entry(key(item)).or_default() += count * PER_MILLION,
                }
            }
        }
        frequencies
    }

    /// Every listed word's key and frequency.
    pub fn words(&self) -> impl Iterator<Item = (u64, u64)> {
        self.words.iter().map(|(&key, &frequency)| (key, frequency))
    }

    pub fn of(&self, keys: &BTreeSet<u64>) -> u64 {
        RARE_WORD
            + keys
                .iter()
                .filter_map(|key| self.words.get(key))
                .sum::<u64>()
    }

    pub fn of_pair(&self, first: &BTreeSet<u64>, second: &BTreeSet<u64>) -> u64 {
        let followers = first.iter().filter_map(|key| self.pairs.get(key)).flatten();
        let listed: u64 = followers
            .filter(|(key, _)| second.contains(key))
            .map(|(_, count)| count)
            .sum();
        let (first, second) = (self.of(first), self.of(second));
        let by_chance = first * second / EVERY_WORD;
        listed.max((by_chance * AFFINITY + first.min(second) / 200).min(RARE_PAIR))
    }
}
