//! Judges one complete unit of a response, and says what the client gets in its place.
//!
//! The outcome is always that of `enforce` mode. In `log` mode the caller discards it.

use mcp_shield_detect::Carrier;

use super::context::{Call, Context, Report};
use super::tool_list::ListEdits;
use crate::config::{Direction, ResponseInspection};
use crate::events::Action;
use crate::host::Host;
use crate::inspect::Inspection;
use crate::refusal::{self, Cause, NULL_ID, Refusal};
use crate::wire::json::{self, Dialect, Kind, Value};
use crate::wire::rpc::{self, Role};
use crate::wire::splice::Splices;
use crate::wire::sse::Event;
use crate::wire::{part, without_bom};

/// How much of a message that cannot be read is searched for its id. No cap is smaller.
pub(super) const HEAD_BYTES: usize = 1024;

/// What becomes of a unit, or of one message in it.
pub(super) enum Outcome {
    /// It goes on with these edits, usually none.
    Edit(Splices),
    /// This goes in its place.
    Replace(Vec<u8>),
    /// Nothing goes in its place.
    Drop,
}

impl Outcome {
    fn keep() -> Self {
        Self::Edit(Splices::default())
    }
}

pub(super) struct Judge<'a, H> {
    pub context: &'a Context,
    pub host: &'a H,
}

impl<H: Host> Judge<'_, H> {
    /// Judges the JSON value that `bytes` start with, and returns its length too. If there is none,
    /// all of `bytes` are judged as text.
    pub fn body(&self, bytes: &[u8]) -> (Outcome, usize) {
        let judged = self.parsed(bytes, |root| {
            Ok((self.document(root, true), root.span().end))
        });
        judged.unwrap_or_else(|error| {
            (
                self.unparsed(bytes, error)
                    .unwrap_or_else(|refusal| self.answer_calls(&refusal)),
                bytes.len(),
            )
        })
    }

    /// Judges plain text, of which the first `judged` bytes have gone on already.
    pub fn text_body(&self, text: &[u8], judged: usize) -> Outcome {
        self.text(text, judged)
            .map_or_else(|refusal| self.answer_calls(&refusal), Outcome::Edit)
    }

    pub fn event(&self, bytes: &[u8]) -> Outcome {
        let event = Event::parse(bytes);
        let mut edits = self.other_lines(&event, bytes);
        let Some(data) = event.data().filter(|data| !data.is_empty()) else {
            return Outcome::Edit(edits);
        };
        let whole = self.parsed(&data, |root| {
            let is_all = part(&data, root.span().end..)
                .iter()
                .all(|&byte| json::is_space(byte));
            is_all
                .then(|| self.document(root, false))
                .ok_or(json::Error::Syntax)
        });
        let outcome = whole.unwrap_or_else(|error| {
            self.unparsed(&data, error)
                .unwrap_or_else(|refusal| self.replace_unread(&data, &refusal))
        });
        match outcome {
            Outcome::Edit(splices) => {
                edits.append(splices, |offset| event.locate(offset));
                Outcome::Edit(edits)
            }
            outcome => rewrite_event(&event, outcome),
        }
    }

    /// Reports a body that cannot be inspected.
    pub fn uninspected_body(&self, why: &'static str) -> Outcome {
        self.uninspected(why)
            .map_or_else(Outcome::keep, |refusal| self.answer_calls(&refusal))
    }

    /// Reports an event that cannot be inspected, of which `head` is the start, or nothing.
    pub fn uninspected_event(&self, head: &[u8], why: &'static str) -> Outcome {
        let Some(refusal) = self.uninspected(why) else {
            return Outcome::keep();
        };
        // The last line may be cut short, and half an id would resume the stream wrongly.
        let whole_lines = part(head, ..memchr::memrchr2(b'\r', b'\n', head).unwrap_or(0));
        let data = Event::parse(head).data().unwrap_or_default();
        rewrite_event(
            &Event::parse(whole_lines),
            self.replace_unread(&data, &refusal),
        )
    }

    fn parsed<T>(
        &self,
        bytes: &[u8],
        judge: impl FnOnce(Value) -> Result<T, json::Error>,
    ) -> Result<T, json::Error> {
        let mut parser = self.context.worker.parser.borrow_mut();
        judge(parser.parse(bytes, Dialect::Lenient)?.root())
    }

    /// `is_body` says that no other message will follow to answer the client's call.
    fn document(&self, root: Value, is_body: bool) -> Outcome {
        if root.kind() != Kind::Array {
            return self.message(root).map_or_else(
                |(refusal, id)| match (self.replacement(root, id, &refusal), is_body) {
                    (Outcome::Drop, true) => self.answer_calls(&refusal),
                    (outcome, _) => outcome,
                },
                Outcome::Edit,
            );
        }
        let (mut edits, mut dropped, mut last_refusal) = (Splices::default(), Vec::new(), None);
        for message in root.elements() {
            match self.message(message) {
                Ok(splices) => edits.append(splices, |offset| offset),
                Err((refusal, id)) => {
                    match self.replacement(message, id, &refusal) {
                        Outcome::Replace(bytes) => edits.replace(message.span(), bytes),
                        _ => dropped.push(message.span().start),
                    }
                    last_refusal = Some(refusal);
                }
            }
        }
        match last_refusal.filter(|_| dropped.len() == root.elements().count()) {
            Some(refusal) if is_body => self.answer_calls(&refusal),
            Some(_) => Outcome::Drop,
            None => {
                edits.remove_elements(root, |start| dropped.binary_search(&start).is_ok());
                Outcome::Edit(edits)
            }
        }
    }

    /// The edits that let a message pass, or why it may not and the id that is safe to repeat.
    fn message<'a>(&self, message: Value<'a>) -> Result<Splices, (Refusal, Option<Value<'a>>)> {
        let policy = self.context.policy();
        let call = self.call_of(message);
        let ListEdits {
            mut splices,
            removed,
        } = ListEdits::of(self.context, self.host, message, call);
        if policy.inspect_responses == ResponseInspection::Off {
            return Ok(splices);
        }
        let tool = call.and_then(|call| call.tool.as_deref());
        let mut inspection = Inspection::of_server_message(&policy.scanner, message, tool);
        // What is taken out of a list cannot poison the rest.
        inspection.retain(|inspection, finding| {
            inspection
                .definition_of(finding)
                .is_none_or(|tool| !removed.contains(&tool.span().start))
        });
        let masks = self.decide(&mut inspection, call).map_err(|refusal| {
            let is_clean = |id: &Value| {
                !inspection
                    .findings
                    .iter()
                    .any(|f| id.text_span().contains(&f.span.start))
            };
            (refusal, rpc::server_id(message).filter(is_clean))
        })?;
        splices.append(masks, |offset| offset);
        Ok(splices)
    }

    /// The call that a message belongs to. In a batch, only a response says which.
    fn call_of(&self, message: Value) -> Option<&Call> {
        if !self.context.is_batch {
            return self.context.only_call();
        }
        let id = rpc::server_id(message).filter(|_| Role::of(message) == Role::Response)?;
        let mut calls = self
            .context
            .calls
            .iter()
            .filter(|call| call.id.as_deref() == Some(id.source()));
        calls.next().filter(|_| calls.next().is_none())
    }

    fn unparsed(&self, bytes: &[u8], error: json::Error) -> Result<Outcome, Refusal> {
        // Some client might still find a tool list in there, which no pin would have checked.
        let may_hide_a_list = !self.context.policy().pins.is_empty() && bytes.contains(&b'{');
        let why = match error {
            json::Error::TooLarge => "the message has more than 4 million values",
            _ if may_hide_a_list => "pins cannot be checked in broken JSON",
            _ => return self.text(bytes, 0).map(Outcome::Edit),
        };
        self.uninspected(why).map_or(Ok(Outcome::keep()), Err)
    }

    fn text(&self, text: &[u8], judged: usize) -> Result<Splices, Refusal> {
        let policy = self.context.policy();
        if policy.inspect_responses == ResponseInspection::Off {
            return Ok(Splices::default());
        }
        let mut inspection = Inspection::of_text(&policy.scanner, text, Carrier::Result);
        inspection.findings.retain_mut(|finding| {
            finding.maskable &= finding.span.start >= judged;
            finding.span.end > judged
        });
        let mut edits = Splices::default();
        edits.append(
            self.decide(&mut inspection, self.context.only_call())?,
            |offset| offset - judged,
        );
        Ok(edits)
    }

    /// Comments and unknown fields mean nothing to a client, so they go whole if they are not clean.
    fn other_lines(&self, event: &Event, bytes: &[u8]) -> Splices {
        let (lines, mut edits) = (event.other_lines(), Splices::default());
        if lines.is_empty() {
            return edits;
        }
        let text: Vec<u8> = lines
            .iter()
            .flat_map(|line| part(bytes, line.clone()))
            .copied()
            .collect();
        if !self.text(&text, 0).is_ok_and(|masks| masks.is_empty()) {
            lines
                .iter()
                .for_each(|line| edits.replace(line.clone(), ": blocked\n"));
        }
        edits
    }

    /// Reports an inspection's findings, and returns the masks or the refusal that they call for.
    fn decide(&self, inspection: &mut Inspection, call: Option<&Call>) -> Result<Splices, Refusal> {
        let (policy, direction) = (self.context.policy(), Direction::Response);
        inspection.apply_exceptions(&policy.exceptions, Call::scope(call, direction));
        let Some(refusal) = inspection.refusal() else {
            return Ok(Splices::default());
        };
        let (in_enforce, masks) = match policy.inspect_responses {
            ResponseInspection::Off | ResponseInspection::Log => {
                (Action::Logged, Some(Splices::default()))
            }
            ResponseInspection::Redact if let Some(masks) = inspection.masks() => {
                (Action::Redacted, Some(masks))
            }
            ResponseInspection::Redact | ResponseInspection::Block => (Action::Blocked, None),
        };
        let matches = &|| self.context.locate(inspection);
        self.context.report(
            self.host,
            Report {
                direction,
                in_enforce,
                refusal: &refusal,
                call,
                matches,
            },
        );
        masks.ok_or(refusal)
    }

    /// Reports what cannot be inspected, and returns the refusal if it may not pass.
    fn uninspected(&self, why: &'static str) -> Option<Refusal> {
        let (refusal, blocks) = (
            Cause::Uninspected.because(why),
            self.context.guards_responses(),
        );
        self.context.report(
            self.host,
            Report {
                direction: Direction::Response,
                in_enforce: if blocks {
                    Action::Blocked
                } else {
                    Action::Logged
                },
                refusal: &refusal,
                call: self.context.only_call(),
                matches: &Vec::new,
            },
        );
        blocks.then_some(refusal)
    }

    fn replacement(&self, message: Value, id: Option<Value>, refusal: &Refusal) -> Outcome {
        match (Role::of(message), id.map(Value::source)) {
            (Role::Response, id) => {
                Outcome::Replace(refusal.error(id.or(self.reply_id()).unwrap_or(NULL_ID)))
            }
            (Role::Request, Some(id)) => Outcome::Replace(refusal::declined_request(id)),
            _ => Outcome::Drop,
        }
    }

    /// Replaces an event's data going by its start alone. Unless that shows a method, it is taken
    /// for the answer that the client is waiting for.
    fn replace_unread(&self, data: &[u8], refusal: &Refusal) -> Outcome {
        let head = without_bom(data.get(..HEAD_BYTES).unwrap_or(data));
        let mut parser = self.context.worker.parser.borrow_mut();
        let document = parser.parse_start(head);
        let message = document.as_ref().map(|document| document.root());
        let is_safe = |id: &Value| {
            Inspection::of_text(&self.context.policy().scanner, id.source(), Carrier::Result)
                .refusal()
                .is_none()
        };
        let id = message.and_then(rpc::server_id).filter(is_safe);
        match (message, id.map(Value::source).or(self.reply_id())) {
            (Some(message), _) if message.get("method").is_some() => {
                self.replacement(message, id, refusal)
            }
            (_, Some(id)) => Outcome::Replace(refusal.error(id)),
            (_, None) if self.context.is_batch && head.starts_with(b"[") => {
                self.answer_calls(refusal)
            }
            (_, None) => Outcome::Drop,
        }
    }

    /// An error for each of the request's calls.
    fn answer_calls(&self, refusal: &Refusal) -> Outcome {
        let mut ids = self
            .context
            .calls
            .iter()
            .filter_map(|call| call.id.as_deref())
            .peekable();
        Outcome::Replace(if self.context.is_batch && ids.peek().is_some() {
            refusal::batch(ids.map(|id| refusal.error(id)))
        } else {
            refusal.error(ids.next().unwrap_or(NULL_ID))
        })
    }

    fn reply_id(&self) -> Option<&[u8]> {
        self.context.only_call()?.id.as_deref()
    }
}

fn rewrite_event(event: &Event, outcome: Outcome) -> Outcome {
    Outcome::Replace(match outcome {
        Outcome::Replace(message) => event.replacement(Some(&message)),
        _ => event.replacement(None),
    })
}
