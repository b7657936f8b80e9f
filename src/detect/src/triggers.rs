//! What each word can start, and the first thing that must be near it.

use std::sync::OnceLock;

use mcp_shield_rulebook::{Book, Carrier, Need, Profile};

use crate::bits::Bits;

/// Triggers that are copied in one step.
pub(crate) const STEP: usize = 8;
/// The bit of a [`Sketch`] that is set for every word.
const ALWAYS: u8 = 0;
/// The set of all audiences.
const EVERYONE: u8 = 0xF;

/// What a word can start.
#[derive(Clone, Copy)]
pub(crate) enum Task {
    Alternative(u16),
    Literal(u16),
    /// Compare with the term whose phrases hide an element.
    Style(u16),
}

/// The texts that share a list of triggers: those of each carrier, and all revealed ones.
#[derive(Clone, Copy)]
pub(crate) struct Audience(u8);

impl Audience {
    pub const REVEALED: Audience = Audience(3);

    pub fn of(carrier: Carrier) -> Audience {
        Audience(carrier as u8)
    }

    #[inline(always)]
    pub fn bit(self) -> u8 {
        1 << self.0
    }
}

/// A bit for each term that is some trigger's first need. Terms share bits when they run out.
pub(crate) type Sketch = Bits<32>;

#[derive(Clone, Copy)]
pub(crate) struct Trigger {
    pub task: Task,
    audiences: u8,
    /// Its first need, as bytes that one load fetches: the need's bit, and how many words before
    /// and after the anchor it may be.
    pub need: u32,
}

/// The triggers of each profile.
#[derive(Default)]
pub(crate) struct Lists {
    /// Where each profile's triggers start in `items`, and how many they are.
    pub ranges: Vec<(u32, u32)>,
    pub items: Vec<u16>,
}

pub(crate) struct Triggers {
    pub all: Vec<Trigger>,
    /// The sketch of each profile.
    pub sketches: Vec<Sketch>,
    /// The triggers that each of the lexicon's sets of terms anchors, and their audiences.
    by_set: Vec<(Vec<u16>, u8)>,
    lists: [OnceLock<Lists>; 4],
}

impl Triggers {
    /// Literals come first, so that a literal's number is that of its trigger.
    pub fn new(book: &Book) -> Triggers {
        let plain = |task| Trigger {
            task,
            audiences: EVERYONE,
            need: ALWAYS.into(),
        };
        let mut all: Vec<_> = (0..book.literals.len() as u16)
            .map(Task::Literal)
            .map(plain)
            .collect();
        let mut by_term = vec![Vec::new(); book.terms.len()];
        let bit = |term: u16| {
            book.terms
                .get(usize::from(term))
                .map_or(ALWAYS, |term| term.bit)
        };
        let mut add = |term: u16, trigger| {
            by_term
                .get_mut(usize::from(term))
                .into_iter()
                .for_each(|it| it.push(all.len() as u16));
            all.push(trigger);
        };
        for (id, alternative) in (0..).zip(&book.alternatives) {
            let mut trigger = plain(Task::Alternative(id));
            let rule = book.rules.get(usize::from(alternative.rule));
            let carriers = if rule.is_some_and(|it| it.hidden_in != 0) {
                0
            } else {
                alternative.carriers
            };
            trigger.audiences &= carriers | Audience::REVEALED.bit();
            if let Some(&Need {
                term,
                before,
                after,
            }) = alternative.needs.first()
                && let (Ok(before), Ok(after)) = (before.try_into(), after.try_into())
            {
                trigger.need = u32::from_le_bytes([bit(term), before, after, 0]);
            }
            alternative
                .anchor_term()
                .into_iter()
                .for_each(|term| add(term, trigger));
        }
        book.hidden_style
            .into_iter()
            .for_each(|term| add(term, plain(Task::Style(term))));

        let sets = book.lexicon.term_sets.iter();
        let of_sets: Vec<_> = sets
            .clone()
            .map(|terms| Sketch::of(terms.iter().map(|&term| bit(term).into())))
            .collect();
        let sketch = |it: &Profile| Sketch::of([ALWAYS.into()]).with(&of_sets, &it.term_sets);
        let anchored = |terms: &Vec<u16>| {
            let lists = terms
                .iter()
                .filter_map(|&term| by_term.get(usize::from(term)));
            let ids: Vec<u16> = lists.flatten().copied().collect();
            let audiences = ids
                .iter()
                .filter_map(|&id| all.get(usize::from(id)))
                .fold(0, |all, it| all | it.audiences);
            (ids, audiences)
        };
        Triggers {
            sketches: book.index.profiles.iter().map(sketch).collect(),
            by_set: sets.map(anchored).collect(),
            all,
            lists: Default::default(),
        }
    }

    fn anchored<'a>(&'a self, profile: &'a Profile) -> impl Iterator<Item = &'a (Vec<u16>, u8)> {
        profile
            .term_sets
            .iter()
            .filter_map(|&set| self.by_set.get(usize::from(set)))
    }

    /// The audiences for which `profile` has triggers.
    pub fn audiences(&self, profile: &Profile) -> u8 {
        let of_literals = if profile.literals.is_empty() {
            0
        } else {
            EVERYONE
        };
        self.anchored(profile)
            .fold(of_literals, |all, (_, audiences)| all | audiences)
    }

    #[inline]
    pub fn lists(&self, book: &Book, audience: Audience) -> Option<&Lists> {
        Some(self.lists.get(usize::from(audience.0))?.get_or_init(|| {
            let mut lists = Lists::default();
            for profile in &book.index.profiles {
                let start = lists.items.len();
                for &id in self
                    .anchored(profile)
                    .flat_map(|(ids, _)| ids)
                    .chain(&profile.literals)
                {
                    let applies = self
                        .all
                        .get(usize::from(id))
                        .is_some_and(|it| it.audiences & audience.bit() != 0);
                    if applies && !lists.items.iter().skip(start).any(|&listed| listed == id) {
                        lists.items.push(id);
                    }
                }
                lists
                    .ranges
                    .push((start as u32, (lists.items.len() - start) as u32));
            }
            lists.items.extend([0; STEP]);
            lists
        }))
    }
}
