//! What each word can start in the texts of one carrier, laid out for the sieve.

use std::ops::{BitOr, Range};

use mcp_shield_rulebook::screen::{ALWAYS, BEFORE_AT_SIGN, REACH, Screen};
use mcp_shield_rulebook::{Book, Literal, members};
use wide::u8x16;

use super::openers::{Opener, Openers};
use crate::pattern::PatternRule;

/// What a literal wants. Most URLs have no password, which is plain if no `@` follows.
const LITERAL_BITS: [u8; 2] = [ALWAYS, BEFORE_AT_SIGN];
/// The triggers that are tested at once.
const ROW: usize = 8;

/// What a phrase or literal can start.
#[derive(Clone, Copy)]
pub(crate) enum Task {
    Alternative(u16),
    /// The phrase hides an element.
    Style,
    /// The literal's pattern rule.
    Pattern,
}

#[derive(Clone, Copy)]
struct Trigger {
    task: Task,
    /// The bits of the screen that must be in reach.
    wants: [u8; 2],
    /// Whether its rule adds up weak signs.
    has_signs: bool,
}

/// Some of the triggers of one phrase or literal.
pub(super) struct Row {
    /// The byte and the mask of each one's first bit, and then of each one's second.
    places: [u8; 2 * ROW],
    masks: [u8; 2 * ROW],
    /// The number of the first.
    pub first: u16,
    pub has_signs: bool,
}

impl Row {
    fn new(triggers: &[Trigger], first: usize) -> Row {
        let bit = |lane: usize| triggers.get(lane % ROW)?.wants.get(lane / ROW);
        Row {
            places: std::array::from_fn(|lane| bit(lane).map_or(0, |bit| bit / 8)),
            masks: std::array::from_fn(|lane| bit(lane).map_or(0, |bit| 1 << (bit % 8))),
            first: first as u16,
            has_signs: triggers.iter().any(|trigger| trigger.has_signs),
        }
    }

    /// A bit for each trigger whose two bits are in reach.
    #[inline(always)]
    pub fn passing(&self, in_reach: u8x16) -> u32 {
        let found =
            in_reach.shuffle(u8x16::from_array(self.places)) & u8x16::from_array(self.masks);
        let missing = found.simd_eq(u8x16::ZERO).to_bitmask();
        u32::from(!(missing | missing >> ROW) as u8)
    }
}

/// The bits of the screen that a word, or a group of words, has and wants.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Sketch {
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
    tasks: Vec<Task>,
    pub(super) rows: Vec<Row>,
    pub(super) openers: Openers,
    /// The sketch of each class.
    pub(super) sketches: Vec<Sketch>,
    pub(super) at_sign: u8x16,
    pub(super) looked_for: [u8x16; 2 * REACH + 1],
}

/// A screen's bits as a vector.
pub(super) fn vector(bits: u128) -> u8x16 {
    u8x16::from_array(bits.to_le_bytes())
}

impl Triggers {
    pub fn new(book: &Book, pattern_rules: &[PatternRule], screen: &Screen) -> Triggers {
        let (mut tasks, mut rows, mut row_wants) = (Vec::new(), Vec::new(), Vec::new());
        let mut add_rows = |mut triggers: Vec<Trigger>| {
            let first = rows.len() as u16;
            triggers.sort_by_key(|trigger| trigger.has_signs);
            let lists = triggers.chunk_by(|one, next| one.has_signs == next.has_signs);
            for row in lists.flat_map(|list| list.chunks(ROW)) {
                rows.push(Row::new(row, tasks.len()));
                row_wants.push(row.iter().fold(0_u128, |all, it| all | 1 << it.wants[0]));
                tasks.extend(row.iter().map(|trigger| trigger.task));
            }
            first..rows.len() as u16
        };
        let set_rows: Vec<Range<u16>> = by_set(book, screen).map(&mut add_rows).collect();
        let opener_sets = opener_sets(book, pattern_rules);
        let openers = |number: u16| {
            let set = opener_sets.get(usize::from(number));
            let rows = set.and_then(|&set| set_rows.get(usize::from(set)));
            rows.cloned()
                .unwrap_or_default()
                .map(move |row| Opener { number, row })
        };
        let wants = |opener: Opener| row_wants.get(usize::from(opener.row)).copied().unwrap_or(0);

        let (index, sets) = (&book.index, book.lexicon.term_sets.iter());
        let has: Vec<_> = sets
            .map(|terms| members(&screen.has, terms).fold(0, BitOr::bitor))
            .collect();
        let sketch = |(&profile, numbers): (&u16, &[u16])| {
            let has = members(&has, index.profiles.get(profile.into()));
            let wants = numbers.iter().copied().flat_map(openers).map(wants);
            Sketch {
                has: vector(has.fold(0, BitOr::bitor)),
                wants: vector(wants.fold(0, BitOr::bitor)),
            }
        };
        let classes = index.class_profiles.iter().zip(index.class_openers.iter());
        Triggers {
            openers: Openers::new(index, openers, |opener| wants(opener) >> ALWAYS & 1 == 1),
            sketches: classes.map(sketch).collect(),
            tasks,
            rows,
            at_sign: vector(screen.at_sign),
            looked_for: screen.looked_for.map(vector),
        }
    }

    #[inline]
    pub fn task(&self, trigger: u16) -> Option<Task> {
        self.tasks.get(usize::from(trigger)).copied()
    }
}

/// The triggers of each of the lexicon's sets of terms, and then one for each of [`LITERAL_BITS`].
fn by_set(book: &Book, screen: &Screen) -> impl Iterator<Item = Vec<Trigger>> {
    let plain = |task, bit| Trigger {
        task,
        wants: [bit, ALWAYS],
        has_signs: false,
    };
    let anchored = screen.wants.iter().filter_map(|&(id, wants)| {
        let alternative = book.alternatives.get(usize::from(id))?;
        let has_signs = book.rules.get(usize::from(alternative.rule))?.threshold > 1;
        let task = Task::Alternative(id);
        Some((
            alternative.anchor_term()?,
            Trigger {
                task,
                wants,
                has_signs,
            },
        ))
    });
    let style = book
        .hidden_style
        .map(|term| (term, plain(Task::Style, ALWAYS)));
    let mut by_term = vec![Vec::new(); book.terms.len()];
    for (term, trigger) in anchored.chain(style) {
        if let Some(triggers) = by_term.get_mut(usize::from(term)) {
            triggers.push(trigger);
        }
    }
    let sets = book.lexicon.term_sets.iter();
    sets.map(move |terms| members(&by_term, terms).flatten().copied().collect())
        .chain(LITERAL_BITS.map(|bit| vec![plain(Task::Pattern, bit)]))
}

/// The set of triggers of every phrase, and then of every literal.
fn opener_sets(book: &Book, rules: &[PatternRule]) -> Vec<u16> {
    let phrases = book.lexicon.phrases.iter().map(|phrase| phrase.terms);
    let set_of = |literal: &Literal| {
        let rule = rules.get(usize::from(literal.rule));
        let check = rule.and_then(|rule| rule.spec.check);
        let needs_at_sign = check.is_some_and(|it| it.needs_at_sign(literal.text.as_bytes()));
        book.lexicon.term_sets.len() as u16 + u16::from(needs_at_sign)
    };
    phrases.chain(book.literals.iter().map(set_of)).collect()
}
