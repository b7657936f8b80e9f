//! Says where a finding lies without repeating anything that a client or server wrote there.

use mcp_shield_detect::{Carrier, Class, Finding, Scanner};

use super::{Match, WITHHELD};
use crate::inspect::Inspection;
use crate::policy::is_plain;
use crate::wire::json::{PathCursor, Step, Value};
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

/// Describes matches in one document or text, most cheaply in the order of the source.
pub struct Locator<'a> {
    scanner: &'a Scanner,
    paths: PathCursor,
}

impl<'a> Locator<'a> {
    /// `scanner` decides which names are withheld.
    pub fn new(scanner: &'a Scanner) -> Self {
        Self {
            scanner,
            paths: PathCursor::default(),
        }
    }

    /// One of an inspection's findings.
    pub fn finding(&mut self, inspection: &Inspection, finding: &Finding) -> Match {
        let string = inspection.string_of(finding);
        let string_start = string.map_or(0, |string| string.text_span().start);
        let is_secret = finding.class == Class::Credential;
        Match {
            rule: finding.rule.into(),
            path: string
                .map(|string| self.pointer(string))
                .unwrap_or_default(),
            offset: finding.span.start.saturating_sub(string_start),
            length: finding.span.len(),
            preview: is_secret.then(|| preview(inspection.text_of(finding))),
            tool: inspection
                .definition_of(finding)
                .map(|tool| self.tool_name(tool.name)),
        }
    }

    /// A check's verdict on a whole tool definition.
    pub(crate) fn definition(&mut self, rule: &str, definition: Value) -> Match {
        Match {
            rule: rule.into(),
            path: self.pointer(definition),
            offset: 0,
            length: definition.span().len(),
            preview: None,
            tool: Some(self.tool_name(rpc::tool_name(definition))),
        }
    }

    fn tool_name(&self, name: Option<&str>) -> String {
        safe_name(self.scanner, name.unwrap_or_default()).into()
    }

    fn pointer(&mut self, value: Value) -> String {
        let key_text = |key| {
            let key = str::from_utf8(key)
                .ok()
                .filter(|key| key.len() <= MAX_KEY_LENGTH)?;
            (safe_name(self.scanner, key) == key).then(|| key.replace('/', "~1"))
        };
        let steps = self.paths.path_to(value).take(MAX_PATH_STEPS);
        steps
            .map(|step| match step {
                Step::Index(index) => format!("/{index}"),
                Step::Key(key) => format!("/{}", key_text(key).as_deref().unwrap_or("*")),
            })
            .collect()
    }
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
