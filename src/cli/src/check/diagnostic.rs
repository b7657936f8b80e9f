//! An error or a warning, tied to its place in the file.

use std::fmt;
use std::ops::Range;

use clap::ValueEnum;
use mcp_shield_core::config::{ConfigError, Segment};
use mcp_shield_core::wire::json::{Dialect, Parser, Value};
use serde::Serialize;

use super::hints;
use super::warnings::{Code, Warning};
use crate::output::{BOLD, DIM, ERROR, WARNING, visible};
use crate::position::{Cursor, Position};

/// How much of a long line is shown on each side of the fault, and of the fault itself.
const CONTEXT_BYTES: usize = 60;

#[derive(Serialize)]
pub struct Diagnostic {
    /// None for an error.
    warning: Option<Code>,
    setting: String,
    message: String,
    help: Option<String>,
    #[serde(flatten)]
    position: Position,
    /// The line before, at and after the fault, safe to print.
    #[serde(skip)]
    excerpt: [String; 3],
}

/// A configuration's text.
#[derive(Clone, Copy)]
pub struct Source<'a>(pub &'a [u8]);

impl Source<'_> {
    pub fn error(self, error: &ConfigError) -> Diagnostic {
        let mut parser = Parser::default();
        let document = parser.parse(self.0, Dialect::Strict).ok();
        let span = match &document {
            Some(document) => setting_span(document.root(), &error.path),
            None => self.character_at(error.position.unwrap_or_else(|| self.syntax_error())),
        };
        let rest = self.text(span.start..self.0.len().min(span.end + CONTEXT_BYTES));
        Diagnostic {
            help: hints::for_error(error, &rest),
            ..self.diagnostic(&mut Cursor::new(self.0), span, error)
        }
    }

    /// In the order of the file.
    pub fn warnings(self, warnings: Vec<Warning>) -> Vec<Diagnostic> {
        let mut parser = Parser::default();
        let document = parser.parse(self.0, Dialect::Strict).ok();
        let span = |path: &[_]| {
            document
                .as_ref()
                .map_or(0..0, |document| setting_span(document.root(), path))
        };
        let mut placed: Vec<_> = (warnings.into_iter())
            .map(|warning| (span(&warning.fault.path), warning))
            .collect();
        placed.sort_by_key(|(span, _)| span.start);
        let mut cursor = Cursor::new(self.0);
        let diagnostics = placed.into_iter().map(|(span, warning)| Diagnostic {
            warning: Some(warning.code),
            ..self.diagnostic(&mut cursor, span, &warning.fault)
        });
        diagnostics.collect()
    }

    fn diagnostic(
        self,
        cursor: &mut Cursor,
        span: Range<usize>,
        fault: &ConfigError,
    ) -> Diagnostic {
        let end = span.end.min(span.start + CONTEXT_BYTES);
        let before = self.text(span.start.saturating_sub(CONTEXT_BYTES)..span.start);
        let after = self.text(end..self.0.len().min(end + CONTEXT_BYTES));
        let excerpt = [
            before.rsplit(['\r', '\n']).next().map(str::trim_start),
            Some(self.text(span.start..end).trim_end_matches(['\r', '\n'])),
            after.split(['\r', '\n']).next(),
        ]
        .map(|part| visible(&part.unwrap_or_default().replace('\t', " ")));
        Diagnostic {
            warning: None,
            setting: fault.setting(),
            message: fault.message.clone(),
            help: None,
            position: cursor.advance_to(span.start),
            excerpt,
        }
    }

    /// The line and column at which the text stops being JSON.
    fn syntax_error(self) -> (usize, usize) {
        let error = serde_json::from_slice::<serde_json::Value>(self.0).err();
        error.map_or((1, 1), |error| (error.line(), error.column()))
    }

    /// The column counts bytes, as `serde_json`'s do.
    fn character_at(self, (line, column): (usize, usize)) -> Range<usize> {
        let lines = self.0.split_inclusive(|&byte| byte == b'\n');
        let line_start: usize = lines.take(line.saturating_sub(1)).map(<[u8]>::len).sum();
        let start = (line_start + column).saturating_sub(1);
        let rest = self.0.get(start..).unwrap_or_default();
        let chunk = rest.utf8_chunks().next();
        let character = chunk.and_then(|chunk| chunk.valid().chars().next());
        start..start + character.map_or(0, char::len_utf8)
    }

    fn text(self, span: Range<usize>) -> String {
        String::from_utf8_lossy(self.0.get(span).unwrap_or_default()).into()
    }
}

/// The key that `path` ends at, or the list entry. Where a setting is missing, its parent's.
fn setting_span(root: Value, path: &[Segment]) -> Range<usize> {
    let (mut shown, mut value) = (root, root);
    for segment in path {
        let child = match segment {
            Segment::Key(name) => (value.members())
                .filter(|(key, _)| key.as_str() == Some(name))
                .last(),
            Segment::Index(index) => value.elements().nth(*index).map(|entry| (entry, entry)),
        };
        let Some(child) = child else { break };
        (shown, value) = child;
    }
    let span = shown.span();
    let is_container = matches!(shown.source(), [b'{' | b'[', ..]);
    if is_container {
        span.start..span.start + 1
    } else {
        span
    }
}

impl Diagnostic {
    pub fn write(&self, f: &mut fmt::Formatter, file: &str) -> fmt::Result {
        let (style, label) = match self.warning.and_then(|code| code.to_possible_value()) {
            Some(code) => (WARNING, format!("warning[{}]", code.get_name())),
            None => (ERROR, "error".into()),
        };
        let position = self.position;
        write!(
            f,
            "{BOLD}{file}:{position}:{BOLD:#} {style}{label}:{style:#} "
        )?;
        if !self.setting.is_empty() {
            write!(f, "{}: ", visible(&self.setting))?;
        }
        writeln!(f, "{}", visible(&self.message))?;
        let [before, fault, after] = &self.excerpt;
        let indent = " ".repeat(before.chars().count());
        let mut marks = "^".repeat(fault.chars().count().max(1));
        marks.extend(self.help.iter().map(|help| format!(" {}", visible(help))));
        writeln!(f, "  {DIM}|{DIM:#} {before}{fault}{after}")?;
        writeln!(f, "  {DIM}|{DIM:#} {indent}{style}{marks}{style:#}")
    }
}
