//! Chooses the weights with which keys are hashed. Only speed depends on the choice.

use std::collections::{BTreeMap, BTreeSet};

use super::frequency::Frequencies;
use super::literal::Keyed;
use crate::key::{SLOTS, slot};

const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
const TRIES: usize = 300;
/// A literal's word passes the screen whatever is around it, so it is the worst to be mistaken for.
const LITERAL_COST: u16 = 10;

/// Of a few sets of weights, the one with which ordinary text least often meets another word's slot.
pub(super) fn choose(
    part_keys: &[BTreeSet<u64>],
    literals: &[Keyed],
    frequencies: &Frequencies,
) -> u64 {
    let mut used: BTreeMap<_, _> = part_keys.iter().flatten().map(|&key| (key, 1)).collect();
    used.extend(
        literals
            .iter()
            .flat_map(|it| &it.keys)
            .map(|&key| (key, LITERAL_COST)),
    );
    let own_cost = |key| used.get(&key).copied().unwrap_or(0);
    let common: Vec<_> = frequencies
        .words()
        .map(|(key, count)| (key, count, own_cost(key)))
        .collect();
    let collisions = |&weights: &u64| {
        let mut costs = vec![0_u16; SLOTS];
        for (&key, cost) in &used {
            costs
                .get_mut(usize::from(slot(key, weights)))
                .into_iter()
                .for_each(|all| *all += cost);
        }
        let cost = |&(key, count, own): &(u64, u64, u16)| {
            costs
                .get(usize::from(slot(key, weights)))
                .map_or(0, |all| count * u64::from(all - own))
        };
        common.iter().map(cost).sum::<u64>()
    };
    let candidates = std::iter::successors(Some(GOLDEN), |it| Some(it.wrapping_mul(GOLDEN)));
    candidates
        .take(TRIES)
        .min_by_key(collisions)
        .unwrap_or(GOLDEN)
}
