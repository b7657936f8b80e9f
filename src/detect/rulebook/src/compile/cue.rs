//! Chooses the [cues](crate::cue) of each phrase and literal, of which a match has one.

use std::collections::BTreeSet;

use super::frequency::Frequencies;
use super::spelling;
use crate::cue::{self, MARK_AFTER, MARK_BEFORE, NEIGHBOURS, OWN, PADDING, SPELLING, START};
use crate::key::{LONG_WORD, key_bytes, key_of, tag};
use crate::{ARGUMENT_END, Ending, Part};

/// A place, and what a match may have there: keys for a neighbour's place, or else bytes.
#[derive(Clone, Default)]
pub(super) struct Cues {
    pub place: u8,
    values: BTreeSet<u64>,
}

impl Cues {
    fn of_bytes(place: u8, bytes: impl IntoIterator<Item = u8>) -> Cues {
        Cues {
            place,
            values: bytes.into_iter().map(u64::from).collect(),
        }
    }

    fn of_spellings<'a>(words: impl Iterator<Item = &'a [u8]>) -> Cues {
        let text = |word: &[u8]| std::array::from_fn(|at| word.get(at).copied().unwrap_or(0));
        Cues::of_bytes(
            SPELLING,
            words.map(|word| cue::spelling(text(word), key_bytes(word))),
        )
    }

    /// The bytes, given the weights with which keys are hashed.
    pub fn bytes(&self, weights: u64) -> BTreeSet<u8> {
        let is_key = NEIGHBOURS.contains(&self.place);
        let byte = |&value: &u64| {
            if is_key {
                tag(value, weights)
            } else {
                value as u8
            }
        };
        self.values.iter().map(byte).collect()
    }
}

/// The cues of a phrase, given its parts with the keys of each, and which of them is its key word.
pub(super) fn of_phrase(
    parts: &[(&Part, &BTreeSet<u64>)],
    key_word: usize,
    (endings, frequencies): (&[Vec<String>], &Frequencies),
) -> Option<Cues> {
    let &(own, own_keys) = parts.get(key_word)?;
    let beyond_pair = NEIGHBOURS.filter(|&place| place != OWN && place != OWN - 1);
    let neighbours = beyond_pair.filter_map(|place| {
        let &(part, keys) = parts.get((key_word + usize::from(place)).checked_sub(OWN.into())?)?;
        (!part.base.is_empty() && !part.typos).then_some((place, keys))
    });
    let marks = |place, mark| Cues::of_bytes(place, PADDING.iter().chain([mark]).copied());
    let is_telling = |mark: &&u8| own.base.is_ascii() && **mark != ARGUMENT_END;
    let before = own.punctuation.as_bytes().last().filter(|_| key_word == 0);
    let last = parts
        .get(key_word + 1)
        .filter(|(part, _)| part.base.is_empty());
    let after = last.and_then(|(part, _)| part.punctuation.as_bytes().first());
    Some(
        if let Some((place, keys)) = neighbours.min_by_key(|(_, keys)| frequencies.of(keys)) {
            Cues {
                place,
                values: keys.clone(),
            }
        } else if let Some(mark) = before.filter(is_telling) {
            marks(MARK_BEFORE, mark)
        } else if let Some(mark) = after.filter(is_telling) {
            marks(MARK_AFTER, mark)
        } else if own.typos || own.ending == Ending::Any && own.base.len() < LONG_WORD {
            Cues::of_bytes(START, own_keys.iter().copied().map(cue::start))
        } else {
            let forms = spelling::with_ones(spelling::forms(own, endings), LONG_WORD);
            Cues::of_spellings(forms.iter().map(Vec::as_slice))
        },
    )
}

/// The cues of a literal that has `before` and `after` around its key word. `cuts` are the shorter
/// words that a hump can make of that.
pub(super) fn of_literal<'a>(
    [before, word, after]: [&'a [u8]; 3],
    cuts: impl Iterator<Item = &'a [u8]>,
) -> Cues {
    let mark = |mark: Option<&u8>| {
        mark.copied()
            .filter(|it| word.is_ascii() && it.is_ascii_punctuation())
    };
    match (mark(before.last()), mark(after.first())) {
        (Some(mark), _) => Cues::of_bytes(MARK_BEFORE, [mark]),
        (_, Some(mark)) => Cues::of_bytes(MARK_AFTER, [mark]),
        _ if word.len() < LONG_WORD => Cues::of_bytes(START, [cue::start(key_of(word))]),
        _ => Cues::of_spellings(cuts.chain([word])),
    }
}
