//! Counts a log's entries into tables of bounded size.

use std::cmp::Reverse;

use jiff::Timestamp;
use mcp_shield_core::policy::is_plain;

use super::log::Entry;
use super::ranking::Ranking;
use super::record::{Counts, Record};
use super::summary::{Finding, FindingRow, Row, Suggestion, Summary};
use super::timeline::Timeline;

const RECENT_EVENTS: usize = 500;
/// A finding recurs once it is in this many events.
const RECURRING: u64 = 3;

#[derive(Default)]
pub struct Tally {
    since: Option<Timestamp>,
    first: Option<Timestamp>,
    totals: Counts,
    suppressed: u64,
    unreadable: u64,
    in_access_log: u64,
    endpoints: Ranking<String>,
    tools: Ranking<String>,
    detectors: Ranking<String>,
    tokens: Ranking<String>,
    changed_by_enforce: Ranking<Finding>,
    exceptable: Ranking<Finding>,
    timeline: Timeline,
    recent: Vec<Record>,
    /// Reused for each look-up, which so allocates nothing.
    key: Finding,
}

impl Tally {
    pub fn since(since: Option<Timestamp>) -> Self {
        Self {
            since,
            ..Self::default()
        }
    }

    pub fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Event(record) if Some(record.time) >= self.since => self.add_event(*record),
            Entry::Suppressed { time, events } if Some(time) >= self.since => {
                self.suppressed = self.suppressed.saturating_add(events);
            }
            Entry::Event(_) | Entry::Suppressed { .. } => {}
            Entry::Unreadable => self.unreadable += 1,
            Entry::InAccessLog => self.in_access_log += 1,
        }
    }

    fn add_event(&mut self, record: Record) {
        let Record { time, outcome, .. } = record;
        self.first = Some(self.first.map_or(time, |first| first.min(time)));
        self.totals.add(outcome);
        self.timeline.add(time, outcome);
        self.endpoints.add(&record.endpoint, outcome);
        for detector in &record.detections {
            self.detectors.add(detector, outcome);
        }
        if let Some(token) = &record.token {
            self.tokens.add(token, outcome);
        }
        self.add_findings(&record);
        self.recent.push(record);
        if self.recent.len() >= 2 * RECENT_EVENTS {
            self.keep_newest();
        }
    }

    fn add_findings(&mut self, record: &Record) {
        let key = &mut self.key;
        key.endpoint.clone_from(&record.endpoint);
        key.direction = record.direction;
        let mut previous_tool = None;
        for (tool, detector) in record.findings() {
            if let Some(name) = tool.filter(|_| tool != previous_tool) {
                self.tools.add(name, record.outcome);
            }
            previous_tool = tool;
            let method = record.method.as_deref().filter(|_| tool.is_none());
            method.unwrap_or_default().clone_into(&mut key.method);
            tool.unwrap_or_default().clone_into(&mut key.tool);
            detector.clone_into(&mut key.detector);
            if record.outcome.changes_in_enforce() {
                self.changed_by_enforce.add(key, record.outcome);
            }
            if is_exceptable(key) {
                self.exceptable.add(key, record.outcome);
            }
        }
    }

    /// By time, not by position: the logs of several nodes overlap.
    fn keep_newest(&mut self) {
        self.recent.sort_by_key(|record| Reverse(record.time));
        self.recent.truncate(RECENT_EVENTS);
    }

    pub fn into_summary(mut self, lines: u64, top: usize) -> Summary {
        self.keep_newest();
        let by_name = [&self.endpoints, &self.tools, &self.detectors, &self.tokens];
        let by_finding = [&self.changed_by_enforce, &self.exceptable];
        let rows = |ranking: Ranking<String>| {
            let rows = ranking.into_top(top);
            rows.map(|(name, counts)| Row { name, counts }).collect()
        };
        Summary {
            lines,
            first: self.first,
            last: self.recent.first().map(|record| record.time),
            totals: self.totals,
            suppressed: self.suppressed,
            unreadable: self.unreadable,
            in_access_log: self.in_access_log,
            approximate: by_name.into_iter().any(Ranking::overflowed)
                || by_finding.into_iter().any(Ranking::overflowed),
            endpoints: rows(self.endpoints),
            tools: rows(self.tools),
            detectors: rows(self.detectors),
            tokens: rows(self.tokens),
            enforce_would_change: (self.changed_by_enforce.into_top(top))
                .map(|(finding, counts)| FindingRow { finding, counts })
                .collect(),
            suggested_exceptions: (self.exceptable.into_top(top))
                .filter(|(_, counts)| counts.events >= RECURRING)
                .map(Suggestion::new)
                .collect(),
            bucket_seconds: self.timeline.bucket_seconds(),
            timeline: self.timeline.buckets(),
            recent: self.recent,
        }
    }
}

/// An exception silences a detector, never a policy. It needs a plain name, which holds no `*`,
/// and is not offered for a method that carries every tool.
fn is_exceptable(finding: &Finding) -> bool {
    let subject = if finding.tool.is_empty() {
        &finding.method
    } else {
        &finding.tool
    };
    is_plain(subject)
        && is_plain(&finding.detector)
        && !finding.detector.starts_with("mcp.")
        && !finding.method.starts_with("tools/")
}
