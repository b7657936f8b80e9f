//! Indexes the literals of the pattern rules, and strips those rules of their examples.

use std::collections::BTreeSet;

use super::cue::{self, Cues};
use super::frequency::Frequencies;
use super::narrow;
use super::spelling::{self, MIN_STEM};
use crate::alphabet::Alphabet;
use crate::key::{KEY_LENGTH, LONG_WORD, key_of};
use crate::{Ending, Literal, Part};

/// A literal, with what its rarest word is found by.
pub(super) struct Keyed {
    pub literal: Literal,
    pub keys: BTreeSet<u64>,
    pub cues: Cues,
}

pub(super) fn literals(
    rules: &[toml::Table],
    alphabet: &Alphabet,
    frequencies: &Frequencies,
) -> Result<Vec<Keyed>, String> {
    let mut literals = Vec::new();
    for (rule, table) in (0..).zip(rules) {
        let texts = table
            .get("literals")
            .and_then(toml::Value::as_array)
            .into_iter()
            .flatten();
        for text in texts.filter_map(toml::Value::as_str) {
            literals.push(keyed(
                rule,
                alphabet.fold_text(text).to_ascii_lowercase(),
                frequencies,
            )?);
        }
    }
    Ok(literals)
}

fn keyed(rule: u16, text: String, frequencies: &Frequencies) -> Result<Keyed, String> {
    let mut candidates = Vec::new();
    let mut rest = text.as_str();
    while let (_, word, after) = spelling::next_word(rest)
        && !word.is_empty()
    {
        let is_prefix = after.is_empty() && word.is_ascii();
        let is_short_prefix = is_prefix && word.len() < MIN_STEM;
        let ending = if is_prefix && !is_short_prefix {
            Ending::Any
        } else {
            Ending::Exact
        };
        let part = Part {
            punctuation: String::new(),
            base: word.to_owned(),
            ending,
            typos: false,
        };
        // In the text a hump may cut the word short, as in `AccountKey`.
        let cut = (KEY_LENGTH..LONG_WORD).filter_map(|length| word.as_bytes().get(..length));
        let forms = spelling::forms(&part, &[]);
        let keys = forms
            .iter()
            .map(Vec::as_slice)
            .chain(cut.clone())
            .map(key_of)
            .collect();
        let offset = text.len() - after.len() - word.len();
        let cues = cue::of_literal(
            [text.get(..offset).unwrap_or_default(), word, after].map(str::as_bytes),
            cut,
        );
        candidates.push((is_short_prefix, frequencies.of(&keys), offset, keys, cues));
        rest = after;
    }
    let best = candidates
        .into_iter()
        .min_by_key(|&(is_short, frequency, ..)| (is_short, frequency));
    let (starts_runs, _, offset, keys, cues) =
        best.ok_or(format!("literal \"{text}\" has no word"))?;
    Ok(Keyed {
        literal: Literal {
            rule,
            text,
            key_offset: narrow(offset)?,
            starts_runs,
        },
        keys,
        cues,
    })
}

pub(super) fn without_examples(rules: &[toml::Table]) -> Result<String, String> {
    let mut rules = rules.to_vec();
    for rule in &mut rules {
        for field in ["literals", "matches", "non_matches"] {
            rule.insert(field.to_owned(), toml::Value::Array(Vec::new()));
        }
    }
    serde_json::to_string(&rules).map_err(|error| error.to_string())
}
