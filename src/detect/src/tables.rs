//! The built-in rules, laid out for scanning.

use std::sync::{Arc, LazyLock};

use mcp_shield_rulebook::key::SLOTS;
use mcp_shield_rulebook::{Book, Index, MAX_TERMS};

use crate::RuleSpec;
use crate::pattern::PatternRule;
use crate::sieve::Triggers;

static BUILT_IN: LazyLock<Result<Arc<Tables>, String>> = LazyLock::new(|| {
    let compiled = include_bytes!(concat!(env!("OUT_DIR"), "/rules.postcard"));
    Tables::new(postcard::from_bytes(compiled).map_err(|error| error.to_string())?)
});

/// A bit for each term.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct TermSet(pub [u8; MAX_TERMS / 8]);

impl TermSet {
    pub const EMPTY: TermSet = TermSet([0; MAX_TERMS / 8]);

    fn of(terms: &[u16]) -> TermSet {
        let mut set = TermSet::EMPTY;
        for &term in terms {
            set.0
                .get_mut(usize::from(term / 8))
                .into_iter()
                .for_each(|it| *it |= 1 << (term % 8));
        }
        set
    }

    /// The eight bits among which `term` has one.
    #[inline(always)]
    pub fn byte(&self, term: u16) -> u8 {
        self.0
            .get(usize::from(term) % MAX_TERMS / 8)
            .copied()
            .unwrap_or(0)
    }

    #[inline(always)]
    pub fn contains(&self, term: u16) -> bool {
        self.byte(term) >> (term % 8) & 1 != 0
    }
}

/// What a word may be, given the word before it. It packs a class, that class's profile, and
/// whether the profile has triggers.
#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Meaning(u32);

impl Meaning {
    #[inline(always)]
    pub fn profile(self) -> usize {
        self.0 as usize & 0xFFFF
    }

    #[inline(always)]
    fn class(self) -> usize {
        self.0 as usize >> 16 & 0x7FFF
    }

    #[inline(always)]
    pub fn has_triggers(self) -> bool {
        self.0 >> 31 != 0
    }
}

/// Gives each word of a text its meaning, in two or three loads and without a branch.
pub(crate) struct Dictionary {
    by_slot: Box<[u16; SLOTS]>,
    /// Each word's meaning on its own, and its row in `pairs`.
    words: Vec<(Meaning, u32)>,
    /// Each pair's meaning, and its first word.
    pairs: Vec<(Meaning, u32)>,
}

/// What [`Dictionary::next`] keeps of the word before: its number and its row.
#[derive(Clone, Copy, Default)]
pub(crate) struct Previous(u32, u32);

impl Dictionary {
    /// Takes the lists of `index` that it replaces.
    fn new(index: &mut Index, triggers: &Triggers) -> Option<Dictionary> {
        let mut by_slot: Box<[u16; SLOTS]> = bytemuck::zeroed_box();
        let mut slot = 0;
        for (distance, word) in std::mem::take(&mut index.slots) {
            slot += distance as usize;
            *by_slot.get_mut(slot)? = word;
        }
        let meaning = |class: u16| {
            let profile = index
                .classes
                .get(usize::from(class))
                .map_or(0, |class| class.profile);
            Meaning(
                u32::from(triggers.exist_for(profile)) << 31
                    | u32::from(class) << 16
                    | u32::from(profile),
            )
        };
        let words: Vec<_> = index
            .words
            .drain(..)
            .map(|it| (meaning(it.class), it.row.into()))
            .collect();
        let free = (Meaning::default(), u32::MAX);
        let pair = |it: mcp_shield_rulebook::Pair| {
            if it.class == 0 {
                free
            } else {
                (meaning(it.class), it.first.into())
            }
        };
        let mut pairs: Vec<_> = index.pairs.drain(..).map(pair).collect();
        pairs.resize(pairs.len() + words.len(), free);
        Some(Dictionary {
            by_slot,
            words,
            pairs,
        })
    }

    /// The meaning of the word in `slot` after `previous`, which it then replaces.
    #[inline(always)]
    pub fn next(&self, previous: &mut Previous, slot: usize) -> Option<Meaning> {
        let word = u32::from(*self.by_slot.get(slot)?);
        let &(alone, row) = self.words.get(word as usize)?;
        let &(paired, first) = self.pairs.get((previous.1 + word) as usize)?;
        let is_pair = first == previous.0;
        *previous = Previous(word, row);
        Some(std::hint::select_unpredictable(is_pair, paired, alone))
    }
}

pub(crate) struct Tables {
    pub book: Book,
    pub pattern_rules: Vec<PatternRule>,
    pub dictionary: Dictionary,
    pub triggers: Triggers,
    /// The terms of each profile.
    pub terms: Vec<TermSet>,
    /// The members of each of the lexicon's sets of terms.
    pub term_sets: Vec<TermSet>,
    /// The literals that are tried where a long run of letters and digits starts.
    pub run_literals: Vec<u16>,
}

impl Tables {
    pub fn built_in() -> Result<Arc<Tables>, String> {
        BUILT_IN.clone()
    }

    pub fn new(mut book: Book) -> Result<Arc<Tables>, String> {
        let specs: Vec<RuleSpec> = serde_json::from_str(&std::mem::take(&mut book.pattern_rules))
            .map_err(|error| error.to_string())?;
        let triggers = Triggers::new(&book);
        let literals = (0..).zip(&book.literals);
        Ok(Arc::new(Tables {
            pattern_rules: specs
                .into_iter()
                .map(PatternRule::new)
                .collect::<Result<_, _>>()?,
            dictionary: Dictionary::new(&mut book.index, &triggers)
                .ok_or("a slot is out of range")?,
            triggers,
            terms: book
                .index
                .profiles
                .iter()
                .map(|it| TermSet::of(&it.terms))
                .collect(),
            term_sets: book
                .lexicon
                .term_sets
                .iter()
                .map(|it| TermSet::of(it))
                .collect(),
            run_literals: literals
                .filter(|(_, it)| it.starts_runs)
                .map(|(id, _)| id)
                .collect(),
            book,
        }))
    }

    /// The phrases whose key word a word may be.
    #[inline]
    pub fn phrases(&self, meaning: Meaning) -> &[u16] {
        self.book
            .index
            .classes
            .get(meaning.class())
            .map_or(&[], |class| &class.phrases)
    }

    /// Whether a word may be the key word of `term`.
    #[inline(always)]
    pub fn may_be(&self, meaning: Meaning, term: u16) -> bool {
        self.terms
            .get(meaning.profile())
            .is_some_and(|terms| terms.contains(term))
    }
}
