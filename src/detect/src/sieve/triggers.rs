//! What each word can start in the texts of one carrier, laid out for the sieve.

use std::ops::BitOr;

use mcp_shield_rulebook::screen::{ALWAYS, BEFORE_AT_SIGN, REACH, Screen};
use mcp_shield_rulebook::{Book, Literal, members};
use wide::u8x16;

use super::openers::{Opener, Openers, Worth};
use crate::bits::holds;
use crate::pattern::PatternRule;

/// What a phrase can start.
#[derive(Clone, Copy)]
pub(crate) enum Task {
    Alternative(u16),
    /// The phrase hides an element.
    Style,
}

#[derive(Clone, Copy)]
pub(crate) struct Trigger {
    pub task: Task,
    wants: [u8; 2],
}

impl Trigger {
    #[inline(always)]
    pub fn passes(&self, in_reach: &u8x16) -> bool {
        let [first, second] = self.wants.map(|bit| holds(in_reach.as_array(), bit.into()));
        first & second
    }
}

/// The bits of the screen that a word, or a group of words, has and wants.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct Sketch {
    pub has: u8x16,
    pub wants: u8x16,
}

impl Sketch {
    #[inline(always)]
    pub fn with(self, other: &Sketch) -> Sketch {
        Sketch {
            has: self.has | other.has,
            wants: self.wants | other.wants,
        }
    }
}

pub(crate) struct Triggers {
    /// The triggers of each of the lexicon's sets of terms.
    by_set: Vec<Vec<Trigger>>,
    pub(super) openers: Openers,
    /// The sketch of each class.
    pub sketches: Vec<Sketch>,
    pub at_sign: u8x16,
    pub looked_for: [u8x16; 2 * REACH + 1],
}

/// A screen's bits as a vector.
pub(crate) fn vector(bits: u128) -> u8x16 {
    u8x16::from_array(bits.to_le_bytes())
}

impl Triggers {
    pub fn new(book: &Book, pattern_rules: &[PatternRule], screen: &Screen) -> Triggers {
        let (index, by_term) = (&book.index, by_term(book, screen));
        let sets = book.lexicon.term_sets.iter();
        let by_set: Vec<Vec<_>> = sets
            .clone()
            .map(|terms| members(&by_term, terms).flatten().copied().collect())
            .collect();
        let has: Vec<_> = sets
            .map(|terms| members(&screen.has, terms).fold(0, BitOr::bitor))
            .collect();
        let first_bits =
            |triggers: &Vec<Trigger>| triggers.iter().fold(0, |all, it| all | 1 << it.wants[0]);
        let set_wants: Vec<u128> = by_set.iter().map(first_bits).collect();
        let literal_wants: Vec<u128> = book
            .literals
            .iter()
            .map(|it| 1 << literal_bit(it, pattern_rules))
            .collect();
        let wants = |opener| match opener {
            Opener::Phrase { terms, .. } => set_wants.get(usize::from(terms)),
            Opener::Literal(literal) => literal_wants.get(usize::from(literal)),
        };
        let sketch = |(&profile, openers): (&u16, &[u16])| Sketch {
            has: vector(members(&has, index.profiles.get(profile.into())).fold(0, BitOr::bitor)),
            wants: vector(
                openers
                    .iter()
                    .filter_map(|&it| wants(Opener::new(it, book)))
                    .fold(0, BitOr::bitor),
            ),
        };
        let worth = |opener| match wants(opener) {
            None | Some(0) => Worth::Never,
            Some(bits) if bits >> ALWAYS & 1 == 1 => Worth::Always,
            Some(_) => Worth::IfScreened,
        };
        Triggers {
            openers: Openers::new(book, worth),
            sketches: index
                .class_profiles
                .iter()
                .zip(index.class_openers.iter())
                .map(sketch)
                .collect(),
            by_set,
            at_sign: vector(screen.at_sign),
            looked_for: screen.looked_for.map(vector),
        }
    }

    #[inline]
    pub fn of_set(&self, set: u16) -> &[Trigger] {
        self.by_set.get(usize::from(set)).map_or(&[], Vec::as_slice)
    }
}

/// The triggers that each term anchors.
fn by_term(book: &Book, screen: &Screen) -> Vec<Vec<Trigger>> {
    let anchored = screen.wants.iter().filter_map(|&(id, wants)| {
        let term = book.alternatives.get(usize::from(id))?.anchor_term()?;
        Some((term, Task::Alternative(id), wants))
    });
    let style = book
        .hidden_style
        .map(|term| (term, Task::Style, [ALWAYS; 2]));
    let mut by_term = vec![Vec::new(); book.terms.len()];
    for (term, task, wants) in anchored.chain(style) {
        if let Some(triggers) = by_term.get_mut(usize::from(term)) {
            triggers.push(Trigger { task, wants });
        }
    }
    by_term
}

/// Most URLs have no password, which is plain if no `@` follows.
fn literal_bit(literal: &Literal, rules: &[PatternRule]) -> u8 {
    let check = rules
        .get(usize::from(literal.rule))
        .and_then(|rule| rule.spec.check);
    match check.is_some_and(|check| check.needs_at_sign(literal.text.as_bytes())) {
        true => BEFORE_AT_SIGN,
        false => ALWAYS,
    }
}
