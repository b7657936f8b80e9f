//! Builds the table from a word's slot to the phrases, alternatives and literals it may be part of.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::cue::Cues;
use super::frequency::Frequencies;
use super::literal::Keyed;
use super::pairs::{Rows, pack};
use super::vocabulary::PhraseKey;
use super::{Interner, narrow, weights};
use crate::key::slot;
use crate::{Index, Lexicon, members};

/// What a word in one slot may be: parts that are keys, and literals.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Readings {
    parts: BTreeSet<u16>,
    literals: Vec<u16>,
}

pub(super) fn index(
    lexicon: &Lexicon,
    keys: &[PhraseKey],
    part_keys: &[BTreeSet<u64>],
    literals: &[Keyed],
    frequencies: &Frequencies,
) -> Result<Index, String> {
    let weights = weights::choose(part_keys, literals, frequencies);
    let mut index = Index {
        weights,
        ..Index::default()
    };
    let by_slot = readings(keys, part_keys, literals, weights)?;
    let words = number_words(by_slot, frequencies, &mut index)?;
    let (singles, pairs) = postings(keys, words.items())?;
    let mut pairs: Vec<_> = pairs.into_iter().collect();
    pairs.sort_by_cached_key(|(_, phrases)| {
        Reverse(members(keys, phrases).map(|it| it.frequency).max())
    });

    let mut classes = Interner::default();
    for word in 0..narrow(words.items().len())? {
        classes.intern((word, Vec::new()))?;
        index.rows.push(0);
    }
    let mut rows = Rows::new();
    for ((first, second), phrases) in pairs {
        rows.entry(first)
            .or_default()
            .push((second, classes.intern((second, phrases))?));
    }
    pack(rows, &mut index)?;

    let mut profiles = Interner::default();
    for (word, mut phrases) in classes.into_items() {
        phrases.splice(..0, singles.get(&word).into_iter().flatten().copied());
        let term_sets: BTreeSet<_> = members(&lexicon.phrases, &phrases)
            .map(|it| it.terms)
            .collect();
        index
            .class_profiles
            .push(profiles.intern(Vec::from_iter(term_sets))?);
        index.class_phrases.push(&phrases);
        let own_literals = words
            .items()
            .get(usize::from(word))
            .map_or(&[][..], |it| &it.literals);
        let of_phrases = phrases
            .iter()
            .map(|&phrase| usize::from(phrase))
            .zip(members(keys, &phrases).map(|it| &it.cues));
        let numbers = own_literals
            .iter()
            .map(|&literal| keys.len() + usize::from(literal));
        let of_literals = numbers.zip(members(literals, own_literals).map(|it| &it.cues));
        add_openers(of_phrases.chain(of_literals), &mut index)?;
    }
    profiles
        .items()
        .iter()
        .for_each(|term_sets| index.profiles.push(term_sets));
    Ok(index)
}

/// Fills the slots. Everyday words get the lowest numbers, which keeps their part of every table together.
fn number_words(
    by_slot: BTreeMap<u16, Readings>,
    frequencies: &Frequencies,
    index: &mut Index,
) -> Result<Interner<Readings>, String> {
    let mut common: Vec<_> = frequencies.words().collect();
    common.sort_by_key(|&(key, frequency)| (Reverse(frequency), key));
    let mut words = Interner::default();
    words.intern(Readings::default())?;
    for readings in common
        .iter()
        .filter_map(|&(key, _)| by_slot.get(&slot(key, index.weights)))
    {
        words.intern(readings.clone())?;
    }
    let mut previous = 0;
    for (slot, readings) in by_slot {
        index.slots.push((slot - previous, words.intern(readings)?));
        previous = slot;
    }
    Ok(words)
}

/// Adds the openers of the next class.
fn add_openers<'a>(
    openers: impl Iterator<Item = (usize, &'a Cues)>,
    index: &mut Index,
) -> Result<(), String> {
    let mut numbers = Vec::new();
    for (number, cues) in openers {
        for byte in cues.bytes(index.weights) {
            numbers.push(narrow(number)?);
            index.cues.push([cues.place, byte]);
        }
    }
    index.class_openers.push(&numbers);
    Ok(())
}

fn readings(
    keys: &[PhraseKey],
    part_keys: &[BTreeSet<u64>],
    literals: &[Keyed],
    weights: u64,
) -> Result<BTreeMap<u16, Readings>, String> {
    let mut by_slot: BTreeMap<u16, Readings> = BTreeMap::new();
    let parts: BTreeSet<_> = keys
        .iter()
        .flat_map(|key| [key.previous, Some(key.word)])
        .flatten()
        .collect();
    for part in parts {
        for &key in part_keys.get(usize::from(part)).into_iter().flatten() {
            by_slot
                .entry(slot(key, weights))
                .or_default()
                .parts
                .insert(part);
        }
    }
    for (literal, Keyed { keys, .. }) in literals.iter().enumerate() {
        for &key in keys {
            by_slot
                .entry(slot(key, weights))
                .or_default()
                .literals
                .push(narrow(literal)?);
        }
    }
    Ok(by_slot)
}

type WordPair = (u16, u16);
type Postings<K> = BTreeMap<K, Vec<u16>>;

/// The phrases of each word, and of each pair of words.
fn postings(
    keys: &[PhraseKey],
    words: &[Readings],
) -> Result<(Postings<u16>, Postings<WordPair>), String> {
    let mut words_of: Postings<u16> = BTreeMap::new();
    for (word, readings) in words.iter().enumerate() {
        for &part in &readings.parts {
            words_of.entry(part).or_default().push(narrow(word)?);
        }
    }
    let words_of = |part| words_of.get(&part).into_iter().flatten().copied();
    let (mut singles, mut pairs) = (Postings::new(), Postings::new());
    for (phrase, key) in keys.iter().enumerate() {
        let phrase = narrow(phrase)?;
        for word in words_of(key.word) {
            match key.previous {
                None => singles.entry(word).or_default().push(phrase),
                Some(part) => {
                    words_of(part).for_each(|it| pairs.entry((it, word)).or_default().push(phrase))
                }
            }
        }
    }
    Ok((singles, pairs))
}
