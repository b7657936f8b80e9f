//! The built-in rules, laid out for scanning.

use std::mem::take;
use std::sync::{Arc, LazyLock, OnceLock};

use mcp_shield_rulebook::{Book, Carrier, members};

use crate::RuleSpec;
use crate::bits::Matrix;
use crate::dictionary::{Dictionary, Meaning};
use crate::pattern::PatternRule;
use crate::sieve::Triggers;

static BUILT_IN: LazyLock<Result<Arc<Tables>, String>> = LazyLock::new(|| {
    let packed = include_bytes!(concat!(env!("OUT_DIR"), "/rules.deflate"));
    let compiled =
        miniz_oxide::inflate::decompress_to_vec(packed).map_err(|error| error.to_string())?;
    Tables::new(postcard::from_bytes(&compiled).map_err(|error| error.to_string())?)
});

pub(crate) struct Tables {
    pub book: Book,
    pub pattern_rules: Vec<PatternRule>,
    /// The concept rules that judge hidden text.
    pub hidden_rules: Vec<usize>,
    pub dictionary: Dictionary,
    /// Laid out when a carrier is first scanned.
    triggers: [OnceLock<Triggers>; Carrier::ALL.len()],
    /// For each term, the profiles that may be its key word.
    term_profiles: Matrix,
    /// For each term, the lexicon's sets that it is in.
    pub term_sets: Matrix,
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
        let (sets, profiles) = (&book.lexicon.term_sets, &book.index.profiles);
        let mut term_sets = Matrix::new(book.terms.len(), sets.len());
        for (set, terms) in sets.iter().enumerate() {
            terms.iter().for_each(|&term| term_sets.insert(term, set));
        }
        let mut term_profiles = Matrix::new(book.terms.len(), profiles.iter().len());
        for (profile, chosen) in profiles.iter().enumerate() {
            members(sets, chosen)
                .flatten()
                .for_each(|&term| term_profiles.insert(term, profile));
        }
        let dictionary = Dictionary::new(&mut book.index).ok_or("a slot is out of range")?;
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
            triggers: Default::default(),
            term_profiles,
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

    pub fn triggers(&self, carrier: Carrier) -> Option<&Triggers> {
        let screen = self.book.screens.get(carrier as usize)?;
        let triggers = self.triggers.get(carrier as usize)?;
        Some(triggers.get_or_init(|| Triggers::new(&self.book, &self.pattern_rules, screen)))
    }

    /// The phrases whose key word a word may be.
    #[inline]
    pub fn phrases(&self, meaning: Meaning) -> &[u16] {
        self.book.index.class_phrases.get(meaning.class())
    }

    /// Says whether a word may be the key word of `term`.
    #[inline(always)]
    pub fn may_be(&self, term: u16) -> impl Fn(Meaning) -> bool {
        let (has, profiles) = (
            self.term_profiles.row(term),
            self.book.index.class_profiles.as_slice(),
        );
        move |meaning| {
            profiles
                .get(meaning.class())
                .is_some_and(|&profile| has(profile))
        }
    }
}
