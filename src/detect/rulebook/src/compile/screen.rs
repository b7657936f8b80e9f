//! Deals the bits of a [`Screen`] out to the alternatives. Only speed depends on how.

use std::collections::BTreeMap;

use super::frequency::EVERY_WORD;
use super::vocabulary::Resolved;
use crate::screen::{ALWAYS, GROUP, REACH, Screen};
use crate::{Alternative, Carrier, Need, Rule, Shape};

/// What a rare term's frequency rises by in a text that is on its topic.
const ON_TOPIC: u64 = EVERY_WORD / 5000;
/// How much less often a second bit is tested than a first.
const SECOND_RARITY: u64 = 16;

/// Alternatives that share a bit.
#[derive(Clone, Default)]
struct Sharers {
    /// Their places in [`Screen::wants`].
    places: Vec<(usize, usize)>,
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
        self.places.extend(others.places);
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

pub(super) fn screen(
    carrier: Carrier,
    rules: &[Rule],
    alternatives: &[Alternative],
    terms: &[Resolved],
    url_start: Option<u16>,
) -> Screen {
    let mut screen = Screen::default();
    let mut by_need: BTreeMap<_, Sharers> = BTreeMap::new();
    let frequency = |term: u16| {
        terms
            .get(usize::from(term))
            .map_or(0, |it| it.frequency + ON_TOPIC)
    };
    for (id, alternative) in (0..)
        .zip(alternatives)
        .filter(|(_, it)| it.carriers & carrier.bit() != 0)
    {
        let hidings = rules
            .get(usize::from(alternative.rule))
            .map_or(0, |rule| rule.hidden_in);
        let anchor = alternative.anchor_term().unwrap_or_default();
        // A rule for hidden text wants the bit of each way of hiding instead of its first need.
        for first in
            (0..=ALWAYS).filter(|&bit| hidings >> bit & 1 == 1 || (bit, hidings) == (ALWAYS, 0))
        {
            let places = usize::from(hidings != 0)..2;
            for (place, &need) in places.zip(&alternative.screened) {
                let reach = reach(need).unwrap_or_default();
                by_need
                    .entry((need.term, reach))
                    .or_default()
                    .join(Sharers {
                        places: vec![(screen.wants.len(), place)],
                        anchors: [(anchor, frequency(anchor) / SECOND_RARITY.pow(place as u32))]
                            .into(),
                        needs: [(need.term, frequency(need.term))].into(),
                        reach,
                    });
            }
            screen.wants.push((id, [first, ALWAYS]));
        }
    }
    screen.has = vec![0; terms.len()];
    let numbers = ALWAYS + 1..u128::BITS as u8;
    let dealt = deal(by_need.into_values().collect(), numbers.len());
    for (number, sharers) in numbers.zip(dealt) {
        let bit = 1 << number;
        let set = |bits: Option<&mut u128>| bits.into_iter().for_each(|bits| *bits |= bit);
        for &(wanting, place) in &sharers.places {
            let wanted = screen
                .wants
                .get_mut(wanting)
                .and_then(|(_, bits)| bits.get_mut(place));
            wanted.into_iter().for_each(|wanted| *wanted = number);
        }
        for term in sharers.needs.keys().map(|&term| usize::from(term)) {
            set(screen.has.get_mut(term));
            for shape in terms.get(term).into_iter().flat_map(|it| &it.term.shapes) {
                match shape {
                    Shape::Url => set(url_start.and_then(|it| screen.has.get_mut(usize::from(it)))),
                    _ => screen.at_sign |= bit,
                }
            }
        }
        for (group, bits) in screen.looked_for.iter_mut().enumerate() {
            set((sharers.reach >> group & 1 == 1).then_some(bits));
        }
    }
    screen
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
