//! What a client gets in the place of something that it may not see.

use mcp_shield_detect::Carrier;

use super::context::Context;
use crate::inspect::Inspection;
use crate::refusal::{self, NULL_ID, Refusal};
use crate::wire::json::Value;
use crate::wire::rpc::{self, Role};
use crate::wire::sse::{self, Event};

/// How much of a message that cannot be read is searched for its id. No cap is smaller.
pub(super) const HEAD_BYTES: usize = 1024;

/// For a whole body: an error for each of the request's calls.
pub(super) fn for_body(context: &Context, refusal: &Refusal) -> Vec<u8> {
    let mut ids = context
        .calls
        .iter()
        .filter_map(|call| call.id.as_deref())
        .peekable();
    if context.is_batch && ids.peek().is_some() {
        return refusal::batch(ids.map(|id| refusal.error(id)));
    }
    refusal.error(ids.next().unwrap_or(NULL_ID))
}

/// For one message, or `None` if nobody waits for it.
pub(super) fn for_message(context: &Context, message: Value, refusal: &Refusal) -> Option<Vec<u8>> {
    let id = harmless_id(context, message);
    match Role::of(message) {
        Role::Response => Some(refusal.error(id.or(reply_id(context)).unwrap_or(NULL_ID))),
        Role::Request => id.map(refusal::declined_request),
        Role::Notification | Role::Unknown => None,
    }
}

/// For an event's data that was not parsed. Unless its start shows a call, it is taken for the
/// answer that the client is waiting for.
pub(super) fn for_unread(context: &Context, data: &[u8], refusal: &Refusal) -> Option<Vec<u8>> {
    let head = data.get(..HEAD_BYTES).unwrap_or(data);
    let mut parser = context.worker.parser.borrow_mut();
    let document = parser.parse_start(head);
    let message = document.as_ref().map(|document| document.root());
    if let Some(message) =
        message.filter(|message| message.get("method").or(message.get("params")).is_some())
    {
        return for_message(context, message, refusal);
    }
    if context.is_batch && head.starts_with(b"[") {
        return Some(for_body(context, refusal));
    }
    let id = message.and_then(|message| harmless_id(context, message));
    id.or(reply_id(context)).map(|id| refusal.error(id))
}

/// For `event`, with `message` as its data.
pub(super) fn for_event(context: &Context, event: &Event, message: Option<Vec<u8>>) -> Vec<u8> {
    let is_clean = |line: &&[u8]| {
        Inspection::of_text(&context.policy().scanner, line, Carrier::Result).is_clean()
    };
    sse::write_event(event.id_line().filter(is_clean), message.as_deref())
}

/// The server chooses the id, so repeating it must not carry a payload through.
fn harmless_id<'a>(context: &Context, message: Value<'a>) -> Option<&'a [u8]> {
    let id = rpc::server_id(message)?;
    let is_clients_own = reply_id(context) == Some(id.source());
    let is_clean =
        || Inspection::of_json(&context.policy().scanner, id, Carrier::Result).is_clean();
    (is_clients_own || is_clean()).then(|| id.source())
}

fn reply_id(context: &Context) -> Option<&[u8]> {
    context.only_call()?.id.as_deref()
}
