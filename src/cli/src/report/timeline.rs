//! Events over time, in buckets that widen as the log's span grows.

use std::collections::BTreeMap;
use std::mem;

use jiff::Timestamp;
use serde::Serialize;

use super::record::{Counts, Outcome};

const MAX_BUCKETS: i64 = 120;

/// Seconds. Each divides the next, so that buckets merge exactly. Beyond a day, widths double.
const WIDTHS: [i64; 11] = [1, 5, 15, 30, 60, 300, 900, 1800, 3600, 21_600, 86_400];

pub struct Timeline {
    width: i64,
    /// By the bucket's first second.
    buckets: BTreeMap<i64, Counts>,
}

#[derive(Serialize)]
pub struct Bucket {
    pub start: Timestamp,
    #[serde(flatten)]
    pub counts: Counts,
}

impl Default for Timeline {
    fn default() -> Self {
        Self {
            width: 1,
            buckets: BTreeMap::new(),
        }
    }
}

impl Timeline {
    pub fn add(&mut self, time: Timestamp, outcome: Outcome) {
        self.bucket_at(time.as_second()).add(outcome);
        while (self.span()).is_some_and(|(first, last)| last - first >= MAX_BUCKETS * self.width) {
            self.widen();
        }
    }

    pub fn bucket_seconds(&self) -> i64 {
        self.width
    }

    /// Every bucket from the first event's to the last one's, the empty ones too.
    pub fn buckets(&self) -> Vec<Bucket> {
        let (first, last) = self.span().unwrap_or((0, -1));
        let starts = (0..).map(|index| first + index * self.width);
        (starts.take_while(|&start| start <= last))
            .map(|start| Bucket {
                start: Timestamp::from_second(start).unwrap_or(Timestamp::MIN),
                counts: self.buckets.get(&start).copied().unwrap_or_default(),
            })
            .collect()
    }

    fn span(&self) -> Option<(i64, i64)> {
        let (first, _) = self.buckets.first_key_value()?;
        let (last, _) = self.buckets.last_key_value()?;
        Some((*first, *last))
    }

    fn bucket_at(&mut self, second: i64) -> &mut Counts {
        let start = second - second.rem_euclid(self.width);
        self.buckets.entry(start).or_default()
    }

    fn widen(&mut self) {
        let wider = WIDTHS.into_iter().find(|&width| width > self.width);
        self.width = wider.unwrap_or(self.width * 2);
        for (start, counts) in mem::take(&mut self.buckets) {
            self.bucket_at(start).merge(counts);
        }
    }
}
