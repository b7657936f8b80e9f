//! What the filter tells its operator: event lines and counters.

mod counters;
mod log;
mod matches;

pub(crate) use counters::{Counter, EndpointCounters};
pub(crate) use log::Log;
pub(crate) use matches::state_name;
pub use matches::{Locator, safe_name};
use serde::{Deserialize, Serialize};

use crate::config::{Direction, Mode};

/// What an event line starts with, before its JSON.
pub const MARKER: &str = "mcp_shield ";
/// Stands for a name that is not plain, or that a detector matches.
pub const WITHHELD: &str = "(withheld)";
/// The `kind` of a [`Suppressed`] line.
pub const SUPPRESSED_KIND: &str = "mcp_events_suppressed";

/// What was done about a finding, mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// The message passed as it was.
    Logged,
    /// The message passed with parts masked or removed.
    Redacted,
    /// The message was refused or replaced.
    Blocked,
}

impl Action {
    /// The word for it in events, counters and filter state.
    pub fn name(self) -> &'static str {
        match self {
            Self::Logged => "logged",
            Self::Redacted => "redacted",
            Self::Blocked => "blocked",
        }
    }
}

/// One finding. Users keep these lines, so fields may be added but never changed.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Event {
    /// RFC 3339, in UTC.
    pub time: String,
    /// The request's host name.
    pub host: String,
    /// The endpoint's `path_prefix`.
    pub endpoint: String,
    /// The site's mode.
    pub mode: Mode,
    /// Which way the message travelled.
    pub direction: Direction,
    /// What was done.
    pub action: Action,
    /// What `enforce` mode does.
    pub in_enforce: Action,
    /// The family, as in the error.
    pub kind: String,
    /// The ids of the detectors or checks.
    pub detections: Vec<String>,
    /// Which limit or check, where the id leaves that open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The call's JSON-RPC method.
    pub method: Option<String>,
    /// The tool that was called, or whose definition this is about.
    pub tool: Option<String>,
    /// The name in `callers` that matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<String>,
    /// The token's fingerprint.
    pub token: Option<String>,
    /// Envoy's `x-request-id`.
    pub request_id: Option<String>,
    /// The call's JSON-RPC id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rpc_id: Option<String>,
    /// Where the first matches lie.
    #[serde(default)]
    pub matches: Vec<Match>,
}

/// Where one match lies.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Match {
    /// The detector's or check's id.
    pub rule: String,
    /// A JSON pointer, with `*` for a key that is withheld. Empty in plain text.
    pub path: String,
    /// Where the match starts in the decoded string, in bytes.
    pub offset: usize,
    /// Its length in bytes.
    pub length: usize,
    /// The first four characters of a credential.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<String>,
    /// In a tool list, the tool whose definition this is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
}

/// Says how many lines a flood has cost.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Suppressed {
    /// RFC 3339, in UTC.
    pub time: String,
    /// Always [`SUPPRESSED_KIND`].
    pub kind: String,
    /// The events since the last such line that were counted but not written.
    pub suppressed: u64,
}
