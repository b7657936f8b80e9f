//! A finding as a person is shown it.

use std::fmt;

use mcp_shield_core::events::Locator;
use mcp_shield_core::inspect::Inspection;
use mcp_shield_core::policy::{Exceptions, Scope};
use mcp_shield_detect::{Class, Finding};
use serde::Serialize;

use crate::output::{DIM, ERROR, visible};

const MAX_EXCERPT_BYTES: usize = 160;

#[derive(Serialize)]
pub struct Hit {
    pub rule: String,
    /// A JSON pointer into the message.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// The tool whose definition holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The start of what matched, and never a whole secret.
    excerpt: String,
    /// Where it is spelled in the inspected source.
    #[serde(skip)]
    pub offset: usize,
}

/// The findings that no exception covers in `scope`.
pub fn hits(
    mut inspection: Inspection,
    exceptions: &Exceptions,
    scope: Scope,
    locator: &mut Locator,
) -> Vec<Hit> {
    // An excepted secret is still a secret.
    let mut secrets = inspection.findings.clone();
    secrets.retain(|finding| finding.class == Class::Credential);
    inspection.apply_exceptions(exceptions, scope);
    let mut secrets = secrets.iter().peekable();
    let hit = |finding: &Finding| {
        let start = finding.span.start;
        while secrets.next_if(|secret| secret.span.end <= start).is_some() {}
        let before_secret =
            (secrets.peek()).map_or(usize::MAX, |secret| secret.span.start.saturating_sub(start));
        let place = locator.finding(&inspection, finding);
        let text = inspection.text_of(finding);
        Hit {
            excerpt: match place.preview {
                Some(preview) => preview + "…",
                None => excerpt(text, before_secret),
            },
            offset: 0,
            rule: place.rule,
            path: place.path,
            tool: place.tool,
        }
    };
    let mut hits: Vec<_> = inspection.findings.iter().map(hit).collect();
    // Only the starts are wanted, and a span would push back the start of one that it overlaps.
    for finding in &mut inspection.findings {
        finding.span.end = finding.span.start;
    }
    for (hit, span) in hits.iter_mut().zip(inspection.source_spans()) {
        hit.offset = span.start;
    }
    hits
}

fn excerpt(text: &[u8], limit: usize) -> String {
    match text.split_at_checked(limit.min(MAX_EXCERPT_BYTES)) {
        Some((start, [_, ..])) => {
            let start = String::from_utf8_lossy(start);
            format!("{}…", start.trim_end_matches(char::REPLACEMENT_CHARACTER))
        }
        _ => String::from_utf8_lossy(text).into(),
    }
}

impl fmt::Display for Hit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{ERROR}{}{ERROR:#}", self.rule)?;
        if let Some(tool) = &self.tool {
            write!(f, " in tool {tool}")?;
        }
        if !self.path.is_empty() {
            write!(f, " at {}", self.path)?;
        }
        writeln!(f, "\n  {DIM}|{DIM:#} {}", visible(&self.excerpt))
    }
}
