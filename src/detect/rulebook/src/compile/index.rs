//! Builds the table from a word's slot to the phrases, alternatives and literals it may be part of.

use std::collections::{BTreeMap, BTreeSet};

use super::frequency::Frequencies;
use super::literal::Keyed;
use super::vocabulary::PhraseKey;
use super::{Interner, narrow};
use crate::key::{SLOTS, slot};
use crate::{Index, Lexicon, MAX_CLASSES, MAX_PROFILES, Pair, Profile, Word};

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
    let used = part_keys
        .iter()
        .chain(literals.iter().map(|(_, keys)| keys))
        .flatten();
    let multiplier = multiplier(&used.copied().collect(), frequencies);
    let mut index = Index {
        multiplier,
        ..Index::default()
    };
    let mut words = Interner::default();
    words.intern(Readings::default())?;
    let mut previous = 0;
    for (slot, readings) in readings(keys, part_keys, literals, multiplier)? {
        index
            .slots
            .push((narrow(slot - previous)?, words.intern(readings)?));
        previous = slot;
    }
    let (singles, pairs) = postings(keys, words.items())?;

    let (mut classes, mut profiles) = (Interner::default(), Interner::default());
    let mut class = |word: u16, of_pair: &[u16]| {
        let phrases = [singles.get(&word).map_or(&[][..], Vec::as_slice), of_pair].concat();
        let literals = words
            .items()
            .get(usize::from(word))
            .map(|it| it.literals.clone());
        let profile = profiles.intern(profile(lexicon, &phrases, literals.unwrap_or_default()))?;
        classes.intern((phrases, profile))
    };
    for word in 0..narrow(words.items().len())? {
        index.words.push(Word {
            class: class(word, &[])?,
            row: 0,
        });
    }
    let mut rows: BTreeMap<u16, Vec<(u16, u16)>> = BTreeMap::new();
    for (&(first, second), phrases) in &pairs {
        rows.entry(first)
            .or_default()
            .push((second, class(second, phrases)?));
    }
    pack(rows, &mut index)?;
    for (phrases, profile) in classes.into_items() {
        index.class_phrases.push(&phrases);
        index.class_profiles.push(profile);
    }
    index.profiles = profiles.into_items();
    if index.class_profiles.len() > MAX_CLASSES || index.profiles.len() > MAX_PROFILES {
        return Err("the vocabularies have too many distinct phrases".to_owned());
    }
    Ok(index)
}

/// Of a few hash multipliers, the one with which ordinary text least often meets another word's slot.
fn multiplier(used: &BTreeSet<u64>, frequencies: &Frequencies) -> u64 {
    const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
    let common: Vec<_> = frequencies
        .words()
        .map(|(key, count)| (key, count, used.contains(&key)))
        .collect();
    let collisions = |&multiplier: &u64| {
        let mut keys_in = vec![0_u16; SLOTS];
        for &key in used {
            keys_in
                .get_mut(slot(key, multiplier))
                .into_iter()
                .for_each(|keys| *keys += 1);
        }
        let collides = |&&(key, _, is_used): &&(u64, u64, bool)| {
            keys_in.get(slot(key, multiplier)) > Some(&is_used.into())
        };
        common
            .iter()
            .filter(collides)
            .map(|(_, count, _)| count)
            .sum::<u64>()
    };
    let candidates = std::iter::successors(Some(GOLDEN), |it| Some(it.wrapping_mul(GOLDEN)));
    candidates
        .take(100)
        .min_by_key(collisions)
        .unwrap_or(GOLDEN)
}

fn profile(lexicon: &Lexicon, phrases: &[u16], literals: Vec<u16>) -> Profile {
    let phrases = phrases
        .iter()
        .filter_map(|&phrase| lexicon.phrases.get(usize::from(phrase)));
    let term_sets: BTreeSet<u16> = phrases.map(|phrase| phrase.terms).collect();
    Profile {
        term_sets: term_sets.into_iter().collect(),
        literals,
    }
}

fn readings(
    keys: &[PhraseKey],
    part_keys: &[BTreeSet<u64>],
    literals: &[Keyed],
    multiplier: u64,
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
                .entry(slot(key, multiplier))
                .or_default()
                .parts
                .insert(part);
        }
    }
    for (literal, (_, keys)) in literals.iter().enumerate() {
        for &key in keys {
            by_slot
                .entry(slot(key, multiplier))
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
fn pack(rows: BTreeMap<u16, Vec<(u16, u16)>>, index: &mut Index) -> Result<(), String> {
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_key(|(_, row)| std::cmp::Reverse(row.len()));
    let (mut start, mut fullness) = (0, 0);
    for (first, row) in rows {
        // A row is unlikely to fit where one as full did not.
        if row.len().ilog2() != fullness {
            (start, fullness) = (0, row.len().ilog2());
        }
        let is_taken = |at: usize| index.pairs.get(at).is_some_and(|pair| pair.class != 0);
        while row
            .iter()
            .any(|&(second, _)| is_taken(start + usize::from(second)))
        {
            start += 1;
        }
        for (second, class) in row {
            let at = start + usize::from(second);
            index
                .pairs
                .resize(index.pairs.len().max(at + 1), Pair::default());
            *index.pairs.get_mut(at).ok_or("a pair is out of range")? = Pair { first, class };
        }
        index
            .words
            .get_mut(usize::from(first))
            .ok_or("a word is out of range")?
            .row = narrow(start)?;
    }
    Ok(())
}
