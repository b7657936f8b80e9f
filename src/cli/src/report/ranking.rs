//! The most frequent keys of a stream that may hold any number of distinct ones.
//!
//! This is Space-Saving (Metwally, Agrawal and El Abbadi), evicting in batches: a full table drops
//! its lower half, and a newcomer starts from the highest rank dropped so far. A frequent key thus
//! works its way in however late it comes.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

use super::record::{Counts, Outcome};

/// Counts are exact up to this many distinct keys.
pub const CAPACITY: usize = 10_000;

pub struct Ranking<K> {
    entries: HashMap<K, Entry>,
    highest_dropped: u64,
}

struct Entry {
    counts: Counts,
    /// How many events of this key may have been dropped before it came back.
    head_start: u64,
}

impl Entry {
    fn rank(&self) -> u64 {
        self.head_start + self.counts.events
    }
}

impl<K> Default for Ranking<K> {
    fn default() -> Self {
        Self {
            entries: HashMap::new(),
            highest_dropped: 0,
        }
    }
}

impl<K: Hash + Ord> Ranking<K> {
    pub fn add<Q>(&mut self, key: &Q, outcome: Outcome)
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
    {
        if let Some(entry) = self.entries.get_mut(key) {
            return entry.counts.add(outcome);
        }
        if self.entries.len() >= CAPACITY {
            self.drop_lower_half();
        }
        let mut counts = Counts::default();
        counts.add(outcome);
        let head_start = self.highest_dropped;
        self.entries
            .insert(key.to_owned(), Entry { counts, head_start });
    }

    fn drop_lower_half(&mut self) {
        let mut ranks: Vec<u64> = self.entries.values().map(Entry::rank).collect();
        let median = *ranks.select_nth_unstable(CAPACITY / 2).1;
        self.entries.retain(|_, entry| entry.rank() > median);
        self.highest_dropped = median;
    }

    /// Whether keys were dropped, which makes the counts lower bounds.
    pub fn overflowed(&self) -> bool {
        self.highest_dropped > 0
    }

    /// The most frequent first, and equals by key.
    pub fn into_top(self, rows: usize) -> impl Iterator<Item = (K, Counts)> {
        let mut entries: Vec<_> = (self.entries.into_iter())
            .map(|(key, entry)| (key, entry.counts))
            .collect();
        entries.sort_unstable_by(|(a, of_a), (b, of_b)| {
            (Reverse(of_a.events), a).cmp(&(Reverse(of_b.events), b))
        });
        entries.into_iter().take(rows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frequent_key_that_comes_late_in_a_flood_is_found() {
        let mut ranking = Ranking::<String>::default();
        for n in 0..20 * CAPACITY {
            ranking.add(&n.to_string(), Outcome::Logged);
            if n > 15 * CAPACITY && n % 500 == 0 {
                ranking.add("late", Outcome::Logged);
            }
            assert!(ranking.entries.len() <= CAPACITY);
        }
        assert!(ranking.overflowed());
        let (key, counts) = ranking.into_top(1).next().unwrap();
        assert_eq!(key, "late");
        assert!((95..=99).contains(&counts.events), "{}", counts.events);
    }
}
