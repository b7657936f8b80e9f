//! Builds the table from a word's slot to the phrases, alternatives and literals it may be part of.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::frequency::Frequencies;
use super::literal::Keyed;
use super::vocabulary::PhraseKey;
use super::{Interner, narrow};
use crate::key::{SLOTS, slot};
use crate::{Index, Lexicon, PAIR_PLACES, Pair, members};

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
    // A literal's word is looked at whatever is around it, so it is the worst to be mistaken for.
    let mut used: BTreeMap<_, _> = part_keys.iter().flatten().map(|&key| (key, 1)).collect();
    used.extend(
        literals
            .iter()
            .flat_map(|it| &it.keys)
            .map(|&key| (key, 10)),
    );
    let weights = weights(&used, frequencies);
    let mut index = Index {
        weights,
        ..Index::default()
    };
    // Everyday words and pairs get the lowest numbers, which keeps their rows of every table together.
    let by_slot = readings(keys, part_keys, literals, weights)?;
    let mut common: Vec<_> = frequencies.words().collect();
    common.sort_by_key(|&(key, frequency)| (Reverse(frequency), key));
    let mut words = Interner::default();
    words.intern(Readings::default())?;
    for readings in common
        .iter()
        .filter_map(|&(key, _)| by_slot.get(&slot(key, weights)))
    {
        words.intern(readings.clone())?;
    }
    let mut previous = 0;
    for (slot, readings) in by_slot {
        index
            .slots
            .push((narrow(slot - previous)?, words.intern(readings)?));
        previous = slot;
    }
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
    let mut rows: BTreeMap<u16, Vec<(u16, u16)>> = BTreeMap::new();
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
            .copied()
            .map(usize::from)
            .zip(members(keys, &phrases).map(|it| &it.cues));
        let numbers = own_literals
            .iter()
            .map(|&literal| keys.len() + usize::from(literal));
        let mut openers = Vec::new();
        for (opener, cues) in
            of_phrases.chain(numbers.zip(members(literals, own_literals).map(|it| &it.cues)))
        {
            for byte in cues.bytes(weights) {
                openers.push(narrow(opener)?);
                index.cues.push([cues.place, byte]);
            }
        }
        index.class_openers.push(&openers);
    }
    profiles
        .items()
        .iter()
        .for_each(|term_sets| index.profiles.push(term_sets));
    Ok(index)
}

/// Of a few sets of weights, the one with which ordinary text least often meets another word's slot.
/// `used` has the cost of being taken for each key.
fn weights(used: &BTreeMap<u64, u16>, frequencies: &Frequencies) -> u64 {
    const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
    let own_cost = |key| used.get(&key).copied().unwrap_or(0);
    let common: Vec<_> = frequencies
        .words()
        .map(|(key, count)| (key, count, own_cost(key)))
        .collect();
    let collisions = |&weights: &u64| {
        let mut costs = vec![0_u16; SLOTS];
        for (&key, cost) in used {
            costs
                .get_mut(slot(key, weights))
                .into_iter()
                .for_each(|all| *all += cost);
        }
        let cost = |&(key, count, own): &(u64, u64, u16)| {
            costs
                .get(slot(key, weights))
                .map_or(0, |all| count * u64::from(all - own))
        };
        common.iter().map(cost).sum::<u64>()
    };
    let candidates = std::iter::successors(Some(GOLDEN), |it| Some(it.wrapping_mul(GOLDEN)));
    candidates
        .take(300)
        .min_by_key(collisions)
        .unwrap_or(GOLDEN)
}

fn readings(
    keys: &[PhraseKey],
    part_keys: &[BTreeSet<u64>],
    literals: &[Keyed],
    weights: u64,
) -> Result<BTreeMap<usize, Readings>, String> {
    let mut by_slot: BTreeMap<usize, Readings> = BTreeMap::new();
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

/// Slides the sparse rows of the pair table into one another, the fullest first.
/// Each gets a start of its own, and 0 is left to the words that have no row.
fn pack(rows: BTreeMap<u16, Vec<(u16, u16)>>, index: &mut Index) -> Result<(), String> {
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_key(|(_, row)| Reverse(row.len()));
    let (mut starts, mut start, mut fullness) = (BTreeSet::from([0]), 0, 0);
    for (first, row) in rows {
        // A row is unlikely to fit where one as full did not.
        if row.len().ilog2() != fullness {
            (start, fullness) = (0, row.len().ilog2());
        }
        let is_taken = |at: usize| index.pairs.get(at).is_some_and(|pair| pair.class != 0);
        while row
            .iter()
            .any(|&(second, _)| is_taken(start + usize::from(second)))
            || !starts.insert(start)
        {
            start += 1;
        }
        if start + index.rows.len() > PAIR_PLACES {
            return Err("the vocabularies have too many pairs of words".to_owned());
        }
        for (second, class) in row {
            let at = start + usize::from(second);
            index
                .pairs
                .resize(index.pairs.len().max(at + 1), Pair::default());
            let row = narrow(start)?;
            *index.pairs.get_mut(at).ok_or("a pair is out of range")? = Pair { row, class };
        }
        *index
            .rows
            .get_mut(usize::from(first))
            .ok_or("a word is out of range")? = narrow(start)?;
    }
    Ok(())
}
