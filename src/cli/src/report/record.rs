//! One event as the report sees it, and counts of events by what became of them.

use jiff::Timestamp;
use mcp_shield_core::config::Direction;
use mcp_shield_core::events::{Action, Event};
use serde::Serialize;

use crate::output::grouped;

/// The filter writes no longer name, but a log can hold anything.
const MAX_TEXT_BYTES: usize = 512;
const MAX_LIST_ITEMS: usize = 32;

/// What happened to a message, and what `enforce` would have done instead.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Blocked,
    Redacted,
    WouldBlock,
    WouldRedact,
    Logged,
}

impl Outcome {
    pub const ALL: [Self; 5] = [
        Self::Blocked,
        Self::Redacted,
        Self::WouldBlock,
        Self::WouldRedact,
        Self::Logged,
    ];

    fn of(event: &Event) -> Self {
        match (event.action, event.in_enforce) {
            (Action::Blocked, _) => Self::Blocked,
            (Action::Redacted, _) => Self::Redacted,
            (Action::Logged, Action::Blocked) => Self::WouldBlock,
            (Action::Logged, Action::Redacted) => Self::WouldRedact,
            (Action::Logged, Action::Logged) => Self::Logged,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::Redacted => "redacted",
            Self::WouldBlock => "would block",
            Self::WouldRedact => "would redact",
            Self::Logged => "only logged",
        }
    }

    /// Whether only `log` mode let the message through as it was.
    pub fn changes_in_enforce(self) -> bool {
        matches!(self, Self::WouldBlock | Self::WouldRedact)
    }
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub events: u64,
    blocked: u64,
    redacted: u64,
    would_block: u64,
    would_redact: u64,
    logged: u64,
}

impl Counts {
    pub fn add(&mut self, outcome: Outcome) {
        self.events += 1;
        *self.slot(outcome) += 1;
    }

    pub fn merge(&mut self, other: Self) {
        self.events += other.events;
        for outcome in Outcome::ALL {
            *self.slot(outcome) += other.of(outcome);
        }
    }

    pub fn of(mut self, outcome: Outcome) -> u64 {
        *self.slot(outcome)
    }

    /// The outcomes with at least one event, each with its count.
    pub fn occurring(self) -> impl Iterator<Item = (Outcome, u64)> {
        let all = Outcome::ALL.map(|outcome| (outcome, self.of(outcome)));
        all.into_iter().filter(|&(_, count)| count > 0)
    }

    /// `3 blocked, 1,200 only logged`.
    pub fn in_words(self) -> String {
        let words =
            |(outcome, count): (Outcome, u64)| format!("{} {}", grouped(count), outcome.label());
        self.occurring().map(words).collect::<Vec<_>>().join(", ")
    }

    fn slot(&mut self, outcome: Outcome) -> &mut u64 {
        match outcome {
            Outcome::Blocked => &mut self.blocked,
            Outcome::Redacted => &mut self.redacted,
            Outcome::WouldBlock => &mut self.would_block,
            Outcome::WouldRedact => &mut self.would_redact,
            Outcome::Logged => &mut self.logged,
        }
    }
}

/// An event whose every part has a bounded size.
#[derive(Serialize)]
pub struct Record {
    pub time: Timestamp,
    pub outcome: Outcome,
    /// The host and the endpoint's prefix, as in a URL.
    pub endpoint: String,
    pub direction: &'static str,
    pub method: Option<String>,
    pub tool: Option<String>,
    pub caller: Option<String>,
    pub token: Option<String>,
    pub request_id: Option<String>,
    pub detections: Vec<String>,
    pub detail: Option<String>,
    pub matches: Vec<Place>,
}

/// Where in a message a rule matched.
#[derive(Serialize)]
pub struct Place {
    pub rule: String,
    pub path: String,
    /// In a `tools/list`, the tool whose definition holds the match.
    pub tool: Option<String>,
}

impl Record {
    pub fn new(event: Event) -> Option<Self> {
        let outcome = Outcome::of(&event);
        let places = event.matches.into_iter().map(|found| Place {
            rule: clipped(found.rule),
            path: clipped(found.path),
            tool: found.tool.map(clipped),
        });
        let detections = event.detections.into_iter().map(clipped);
        Some(Self {
            time: event.time.parse().ok()?,
            outcome,
            endpoint: clipped(event.host + &event.endpoint),
            direction: match event.direction {
                Direction::Request => "request",
                Direction::Response => "response",
            },
            method: event.method.map(clipped),
            tool: event.tool.map(clipped),
            caller: event.caller.map(clipped),
            token: event.token.map(clipped),
            request_id: event.request_id.map(clipped),
            detections: first_few(detections),
            detail: event.detail.map(clipped),
            matches: first_few(places),
        })
    }

    /// Each detection with the tool that it concerns: the one called, or the one defined.
    pub fn findings(&self) -> Vec<(Option<&str>, &str)> {
        let mut findings = Vec::with_capacity(self.detections.len());
        for rule in &self.detections {
            let before = findings.len();
            for place in self.matches.iter().filter(|place| place.rule == *rule) {
                findings.push((place.tool.as_deref().or(self.tool.as_deref()), &**rule));
            }
            if findings.len() == before {
                findings.push((self.tool.as_deref(), rule));
            }
        }
        findings.sort_unstable();
        findings.dedup();
        findings
    }
}

fn clipped(mut text: String) -> String {
    if text.len() > MAX_TEXT_BYTES {
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        text.push('…');
        text.shrink_to_fit();
    }
    text
}

fn first_few<T>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut kept: Vec<T> = items.take(MAX_LIST_ITEMS).collect();
    kept.shrink_to(MAX_LIST_ITEMS);
    kept
}
