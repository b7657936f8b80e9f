//! Runs the detectors over a message, and says where in it each finding lies.

use std::borrow::Cow;
use std::ops::Range;

use mcp_shield_detect::{Carrier, Class, Finding, KEY_END, STRING_END, Scan, Scanner};

use crate::policy::{Exceptions, Scope};
use crate::refusal::{Cause, Refusal};
use crate::wire::json::{Document, Value};
use crate::wire::rpc;
use crate::wire::splice::Splices;

/// The members of a result that describe what a server offers. They give orders by nature.
const DEFINITION_KEYS: [&[u8]; 3] = [b"tools", b"prompts", b"instructions"];

/// What the detectors found in one message.
pub struct Inspection<'a> {
    /// In the order of the text. Spans are offsets in the document's decoded text, or in plain text.
    pub findings: Vec<Finding<'a>>,
    /// False if a work limit was reached, so that the message cannot be called clean.
    pub complete: bool,
    subject: Subject<'a>,
}

#[derive(Clone)]
enum Subject<'a> {
    Text(&'a [u8]),
    Json {
        document: &'a Document<'a>,
        /// In the order of the source. For a server's message, only if something was found.
        tools: Vec<Definition<'a>>,
    },
}

/// A tool in a list.
#[derive(Clone, Copy)]
pub(crate) struct Definition<'a> {
    value: Value<'a>,
    /// Looked up once, since that walks all members.
    pub name: Option<&'a str>,
}

/// The document's text in `span`, with spaces for the `removed` values, which are in order. That
/// keeps every offset, and spaces cost next to nothing to scan.
fn text_without<'a>(
    document: &'a Document,
    span: Range<usize>,
    removed: &[Value],
) -> Cow<'a, [u8]> {
    let mut text = Cow::from(document.text(span.clone()));
    let first = removed.partition_point(|value| value.text_span().start < span.start);
    let blanks = removed.iter().skip(first).map(|value| value.text_span());
    for blank in blanks.take_while(|blank| blank.end <= span.end) {
        // The last byte marks the end of a string, and keeps the next one apart.
        let place = blank.start - span.start..blank.end - span.start;
        if let Some([bytes @ .., _]) = text.to_mut().get_mut(place) {
            bytes.fill(b' ');
        }
    }
    text
}

impl<'a> Subject<'a> {
    fn definition_of(&self, finding: &Finding) -> Option<Definition<'a>> {
        let Self::Json { tools, .. } = self else {
            return None;
        };
        let index = tools.partition_point(|tool| tool.value.text_span().end <= finding.span.start);
        tools
            .get(index)
            .copied()
            .filter(|tool| tool.value.text_span().contains(&finding.span.start))
    }
}

impl<'a> Inspection<'a> {
    /// Inspects every key and string of a value that is no message of its own.
    pub fn of_json(scanner: &'a Scanner, value: Value<'a>, carrier: Carrier) -> Self {
        let mut inspection = Self::empty(Subject::Json {
            document: value.document(),
            tools: Vec::new(),
        });
        let span = value.text_span();
        inspection.add(
            scanner.scan(value.document().text(span.clone()), carrier),
            span.start,
        );
        inspection
    }

    /// Takes the elements of `list` for tool definitions, each with its own name and exceptions.
    pub fn add_tool_list(&mut self, list: Value<'a>) {
        if let Subject::Json { tools, .. } = &mut self.subject {
            tools.extend(list.elements().map(|value| Definition {
                value,
                name: rpc::tool_name(value),
            }));
        }
    }

    /// Inspects every key and string of a server's message. `tool` is the tool that it answers for.
    pub fn of_server_message(scanner: &'a Scanner, message: Value<'a>, tool: Option<&str>) -> Self {
        let scan = |text: &[u8], carrier| scanner.scan(text, carrier);
        Self::of_server_message_with(scan, message, tool, &[])
    }

    /// The same with any `scan`, and without the `removed` tool definitions, which no client reads.
    pub(crate) fn of_server_message_with(
        scan: impl Fn(&[u8], Carrier) -> Scan<'a>,
        message: Value<'a>,
        tool: Option<&str>,
        removed: &[Value],
    ) -> Self {
        let document = message.document();
        let mut inspection = Self::empty(Subject::Json {
            document,
            tools: Vec::new(),
        });
        let mut read = |span: Range<usize>, carrier| {
            let text = text_without(document, span.clone(), removed);
            inspection.add(scan(&text, carrier), span.start);
        };
        // A tool's own result does not get a definition's latitude by looking like one.
        let result = message.get("result").filter(|_| tool.is_none());
        let mut rest = message.text_span();
        for (key, offered) in result.into_iter().flat_map(Value::members) {
            if key.text().is_some_and(|key| DEFINITION_KEYS.contains(&key)) {
                let span = offered.text_span();
                read(rest.start..span.start, Carrier::Result);
                rest.start = span.end;
                read(span, Carrier::Definition);
            }
        }
        read(rest, Carrier::Result);
        if !inspection.findings.is_empty() && tool.is_none() {
            rpc::tool_lists(message).for_each(|(_, list)| inspection.add_tool_list(list));
        }
        inspection
    }

    /// Inspects text that is not JSON.
    pub fn of_text(scanner: &'a Scanner, text: &'a [u8], carrier: Carrier) -> Self {
        let mut inspection = Self::empty(Subject::Text(text));
        let without_markers: Cow<[u8]> = match memchr::memchr2(KEY_END, STRING_END, text) {
            Some(_) => text.iter().map(|&byte| byte.min(KEY_END - 1)).collect(),
            None => text.into(),
        };
        inspection.add(scanner.scan(&without_markers, carrier), 0);
        inspection
    }

    /// Drops the findings that an exception covers. In a tool list, each definition stands alone.
    pub fn apply_exceptions(&mut self, exceptions: &Exceptions, scope: Scope) {
        self.findings.retain(|finding| {
            let tool = self
                .subject
                .definition_of(finding)
                .map_or(scope.tool, |tool| tool.name);
            !exceptions.silence(finding.rule, Scope { tool, ..scope })
        });
    }

    /// Moves the findings in some tool definitions to an inspection of their own.
    pub fn split_off(&mut self, is_moved: impl Fn(Value) -> bool) -> Self {
        let lies_there = |finding: &mut Finding| {
            self.subject
                .definition_of(finding)
                .is_some_and(|tool| is_moved(tool.value))
        };
        Self {
            findings: self.findings.extract_if(.., lies_there).collect(),
            ..Self::empty(self.subject.clone())
        }
    }

    /// The bytes that matched.
    pub fn text_of(&self, finding: &Finding) -> &'a [u8] {
        match self.subject {
            Subject::Text(text) => text.get(finding.span.clone()).unwrap_or_default(),
            Subject::Json { document, .. } => document.text(finding.span.clone()),
        }
    }

    /// The key or string in which a finding lies, unless this is plain text.
    pub fn string_of(&self, finding: &Finding) -> Option<Value<'a>> {
        match self.subject {
            Subject::Text(_) => None,
            Subject::Json { document, .. } => document.string_at(finding.span.start),
        }
    }

    /// The tool definition in which a finding lies.
    pub(crate) fn definition_of(&self, finding: &Finding) -> Option<Definition<'a>> {
        self.subject.definition_of(finding)
    }

    /// Whether all was read and nothing found.
    pub fn is_clean(&self) -> bool {
        self.complete && self.findings.is_empty()
    }

    /// Why the message is not clean, if it is not.
    pub fn refusal(&self) -> Option<Refusal> {
        let unfinished = (!self.complete)
            .then(|| Cause::Uninspected.because("the detectors' work limit was reached"));
        if self.findings.is_empty() {
            return unfinished;
        }
        let has_injection = self
            .findings
            .iter()
            .any(|finding| finding.class == Class::Injection);
        let mut detections: Vec<String> = Vec::new();
        for class in [Class::Injection, Class::Credential] {
            for finding in self
                .findings
                .iter()
                .filter(|finding| finding.class == class)
            {
                if !detections.iter().any(|known| known == finding.rule) {
                    detections.push(finding.rule.into());
                }
            }
        }
        detections.extend(
            unfinished
                .into_iter()
                .flat_map(|unfinished| unfinished.detections),
        );
        let cause = if has_injection {
            Cause::Injection
        } else {
            Cause::Credential
        };
        Some(Refusal {
            detections,
            ..cause.into()
        })
    }

    /// The edits that mask every finding, if masking makes the message clean.
    pub fn masks(&self) -> Option<Splices> {
        let maskable = |finding: &Finding| finding.class == Class::Credential && finding.maskable;
        if !self.complete || !self.findings.iter().all(maskable) {
            return None;
        }
        let mut masks = Splices::default();
        for (finding, span) in self.findings.iter().zip(self.source_spans()) {
            masks.replace(span, format!("[REDACTED:{}]", finding.rule));
        }
        Some(masks)
    }

    /// Where each finding is spelled in the source, less any part that an earlier one covers.
    pub fn source_spans(&self) -> impl Iterator<Item = Range<usize>> {
        let mut current = None;
        self.findings.iter().map(move |finding| {
            let Some(string) = self.string_of(finding) else {
                return finding.span.clone();
            };
            // One walk along each string serves all of its findings.
            current.take_if(|(span, _)| *span != string.span());
            let (_, offsets) =
                current.get_or_insert_with(|| (string.span(), string.source_offsets()));
            offsets.of(finding.span.start)..offsets.of(finding.span.end)
        })
    }

    fn empty(subject: Subject<'a>) -> Self {
        Self {
            findings: Vec::new(),
            complete: true,
            subject,
        }
    }

    fn add(&mut self, mut scan: Scan<'a>, offset: usize) {
        self.complete &= scan.complete;
        scan.findings
            .sort_by_key(|finding| (finding.span.start, std::cmp::Reverse(finding.span.end)));
        self.findings
            .extend(scan.findings.into_iter().map(|finding| Finding {
                span: offset + finding.span.start..offset + finding.span.end,
                ..finding
            }));
    }
}
