//! Judges one complete unit of a response, and says what the client gets in its place.
//!
//! The outcome is always that of `enforce` mode. In `log` mode the caller discards it.

use super::context::{Call, Context, Report};
use super::replacement;
use super::tool_list::{ListEdits, starts_at};
use crate::config::{Direction, ResponseInspection};
use crate::events::Action;
use crate::host::Host;
use crate::inspect::Inspection;
use crate::refusal::{Cause, Refusal};
use crate::wire::json::{self, Dialect, Kind, Value};
use crate::wire::part;
use crate::wire::rpc::{self, Role};
use crate::wire::splice::Splices;
use crate::wire::sse::Event;

/// What becomes of a unit.
pub(super) enum Outcome {
    /// It goes on with these edits, usually none.
    Edit(Splices),
    /// This goes in its place.
    Replace(Vec<u8>),
    /// Nothing goes in its place.
    Drop,
}

/// A refusal, and the message that takes the place of the refused one, if that is known yet.
struct Refused(Refusal, Option<Vec<u8>>);

pub(super) struct Judge<'a, H> {
    pub context: &'a Context,
    pub host: &'a H,
}

impl<H: Host> Judge<'_, H> {
    /// Judges the JSON value that `bytes` start with, and returns its length too. If there is none,
    /// all of `bytes` are judged as text.
    pub fn body(&self, bytes: &[u8]) -> (Outcome, usize) {
        let parsed = self.parsed(bytes, |root| Ok((self.document(root), root.span().end)));
        let (judged, length) = parsed.unwrap_or_else(|error| {
            (
                self.unparsed(bytes, error)
                    .map_err(|refusal| Refused(refusal, None)),
                bytes.len(),
            )
        });
        let outcome = match judged {
            Err(Refused(_, Some(message))) => Outcome::Replace(message),
            // A body is never just dropped: no other message follows to answer the client's call.
            judged => self.for_body(judged.map_err(|Refused(refusal, _)| refusal)),
        };
        (outcome, length)
    }

    /// Judges plain text, of which the first `judged` bytes have gone on already.
    pub fn text_body(&self, text: &[u8], judged: usize) -> Outcome {
        self.for_body(self.text(text, judged))
    }

    pub fn event(&self, bytes: &[u8]) -> Outcome {
        let event = Event::parse(bytes);
        if event.is_too_long() {
            return self.uninspected_event(bytes, "the event has more than a million lines");
        }
        let mut edits = self.other_lines(&event, bytes);
        let Some(data) = event.data().filter(|data| !data.is_empty()) else {
            return Outcome::Edit(edits);
        };
        let parsed = self.parsed(&data, |root| {
            let is_all = part(&data, root.span().end..)
                .iter()
                .all(|&byte| json::is_space(byte));
            is_all
                .then(|| self.document(root))
                .ok_or(json::Error::Syntax)
        });
        let judged = match parsed {
            Ok(judged) => judged.map_err(|Refused(_, message)| message),
            Err(error) => (self.unparsed(&data, error))
                .map_err(|refusal| replacement::for_unread(self.context, &data, &refusal)),
        };
        match judged {
            Ok(splices) => {
                edits.append(splices, |offset| event.locate(offset));
                Outcome::Edit(edits)
            }
            Err(message) => Outcome::Replace(replacement::for_event(self.context, &event, message)),
        }
    }

    /// Reports a body that cannot be inspected.
    pub fn uninspected_body(&self, why: &'static str) -> Outcome {
        self.for_body(self.uninspected(why))
    }

    /// Reports an event that cannot be inspected, of which `bytes` are the start, or nothing.
    pub fn uninspected_event(&self, bytes: &[u8], why: &'static str) -> Outcome {
        let head = bytes.get(..replacement::HEAD_BYTES).unwrap_or(bytes);
        let replace = |refusal| {
            let data = Event::parse(head).data().unwrap_or_default();
            let message = replacement::for_unread(self.context, &data, &refusal);
            // The last line may be cut short, and half an id would resume the stream wrongly.
            let whole_lines = part(head, ..memchr::memrchr2(b'\r', b'\n', head).unwrap_or(0));
            Outcome::Replace(replacement::for_event(
                self.context,
                &Event::parse(whole_lines),
                message,
            ))
        };
        self.uninspected(why).map_or_else(replace, Outcome::Edit)
    }

    fn for_body(&self, judged: Result<Splices, Refusal>) -> Outcome {
        let replace = |refusal| Outcome::Replace(replacement::for_body(self.context, &refusal));
        judged.map_or_else(replace, Outcome::Edit)
    }

    fn parsed<T>(
        &self,
        bytes: &[u8],
        judge: impl FnOnce(Value) -> Result<T, json::Error>,
    ) -> Result<T, json::Error> {
        let mut parser = self.context.worker.parser.borrow_mut();
        judge(parser.parse(bytes, Dialect::Lenient)?.root())
    }

    fn document(&self, root: Value) -> Result<Splices, Refused> {
        let is_too_long = root.elements().nth(rpc::MAX_BATCH).is_some();
        if is_too_long && self.context.edits_tool_lists() {
            let judged = self.uninspected("a batch may have up to 1000 members");
            return judged.map_err(|refusal| Refused(refusal, None));
        }
        if root.kind() != Kind::Array || is_too_long {
            return self.message(root).map_err(|refusal| {
                let message = replacement::for_message(self.context, root, &refusal);
                Refused(refusal, message)
            });
        }
        let (mut edits, mut dropped, mut last_refusal) = (Splices::default(), Vec::new(), None);
        for message in root.elements() {
            match self.message(message) {
                Ok(splices) => edits.append(splices, |offset| offset),
                Err(refusal) => {
                    match replacement::for_message(self.context, message, &refusal) {
                        Some(bytes) => edits.replace(message.span(), bytes),
                        None => dropped.push(message.span().start),
                    }
                    last_refusal = Some(refusal);
                }
            }
        }
        if let Some(refusal) = last_refusal.filter(|_| dropped.len() == root.elements().count()) {
            return Err(Refused(refusal, None));
        }
        edits.remove_elements(root, |start| dropped.binary_search(&start).is_ok());
        Ok(edits)
    }

    /// The edits that let a message pass, or why it may not.
    fn message(&self, message: Value) -> Result<Splices, Refusal> {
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
        // What is taken out of a list cannot poison the rest. In `log` mode it is not taken out, so
        // it is read, and its findings are reported apart. A tool's own result is no list.
        let unread = if self.context.enforces() && tool.is_none() {
            &removed[..]
        } else {
            &[]
        };
        let Context { worker, guard, .. } = self.context;
        let scan = |text: &[u8], carrier| worker.clean_lists.scan(guard, text, carrier);
        let mut inspection = Inspection::of_server_message_with(scan, message, tool, unread);
        let mut taken_out =
            inspection.split_off(|definition| starts_at(&removed, definition.span().start));
        if let Some(refusal) = self.refusal(&mut taken_out, call) {
            self.report(&taken_out, &refusal, call, Action::Redacted);
        }
        splices.append(self.decide(&mut inspection, call)?, |offset| offset);
        Ok(splices)
    }

    /// The call that a message belongs to: the one with a response's id, or else the only one.
    fn call_of(&self, message: Value) -> Option<&Call> {
        let Some(id) = rpc::server_id(message).filter(|_| Role::of(message) == Role::Response)
        else {
            return self.context.only_call();
        };
        let has_id = |call: &&Call| call.id.as_ref().is_some_and(|own| rpc::is_same_id(own, id));
        let mut calls = self.context.calls.iter().filter(has_id);
        calls.next().filter(|_| calls.next().is_none())
    }

    fn unparsed(&self, bytes: &[u8], error: json::Error) -> Result<Splices, Refusal> {
        if error == json::Error::TooLarge {
            return self.uninspected("the message has more than 4 million values");
        }
        self.text(bytes, 0)
    }

    /// Reports an inspection's findings, and returns the masks or the refusal that they call for.
    pub fn decide(
        &self,
        inspection: &mut Inspection,
        call: Option<&Call>,
    ) -> Result<Splices, Refusal> {
        let Some(refusal) = self.refusal(inspection, call) else {
            return Ok(Splices::default());
        };
        let (in_enforce, masks) = match self.context.policy().inspect_responses {
            ResponseInspection::Off | ResponseInspection::Log => {
                (Action::Logged, Some(Splices::default()))
            }
            ResponseInspection::Redact if let Some(masks) = inspection.masks() => {
                (Action::Redacted, Some(masks))
            }
            ResponseInspection::Redact | ResponseInspection::Block => (Action::Blocked, None),
        };
        self.report(inspection, &refusal, call, in_enforce);
        masks.ok_or(refusal)
    }

    fn refusal(&self, inspection: &mut Inspection, call: Option<&Call>) -> Option<Refusal> {
        inspection.apply_exceptions(
            &self.context.policy().exceptions,
            Call::scope(call, Direction::Response),
        );
        inspection.refusal()
    }

    fn report(
        &self,
        inspection: &Inspection,
        refusal: &Refusal,
        call: Option<&Call>,
        in_enforce: Action,
    ) {
        let (direction, matches) = (Direction::Response, &|| self.context.locate(inspection));
        self.context.report(
            self.host,
            Report {
                direction,
                in_enforce,
                refusal,
                call,
                matches,
            },
        );
    }

    /// Reports what cannot be inspected, and refuses it unless it may pass.
    pub fn uninspected(&self, why: &'static str) -> Result<Splices, Refusal> {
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
        if blocks {
            Err(refusal)
        } else {
            Ok(Splices::default())
        }
    }
}
