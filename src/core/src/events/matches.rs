//! Says where a finding lies without repeating anything that a client or server wrote there.

use mcp_shield_detect::{Carrier, Class, Finding, Scanner};

use super::{Match, WITHHELD};
use crate::inspect::Inspection;
use crate::policy::is_plain;
use crate::wire::json::{Step, Value};
use crate::wire::rpc;

const MAX_PATH_STEPS: usize = 16;
const MAX_KEY_LENGTH: usize = 40;
const MIN_SECRET_LENGTH: usize = 16;
const PREVIEW_LENGTH: usize = 4;

/// A name from a client or server if it is safe to write anywhere, or else [`WITHHELD`].
pub fn safe_name<'a>(scanner: &Scanner, name: &'a str) -> &'a str {
    if is_plain(name) && is_harmless(scanner, name) {
        name
    } else {
        WITHHELD
    }
}

/// As [`safe_name`], for every request's filter state. That must only keep secrets out, so the
/// detectors are spared a name that is too short or too monotonous to be one.
pub(crate) fn state_name<'a>(scanner: &Scanner, name: &'a str) -> &'a str {
    let is_mixed = || {
        name.bytes()
            .any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
    };
    let may_be_secret = name.len() >= MIN_SECRET_LENGTH && is_mixed();
    if is_plain(name) && !may_be_secret {
        name
    } else {
        safe_name(scanner, name)
    }
}

fn is_harmless(scanner: &Scanner, name: &str) -> bool {
    let scan = scanner.scan(name.as_bytes(), Carrier::Argument);
    scan.complete && scan.findings.is_empty()
}

impl Match {
    /// A check's verdict on a whole tool definition.
    pub(crate) fn of_definition(scanner: &Scanner, rule: &str, definition: Value) -> Self {
        Self {
            rule: rule.into(),
            path: pointer(scanner, definition),
            offset: 0,
            length: definition.span().len(),
            preview: None,
            tool: Some(definition_name(scanner, definition)),
        }
    }
}

/// Describes one of an inspection's findings.
pub fn locate(scanner: &Scanner, inspection: &Inspection, finding: &Finding) -> Match {
    let string = inspection.string_of(finding);
    let string_start = string.map_or(0, |string| string.text_span().start);
    Match {
        rule: finding.rule.into(),
        path: string
            .map(|string| pointer(scanner, string))
            .unwrap_or_default(),
        offset: finding.span.start.saturating_sub(string_start),
        length: finding.span.len(),
        preview: (finding.class == Class::Credential).then(|| preview(inspection.text_of(finding))),
        tool: inspection
            .definition_of(finding)
            .map(|tool| definition_name(scanner, tool)),
    }
}

fn definition_name(scanner: &Scanner, definition: Value) -> String {
    safe_name(scanner, rpc::tool_name(definition).unwrap_or_default()).into()
}

/// Never more than half, since a password may be short.
fn preview(secret: &[u8]) -> String {
    let shown = secret.iter().take(PREVIEW_LENGTH.min(secret.len() / 2));
    shown
        .map(|&byte| {
            if byte.is_ascii_graphic() {
                char::from(byte)
            } else {
                '?'
            }
        })
        .collect()
}

fn pointer(scanner: &Scanner, value: Value) -> String {
    let key_text = |key| {
        let key = str::from_utf8(key)
            .ok()
            .filter(|key| key.len() <= MAX_KEY_LENGTH)?;
        (safe_name(scanner, key) == key).then(|| key.replace('/', "~1"))
    };
    let steps = value.path().take(MAX_PATH_STEPS).map(|step| match step {
        Step::Index(index) => format!("/{index}"),
        Step::Key(key) => format!("/{}", key_text(key).as_deref().unwrap_or("*")),
    });
    steps.collect()
}
