//! The built-in rules, laid out for scanning.

use std::mem::take;
use std::sync::{Arc, LazyLock};

use mcp_shield_rulebook::{Book, MAX_TERMS};

use crate::RuleSpec;
use crate::bits::Bits;
use crate::dictionary::{Dictionary, Meaning};
use crate::pattern::PatternRule;
use crate::triggers::Triggers;

static BUILT_IN: LazyLock<Result<Arc<Tables>, String>> = LazyLock::new(|| {
    let packed = include_bytes!(concat!(env!("OUT_DIR"), "/rules.deflate"));
    let compiled =
        miniz_oxide::inflate::decompress_to_vec(packed).map_err(|error| error.to_string())?;
    Tables::new(postcard::from_bytes(&compiled).map_err(|error| error.to_string())?)
});

type TermSet = Bits<{ MAX_TERMS / 8 }>;

pub(crate) struct Tables {
    pub book: Book,
    pub pattern_rules: Vec<PatternRule>,
    /// The concept rules that judge hidden text.
    pub hidden_rules: Vec<usize>,
    pub dictionary: Dictionary,
    pub triggers: Triggers,
    /// The terms of each profile.
    pub terms: Vec<TermSet>,
    /// The members of each of the lexicon's sets of terms.
    pub term_sets: Vec<TermSet>,
    /// The literals that are tried where a long run of letters and digits starts, each with
    /// the first byte of its word.
    pub run_literals: Vec<(u8, u16)>,
}

impl Tables {
    pub fn built_in() -> Result<Arc<Tables>, String> {
        BUILT_IN.clone()
    }

    pub fn new(mut book: Book) -> Result<Arc<Tables>, String> {
        let specs: Vec<RuleSpec> = serde_json::from_str(&take(&mut book.pattern_rules))
            .map_err(|error| error.to_string())?;
        let triggers = Triggers::new(&book);
        let term_sets: Vec<_> = take(&mut book.lexicon.term_sets)
            .into_iter()
            .map(TermSet::of)
            .collect();
        let dictionary =
            Dictionary::new(&mut book.index, &triggers).ok_or("a slot is out of range")?;
        let profiles = book.index.profiles.iter();
        let literals = (0..).zip(&book.literals);
        Ok(Arc::new(Tables {
            pattern_rules: specs
                .into_iter()
                .map(PatternRule::new)
                .collect::<Result<_, _>>()?,
            hidden_rules: (0..)
                .zip(&book.rules)
                .filter(|(_, it)| it.hidden_in != 0)
                .map(|(rank, _)| rank)
                .collect(),
            dictionary,
            triggers,
            terms: profiles
                .map(|it| TermSet::of([]).with(&term_sets, &it.term_sets))
                .collect(),
            term_sets,
            run_literals: literals
                .filter(|(_, it)| it.starts_runs)
                .filter_map(|(id, it)| {
                    Some((*it.text.as_bytes().get(usize::from(it.key_offset))?, id))
                })
                .collect(),
            book,
        }))
    }

    /// The phrases whose key word a word may be.
    #[inline]
    pub fn phrases(&self, meaning: Meaning) -> &[u16] {
        self.book.index.class_phrases.get(meaning.class())
    }

    /// Whether a word may be the key word of `term`.
    #[inline(always)]
    pub fn may_be(&self, meaning: Meaning, term: u16) -> bool {
        self.terms
            .get(meaning.profile())
            .is_some_and(|terms| terms.contains(term))
    }
}
