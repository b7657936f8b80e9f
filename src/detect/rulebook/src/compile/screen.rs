//! Deals the bits of a [`Screen`] out to the alternatives. Only speed depends on how.

use std::collections::BTreeMap;

use super::frequency::EVERY_WORD;
use super::vocabulary::Resolved;
use crate::screen::{ALWAYS, BEFORE_AT_SIGN, GROUP, REACH, Screen};
use crate::{Alternative, Carrier, Need, Rule, Shape};

/// What a rare term's frequency rises by in a text that is on its topic.
const ON_TOPIC: u64 = EVERY_WORD / 5000;
/// How much less often a second bit is tested than a first.
const SECOND_RARITY: u64 = 16;

#[derive(Clone, Copy)]
enum Test {
    First,
    Second,
}

/// Alternatives that share a bit.
#[derive(Clone, Default)]
struct Sharers {
    /// Each one's position in [`Screen::wants`], and which of its two bits this is.
    tests: Vec<(usize, Test)>,
    /// The frequency of each of their anchors, and of each term that they need.
    anchors: BTreeMap<u16, u64>,
    needs: BTreeMap<u16, u64>,
    /// A bit for each group around an anchor in which one of those may be.
    reach: u32,
}

impl Sharers {
    /// How often ordinary text would pass if `others` had the same bit.
    fn cost_with(&self, others: &Sharers) -> u128 {
        let frequency = |one: &BTreeMap<u16, u64>, other: &BTreeMap<u16, u64>| {
            let further = other.iter().filter(|(term, _)| !one.contains_key(term));
            u128::from(one.iter().chain(further).map(|(_, it)| it).sum::<u64>())
        };
        frequency(&self.anchors, &others.anchors)
            * frequency(&self.needs, &others.needs)
            * u128::from((self.reach | others.reach).count_ones())
    }

    fn cost(&self) -> u128 {
        self.cost_with(&Sharers::default())
    }

    fn join(&mut self, others: Sharers) {
        self.tests.extend(others.tests);
        for (term, frequency) in others.anchors {
            let known = self.anchors.entry(term).or_default();
            *known = frequency.max(*known);
        }
        self.needs.extend(others.needs);
        self.reach |= others.reach;
    }
}

/// A bit for each group in which `need` may be met, wherever in its own an anchor is.
pub(super) fn reach(need: Need) -> Option<u32> {
    let groups = |words: u16| Some(usize::from(words).div_ceil(GROUP)).filter(|&it| it <= REACH);
    let all = REACH - groups(need.before)?..=REACH + groups(need.after)?;
    Some(all.map(|group| 1 << group).sum())
}

/// What the screens of all carriers are made from.
pub(super) struct Screened<'a> {
    pub rules: &'a [Rule],
    pub alternatives: &'a [Alternative],
    pub terms: &'a [Resolved],
    pub url_start: Option<u16>,
}

impl Screened<'_> {
    pub fn screen(&self, carrier: Carrier) -> Screen {
        let mut screen = Screen {
            has: vec![0; self.terms.len()],
            ..Screen::default()
        };
        let mut by_need: BTreeMap<_, Sharers> = BTreeMap::new();
        let alternatives = (0..).zip(self.alternatives);
        for (id, alternative) in alternatives.filter(|(_, it)| it.carriers & carrier.bit() != 0) {
            let hidings = self
                .rules
                .get(usize::from(alternative.rule))
                .map_or(0, |rule| rule.hidden_in);
            // A rule for hidden text first wants a way of hiding, and has room for one need only.
            let (firsts, tests) = match hidings {
                0 => (1 << ALWAYS, [Test::First, Test::Second].as_slice()),
                _ => (hidings, [Test::Second].as_slice()),
            };
            for first in (0..=ALWAYS).filter(|bit| firsts >> bit & 1 == 1) {
                for (&test, &need) in tests.iter().zip(&alternative.screened) {
                    let sharers = self.alone(alternative, need, (screen.wants.len(), test));
                    by_need
                        .entry((need.term, sharers.reach))
                        .or_default()
                        .join(sharers);
                }
                screen.wants.push((id, [first, ALWAYS]));
            }
        }
        screen.looked_for[REACH] = 1 << BEFORE_AT_SIGN;
        let bits = BEFORE_AT_SIGN + 1..u128::BITS as u8;
        let dealt = deal(by_need.into_values().collect(), bits.len());
        for (bit, sharers) in bits.zip(dealt) {
            self.give(bit, &sharers, &mut screen);
        }
        screen
    }

    fn alone(
        &self,
        alternative: &Alternative,
        need: Need,
        (wanting, test): (usize, Test),
    ) -> Sharers {
        let frequency = |term: u16| {
            self.terms
                .get(usize::from(term))
                .map_or(0, |it| it.frequency + ON_TOPIC)
        };
        let anchor = alternative.anchor_term().unwrap_or_default();
        let rarity = match test {
            Test::First => 1,
            Test::Second => SECOND_RARITY,
        };
        Sharers {
            tests: vec![(wanting, test)],
            anchors: [(anchor, frequency(anchor) / rarity)].into(),
            needs: [(need.term, frequency(need.term))].into(),
            reach: reach(need).unwrap_or_default(),
        }
    }

    fn give(&self, bit: u8, sharers: &Sharers, screen: &mut Screen) {
        let set = |bits: Option<&mut u128>| bits.into_iter().for_each(|bits| *bits |= 1 << bit);
        for &(wanting, test) in &sharers.tests {
            let wanted = screen
                .wants
                .get_mut(wanting)
                .and_then(|(_, bits)| bits.get_mut(test as usize));
            wanted.into_iter().for_each(|wanted| *wanted = bit);
        }
        for term in sharers.needs.keys().map(|&term| usize::from(term)) {
            set(screen.has.get_mut(term));
            for shape in self
                .terms
                .get(term)
                .into_iter()
                .flat_map(|it| &it.term.shapes)
            {
                set(match shape {
                    Shape::Url => self
                        .url_start
                        .and_then(|it| screen.has.get_mut(usize::from(it))),
                    _ => Some(&mut screen.at_sign),
                });
            }
        }
        for (group, bits) in screen.looked_for.iter_mut().enumerate() {
            set((sharers.reach >> group & 1 == 1).then_some(bits));
        }
    }
}

/// Puts each of `all`, the dearest first, with the bit to whose cost it adds least.
fn deal(mut all: Vec<Sharers>, bits: usize) -> Vec<Sharers> {
    all.sort_by_cached_key(|sharers| std::cmp::Reverse(sharers.cost()));
    let mut dealt = vec![Sharers::default(); bits];
    for sharers in all {
        let added = |bit: &&mut Sharers| bit.cost_with(&sharers) - bit.cost();
        if let Some(bit) = dealt.iter_mut().min_by_key(added) {
            bit.join(sharers);
        }
    }
    dealt
}
