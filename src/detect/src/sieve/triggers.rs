//! What each word can start in the texts of one carrier, laid out for the sieve.

use mcp_shield_rulebook::screen::{ALWAYS, REACH, Screen};
use mcp_shield_rulebook::{Book, members};
use wide::u8x16;

use super::openers::{Openers, Worth};
use crate::bits::holds;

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
    pub fn new(book: &Book, screen: &Screen) -> Triggers {
        let mut by_term = vec![Vec::new(); book.terms.len()];
        let anchored = screen.wants.iter().filter_map(|&(id, wants)| {
            let term = book.alternatives.get(usize::from(id))?.anchor_term()?;
            Some((term, Task::Alternative(id), wants))
        });
        let style = book
            .hidden_style
            .map(|term| (term, Task::Style, [ALWAYS; 2]));
        for (term, task, wants) in anchored.chain(style) {
            by_term
                .get_mut(usize::from(term))
                .into_iter()
                .for_each(|it| it.push(Trigger { task, wants }));
        }
        let sets = book.lexicon.term_sets.iter();
        let by_set: Vec<Vec<_>> = sets
            .clone()
            .map(|terms| members(&by_term, terms).flatten().copied().collect())
            .collect();

        let of_set = |(terms, triggers): (&Vec<u16>, &Vec<Trigger>)| Sketch {
            has: vector(members(&screen.has, terms).fold(0, |all, has| all | has)),
            wants: vector(triggers.iter().fold(0, |all, it| all | 1 << it.wants[0])),
        };
        let of_sets: Vec<_> = sets.zip(&by_set).map(of_set).collect();
        let index = &book.index;
        let of_class = |(&profile, openers): (&u16, &[u16])| {
            let is_literal = |&opener: &u16| usize::from(opener) >= book.lexicon.phrases.len();
            let wants = vector(u128::from(openers.last().is_some_and(is_literal)) << ALWAYS);
            let of_literals = Sketch {
                wants,
                ..Sketch::default()
            };
            members(&of_sets, index.profiles.get(profile.into())).fold(of_literals, Sketch::with)
        };
        let worth = |set: u16| match by_set.get(usize::from(set)).map_or(&[][..], Vec::as_slice) {
            [] => Worth::Never,
            triggers if triggers.iter().any(|it| it.wants[0] == ALWAYS) => Worth::Always,
            _ => Worth::IfScreened,
        };
        Triggers {
            openers: Openers::new(book, worth),
            by_set,
            sketches: index
                .class_profiles
                .iter()
                .zip(index.class_openers.iter())
                .map(of_class)
                .collect(),
            at_sign: vector(screen.at_sign),
            looked_for: screen.looked_for.map(vector),
        }
    }

    #[inline]
    pub fn of_set(&self, set: u16) -> &[Trigger] {
        self.by_set.get(usize::from(set)).map_or(&[], Vec::as_slice)
    }
}
