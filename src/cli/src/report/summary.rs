//! What a report says. Its JSON form is the output of `--json`.

use jiff::Timestamp;
use serde::Serialize;

use super::ranking;
use super::record::{Counts, Record};
use super::timeline::Bucket;
use crate::output::{counted, grouped};

#[derive(Serialize)]
pub struct Summary {
    pub lines: u64,
    pub first: Option<Timestamp>,
    pub last: Option<Timestamp>,
    pub totals: Counts,
    /// Events that the filter left out of the log during floods.
    pub suppressed: u64,
    pub unreadable: u64,
    /// Access-log lines that quote an event, which is not counted.
    pub in_access_log: u64,
    /// Whether a table met more keys than it holds.
    pub approximate: bool,
    pub endpoints: Vec<Row>,
    pub tools: Vec<Row>,
    pub detectors: Vec<Row>,
    pub tokens: Vec<Row>,
    pub enforce_would_change: Vec<FindingRow>,
    pub suggested_exceptions: Vec<Suggestion>,
    pub bucket_seconds: i64,
    pub timeline: Vec<Bucket>,
    /// The newest first.
    pub recent: Vec<Record>,
}

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
}

/// One detector firing at one place.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Finding {
    pub endpoint: String,
    pub direction: &'static str,
    pub detector: String,
    /// Empty where there is none, as is `method`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tool: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub method: String,
}

impl Finding {
    /// The tool, or else the method.
    pub fn subject(&self) -> &str {
        let mut names = [&self.tool, &self.method].into_iter();
        names.find(|name| !name.is_empty()).map_or("-", |name| name)
    }
}

#[derive(Serialize)]
pub struct FindingRow {
    #[serde(flatten)]
    pub finding: Finding,
    #[serde(flatten)]
    pub counts: Counts,
}

/// The narrowest exception that would silence a recurring finding.
#[derive(Serialize)]
pub struct Suggestion {
    pub endpoint: String,
    pub events: u64,
    pub exception: Exception,
}

/// A member of the `exceptions` setting.
#[derive(Serialize)]
pub struct Exception {
    rules: [String; 1],
    #[serde(flatten)]
    scope: Scope,
    direction: &'static str,
    reason: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Tools([String; 1]),
    Methods([String; 1]),
}

impl Suggestion {
    pub const CAUTION: &str =
        "An attack recurs too. Add an exception only after reading the text that matched.";

    pub fn new((finding, counts): (Finding, Counts)) -> Self {
        let scope = if finding.tool.is_empty() {
            Scope::Methods([finding.method])
        } else {
            Scope::Tools([finding.tool])
        };
        Self {
            endpoint: finding.endpoint,
            events: counts.events,
            exception: Exception {
                rules: [finding.detector],
                scope,
                direction: finding.direction,
                reason: "why this is harmless",
            },
        }
    }

    /// The exception on one line, ready to paste.
    pub fn setting(&self) -> String {
        serde_json::to_string(&self.exception).unwrap_or_default()
    }
}

impl Summary {
    pub const NO_EVENTS_HINT: &str = "Either the filter found nothing, or this is not Envoy's own \
        log: events go to its standard error at level warn, not to the access log.";

    /// What was left out of the counts may have been an event.
    pub fn is_clean(&self) -> bool {
        self.totals.events == 0 && self.caveats().is_empty()
    }

    /// Each table with what its rows name.
    pub fn rankings(&self) -> impl Iterator<Item = (&'static str, &[Row])> {
        let all = [
            ("tool", &*self.tools),
            ("detector", &self.detectors),
            ("token", &self.tokens),
            ("endpoint", &self.endpoints),
        ];
        all.into_iter().filter(|(_, rows)| !rows.is_empty())
    }

    /// `12 events in 300 lines, 2027-01-02 10:00:00 to 2027-01-02 11:30:00 UTC`.
    pub fn headline(&self) -> String {
        let events = counted(self.totals.events, "event");
        let lines = counted(self.lines, "line");
        match self.first.map(clock).zip(self.last.map(clock)) {
            Some((first, last)) => format!("{events} in {lines}, {first} to {last} UTC"),
            None => format!("No events in {lines}"),
        }
    }

    /// Each reason why the counts are too low.
    pub fn caveats(&self) -> Vec<String> {
        let suppressed = format!(
            "The filter left {} out of the log during floods. Envoy's counters include them.",
            counted(self.suppressed, "event")
        );
        let unreadable = format!(
            "Could not read {}: cut short, wrapped or quoted in an unknown way.",
            counted(self.unreadable, "event line")
        );
        let in_access_log = format!(
            "Ignored {} with an event after `HTTP/`, as in an access log, where a client can forge one.",
            counted(self.in_access_log, "line")
        );
        let approximate = format!(
            "A table met more than {} distinct names, so its counts are lower bounds. The totals are exact.",
            grouped(ranking::CAPACITY as u64)
        );
        let caveats = [
            (self.suppressed > 0).then_some(suppressed),
            (self.unreadable > 0).then_some(unreadable),
            (self.in_access_log > 0).then_some(in_access_log),
            self.approximate.then_some(approximate),
        ];
        caveats.into_iter().flatten().collect()
    }
}

/// The date and the time of day in UTC.
pub fn clock(time: Timestamp) -> String {
    time.strftime("%F %T").to_string()
}
