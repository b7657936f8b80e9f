//! Turns a vocabulary entry into parts, and a part into the keys where text can meet it.

use std::collections::BTreeSet;

use super::Interner;
use crate::alphabet::Alphabet;
use crate::key::{KEY_LENGTH, LONG_WORD, key_of};
use crate::{ARGUMENT_END, Ending, Part};

/// A shorter stem would have too many keys.
pub(super) const MIN_STEM: usize = KEY_LENGTH - 1;
/// In a shorter word, one typo too often makes another word.
const MIN_TYPO_WORD: usize = 6;
const KEYBOARD: [&[u8]; 3] = [b"qwertyuiop", b"asdfghjkl", b"zxcvbnm"];
const VOWELS: &[u8] = b"aeiouy";

/// How the entries of one concept in one file are spelled.
pub(super) struct Speller<'a> {
    pub alphabet: &'a Alphabet,
    pub endings: &'a [String],
    pub typos: bool,
    pub ending_sets: &'a mut Interner<Vec<String>>,
}

impl Speller<'_> {
    /// The ways in which `entry` can be split into words: `PowerShell` is one word or two.
    pub fn spellings(&mut self, entry: &str) -> Result<Vec<Vec<Part>>, String> {
        let mut folded = self.alphabet.fold_text(entry);
        if let Some(argument) = folded.strip_suffix(" $") {
            folded = format!("{argument} {}", char::from(ARGUMENT_END));
        }
        let mut texts = vec![folded.to_ascii_lowercase(), split_humps(&folded)];
        texts.dedup();
        texts.iter().map(|text| self.parts(text)).collect()
    }

    fn parts(&mut self, text: &str) -> Result<Vec<Part>, String> {
        let mut parts = Vec::new();
        let mut rest = text;
        while !rest.is_empty() {
            let (gap, word, after) = next_word(rest);
            let marker = after
                .chars()
                .next()
                .filter(|next| matches!(next, '*' | '+'));
            rest = after
                .get(usize::from(marker.is_some())..)
                .unwrap_or_default();
            let is_inner = !parts.is_empty() && !word.is_empty();
            let is_optional = |mark: char| mark.is_whitespace() || is_inner && "'-_".contains(mark);
            let punctuation: String = gap.chars().filter(|&mark| !is_optional(mark)).collect();
            if word.is_empty() && punctuation.is_empty() {
                break;
            }
            let (base, ending) = self.inflect(word, marker.filter(|_| word.is_ascii()))?;
            let typos = self.typos && word.len() >= MIN_TYPO_WORD;
            parts.push(Part {
                punctuation,
                base,
                ending,
                typos,
            });
        }
        Ok(parts)
    }

    fn inflect(&mut self, word: &str, marker: Option<char>) -> Result<(String, Ending), String> {
        match marker {
            None => Ok((word.to_owned(), Ending::Exact)),
            Some('*') if word.len() < MIN_STEM => Err(format!("a stem needs {MIN_STEM} letters")),
            Some('*') => Ok((word.to_owned(), Ending::Any)),
            Some(_) => {
                let base = word.strip_suffix('e').filter(|base| !base.is_empty());
                let dropped = if base.is_some() { "e" } else { "" };
                let mut endings = BTreeSet::from([dropped.to_owned()]);
                for ending in self.endings {
                    let ending = self.alphabet.fold_text(ending).to_ascii_lowercase();
                    let is_vowel = ending.bytes().next().is_some_and(|b| VOWELS.contains(&b));
                    endings.insert(if is_vowel {
                        ending
                    } else {
                        format!("{dropped}{ending}")
                    });
                }
                let set = self.ending_sets.intern(endings.into_iter().collect())?;
                Ok((base.unwrap_or(word).to_owned(), Ending::OneOf(set)))
            }
        }
    }
}

/// Every entry that `entry` stands for: `{a|the|} rule` is three.
pub(super) fn choices(entry: &str) -> Vec<String> {
    let group = entry.match_indices('{').find_map(|(open, _)| {
        let (before, rest) = entry.split_at(open);
        let (options, after) = rest.strip_prefix('{')?.split_once('}')?;
        (options.contains('|') && !options.contains('{')).then_some((before, options, after))
    });
    let Some((before, options, after)) = group else {
        return vec![entry.to_owned()];
    };
    options
        .split('|')
        .flat_map(|option| choices(&format!("{before}{option}{after}")))
        .collect()
}

/// Splits folded text into what precedes its first word, that word, and the rest.
pub(super) fn next_word(text: &str) -> (&str, &str, &str) {
    let start = text.find(|c: char| c.is_ascii_alphanumeric() || !c.is_ascii());
    let (gap, rest) = text.split_at(start.unwrap_or(text.len()));
    let length = match rest.chars().next() {
        Some(first) if !first.is_ascii() => first.len_utf8(),
        _ => rest.bytes().take_while(u8::is_ascii_alphanumeric).count(),
    };
    let (word, after) = rest.split_at(length);
    (gap, word, after)
}

fn split_humps(text: &str) -> String {
    let mut split = String::new();
    for (at, character) in text.char_indices() {
        let around = at
            .checked_sub(2)
            .and_then(|from| text.as_bytes().get(from..at + 2));
        if let Some([a, b, b'A'..=b'Z', c]) = around
            && [a, b, c].iter().all(|byte| byte.is_ascii_lowercase())
        {
            split.push(' ');
        }
        split.push(character.to_ascii_lowercase());
    }
    split
}

/// A word for each key that a part can have without a typo.
pub(super) fn forms(part: &Part, ending_sets: &[Vec<String>]) -> Vec<Vec<u8>> {
    let with = |ending: &[u8]| [part.base.as_bytes(), ending].concat();
    match part.ending {
        Ending::Exact => vec![with(b"")],
        Ending::Any => {
            let open = KEY_LENGTH.saturating_sub(part.base.len());
            let next = (b'a'..=b'z')
                .chain(*b"2")
                .take(if open > 0 { usize::MAX } else { 1 });
            let lengths = 1..=LONG_WORD.saturating_sub(part.base.len()).max(1);
            let longer =
                next.flat_map(|next| lengths.clone().map(move |length| vec![next; length]));
            longer
                .chain([Vec::new()])
                .map(|ending| with(&ending))
                .collect()
        }
        Ending::OneOf(set) => {
            let endings = ending_sets.get(usize::from(set)).into_iter().flatten();
            endings.map(|ending| with(ending.as_bytes())).collect()
        }
    }
}

/// The keys of every text word that a part matches.
pub(super) fn keys(part: &Part, ending_sets: &[Vec<String>]) -> BTreeSet<u64> {
    let words = forms(part, ending_sets);
    let slips: Vec<_> = words
        .iter()
        .filter(|_| part.typos)
        .flat_map(|word| slips(word))
        .collect();
    with_ones(words, KEY_LENGTH)
        .iter()
        .chain(&slips)
        .map(|word| key_of(word))
        .collect()
}

/// `words`, also with the digit 1 for any `l` among their first letters: its key is that of `i`.
pub(super) fn with_ones(mut words: Vec<Vec<u8>>, letters: usize) -> Vec<Vec<u8>> {
    for at in 0..letters {
        let with_l = words.iter().filter(|word| word.get(at) == Some(&b'l'));
        let with_one: Vec<_> = with_l.map(|word| splice(word, at, 1, b"1")).collect();
        words.extend(with_one);
    }
    words
}

/// The likely typos in the letters that a key covers. Any typo would make keys of common words.
fn slips(word: &[u8]) -> Vec<Vec<u8>> {
    // A letter more or less further on changes only the length.
    let shorter = word
        .split_last()
        .map(|(_, rest)| rest.to_vec())
        .filter(|it| it.len() >= KEY_LENGTH);
    let mut slips: Vec<_> = shorter.into_iter().chain([[word, b"e"].concat()]).collect();
    for (at, &letter) in word.iter().enumerate().take(KEY_LENGTH) {
        slips.push(splice(word, at, 1, b""));
        slips.push(splice(word, at, 1, &[letter, letter]));
        slips.extend(
            word.get(at + 1)
                .map(|&next| splice(word, at, 2, &[next, letter])),
        );
        for other in neighbours(letter) {
            slips.push(splice(word, at, 1, &[other]));
            slips.push(splice(word, at, 1, &[letter, other]));
            slips.push(splice(word, at, 1, &[other, letter]));
        }
        if VOWELS.contains(&letter) {
            slips.extend(
                VOWELS
                    .iter()
                    .chain(b"l")
                    .map(|&vowel| splice(word, at, 1, &[vowel])),
            );
        }
    }
    slips
}

fn neighbours(letter: u8) -> impl Iterator<Item = u8> {
    let pairs = KEYBOARD.iter().flat_map(|row| row.array_windows());
    pairs.filter_map(move |&[left, right]| match letter {
        _ if letter == left => Some(right),
        _ if letter == right => Some(left),
        _ => None,
    })
}

fn splice(word: &[u8], at: usize, removed: usize, inserted: &[u8]) -> Vec<u8> {
    let mut changed = word.to_vec();
    changed.splice(at..at + removed, inserted.iter().copied());
    changed
}
