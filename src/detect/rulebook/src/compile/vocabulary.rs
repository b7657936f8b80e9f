//! Gathers each concept's members from all languages, and resolves the terms that rules name.

use std::collections::{BTreeMap, BTreeSet};

use super::cue::{self, Cues};
use super::frequency::Frequencies;
use super::source::Vocabulary;
use super::spelling::{self, Speller};
use super::{Interner, narrow};
use crate::alphabet::Alphabet;
use crate::{Lexicon, Lists, Part, Phrase, Shape, Term};

/// The most words in a phrase.
const MAX_PHRASE: usize = 24;
/// How often ordinary text holds a URL, and how often an `@`, in a billion words.
const KEYED_SHAPE: u64 = 2_000_000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Member {
    Phrase(u16),
    Shape(Shape),
    Concept(String),
}

/// The rarest pair of neighbouring words in a phrase, or its only word.
#[derive(Clone)]
pub(super) struct PhraseKey {
    /// The part before the key word.
    pub previous: Option<u16>,
    /// The key word's part.
    pub word: u16,
    /// What else the key word has. Empty, unless the phrase is some rule's anchor.
    pub cues: Cues,
    words_before: usize,
    words_after: usize,
    pub frequency: u64,
}

/// A term, with what the compiler knows of it.
#[derive(Default)]
pub(super) struct Resolved {
    pub term: Term,
    pub phrases: BTreeSet<u16>,
    /// How often ordinary text holds one of its keys.
    pub frequency: u64,
}

pub(super) struct Concepts<'a> {
    frequencies: &'a Frequencies,
    members: BTreeMap<String, BTreeSet<Member>>,
    endings: Interner<Vec<String>>,
    parts: Interner<Part>,
    phrases: Interner<Vec<u16>>,
    phrase_keys: Vec<PhraseKey>,
    /// The keys of each part.
    pub part_keys: Vec<BTreeSet<u64>>,
    term_names: Interner<BTreeSet<String>>,
    pub terms: Vec<Resolved>,
}

impl<'a> Concepts<'a> {
    pub fn new(frequencies: &'a Frequencies) -> Self {
        Concepts {
            frequencies,
            members: BTreeMap::new(),
            endings: Interner::default(),
            parts: Interner::default(),
            phrases: Interner::default(),
            phrase_keys: Vec::new(),
            part_keys: Vec::new(),
            term_names: Interner::default(),
            terms: Vec::new(),
        }
    }

    pub fn add(&mut self, file: &Vocabulary, alphabet: &Alphabet) -> Result<(), String> {
        if let Some(name) = file
            .typos
            .iter()
            .find(|name| !file.concepts.contains_key(*name))
        {
            return Err(format!(
                "{}: `typos` names `{name}`, which the file lacks",
                file.language
            ));
        }
        for (name, entries) in &file.concepts {
            let mut members = BTreeSet::new();
            for entry in entries.iter().flat_map(|entry| spelling::choices(entry)) {
                let found = self.members_of(&entry, file, file.typos.contains(name), alphabet);
                let context = |error| format!("{} {name} \"{entry}\": {error}", file.language);
                members.extend(found.map_err(context)?);
            }
            self.members
                .entry(name.clone())
                .or_default()
                .extend(members);
        }
        Ok(())
    }

    fn members_of(
        &mut self,
        entry: &str,
        file: &Vocabulary,
        typos: bool,
        alphabet: &Alphabet,
    ) -> Result<Vec<Member>, String> {
        let is_name = |name: &&str| name.starts_with(|first: char| first.is_ascii_lowercase());
        if let Some(name) = entry.strip_prefix('@').filter(is_name) {
            return Ok(vec![Member::Concept(name.to_owned())]);
        }
        if let Some(shape) = shape(entry) {
            return Ok(vec![Member::Shape(shape)]);
        }
        if entry.split(' ').any(|word| shape(word).is_some()) {
            return Err("a shape cannot be part of a phrase; use a sequence".to_owned());
        }
        let (endings, ending_sets) = (&file.endings, &mut self.endings);
        let spellings = Speller {
            alphabet,
            endings,
            typos,
            ending_sets,
        }
        .spellings(entry)?;
        spellings
            .into_iter()
            .map(|parts| self.member(parts))
            .collect()
    }

    fn member(&mut self, parts: Vec<Part>) -> Result<Member, String> {
        let words = parts.iter().filter(|part| !part.base.is_empty()).count();
        if words == 0 {
            let part = parts.into_iter().next().ok_or("the entry is empty")?;
            return Ok(Member::Shape(Shape::Punctuation(part.punctuation)));
        }
        if words > MAX_PHRASE {
            return Err(format!("a phrase has at most {MAX_PHRASE} words"));
        }
        let parts: Vec<_> = parts
            .into_iter()
            .map(|it| self.part(it))
            .collect::<Result<_, _>>()?;
        let key = self.key(parts.get(..words).unwrap_or_default());
        let phrase = self.phrases.intern(parts)?;
        if usize::from(phrase) == self.phrase_keys.len() {
            self.phrase_keys.extend(key);
        }
        Ok(Member::Phrase(phrase))
    }

    fn part(&mut self, part: Part) -> Result<u16, String> {
        let id = self.parts.intern(part.clone())?;
        if usize::from(id) == self.part_keys.len() {
            self.part_keys
                .push(spelling::keys(&part, self.endings.items()));
        }
        Ok(id)
    }

    fn key(&self, words: &[u16]) -> Option<PhraseKey> {
        let none = BTreeSet::new();
        let keys = |part: u16| self.part_keys.get(usize::from(part)).unwrap_or(&none);
        let pairs = (1..)
            .zip(words.array_windows())
            .map(|(words_before, &[previous, word])| PhraseKey {
                previous: Some(previous),
                word,
                cues: Cues::default(),
                words_before,
                words_after: words.len() - words_before - 1,
                frequency: self.frequencies.of_pair(keys(previous), keys(word)),
            });
        let word = *words.first()?;
        let only = PhraseKey {
            previous: None,
            word,
            cues: Cues::default(),
            words_before: 0,
            words_after: 0,
            frequency: self.frequencies.of(keys(word)),
        };
        Some(pairs.min_by_key(|key| key.frequency).unwrap_or(only))
    }

    fn cues(&self, parts: &[u16], key: &PhraseKey) -> Option<Cues> {
        let with_keys = |&part: &u16| {
            let part = usize::from(part);
            self.parts.items().get(part).zip(self.part_keys.get(part))
        };
        let parts: Vec<_> = parts.iter().filter_map(with_keys).collect();
        cue::of_phrase(
            &parts,
            key.words_before,
            (self.endings.items(), self.frequencies),
        )
    }

    pub fn defines(&self, name: &str) -> bool {
        self.members.contains_key(name)
    }

    /// The term written `a|b|<shape>`.
    pub fn term(&mut self, text: &str) -> Result<u16, String> {
        let names: BTreeSet<_> = text.split('|').map(|name| name.trim().to_owned()).collect();
        let id = self.term_names.intern(names.clone())?;
        if usize::from(id) == self.terms.len() {
            let resolved = self.resolve(names)?;
            self.terms.push(resolved);
        }
        Ok(id)
    }

    fn resolve(&self, names: BTreeSet<String>) -> Result<Resolved, String> {
        let member = |name: String| shape(&name).map_or(Member::Concept(name), Member::Shape);
        let mut pending: Vec<_> = names.into_iter().map(member).collect();
        let mut seen = BTreeSet::new();
        let mut resolved = Resolved::default();
        while let Some(member) = pending.pop() {
            match member {
                _ if !seen.insert(member.clone()) => {}
                Member::Shape(shape) => resolved.term.shapes.push(shape),
                Member::Phrase(phrase) => drop(resolved.phrases.insert(phrase)),
                Member::Concept(name) => {
                    let members = self.members.get(&name);
                    pending.extend(
                        members
                            .ok_or(format!("no concept `{name}`"))?
                            .iter()
                            .cloned(),
                    );
                }
            }
        }
        let mut distinct = BTreeMap::new();
        for key in resolved
            .phrases
            .iter()
            .filter_map(|&id| self.phrase_keys.get(usize::from(id)))
        {
            resolved.term.before_key = resolved.term.before_key.max(narrow(key.words_before)?);
            resolved.term.after_key = resolved.term.after_key.max(narrow(key.words_after)?);
            distinct.insert((key.previous, key.word), key.frequency);
        }
        let keyed = resolved.term.shapes.iter().filter(|shape| shape.has_key());
        resolved.frequency = distinct
            .values()
            .copied()
            .chain(keyed.map(|_| KEYED_SHAPE))
            .sum();
        Ok(resolved)
    }

    /// The phrases that some term holds, and the key of each.
    pub fn lexicon(&self, anchors: &BTreeSet<u16>) -> Result<(Lexicon, Vec<PhraseKey>), String> {
        let mut holders: BTreeMap<u16, Vec<u16>> = BTreeMap::new();
        for (term, resolved) in (0..).zip(&self.terms) {
            for &phrase in &resolved.phrases {
                holders.entry(phrase).or_default().push(term);
            }
        }
        let (mut term_sets, mut phrase_parts) = (Interner::default(), Lists::default());
        let (mut phrases, mut keys) = (Vec::new(), Vec::new());
        for (id, (parts, key)) in (0..).zip(self.phrases.items().iter().zip(&self.phrase_keys)) {
            if let Some(terms) = holders.remove(&id) {
                let is_anchor = terms.iter().any(|term| anchors.contains(term));
                let cues = is_anchor
                    .then(|| self.cues(parts, key))
                    .flatten()
                    .unwrap_or_default();
                let (key_word, terms) = (narrow(key.words_before)?, term_sets.intern(terms)?);
                phrases.push(Phrase { key_word, terms });
                phrase_parts.push(parts);
                keys.push(PhraseKey { cues, ..*key });
            }
        }
        let lexicon = Lexicon {
            phrase_parts,
            phrases,
            parts: self.parts.items().to_vec(),
            endings: self.endings.items().to_vec(),
            term_sets: term_sets.into_items(),
        };
        Ok((lexicon, keys))
    }
}

fn shape(name: &str) -> Option<Shape> {
    Some(match name {
        "<url>" => Shape::Url,
        "<email>" => Shape::Email,
        "<path>" => Shape::Path,
        "<identifier>" => Shape::Identifier,
        "<number>" => Shape::Number,
        "<capitals>" => Shape::Capitals,
        "<word>" => Shape::Word,
        "<sentence_start>" => Shape::SentenceStart,
        "<sentence_end>" => Shape::SentenceEnd,
        "<line_start>" => Shape::LineStart,
        "<quote>" => Shape::Quote,
        _ => return None,
    })
}
