//! Decides whether a complete request may go on, and words the reply if it may not.

use std::rc::Rc;

use mcp_shield_detect::Carrier;

use super::Reply;
use super::context::{Call, Context, Report};
use crate::config::{Direction, RateLimitReply, RequestInspection};
use crate::events::Action;
use crate::host::Host;
use crate::inspect::Inspection;
use crate::policy::MAX_MATCHED_BYTES;
use crate::refusal::{self, Cause, Refusal};
use crate::wire::http::{self, Headers};
use crate::wire::json::{self, Dialect, Kind, Value};
use crate::wire::rpc::{self, ClientMessage, MAX_BATCH};

/// Ids and names stay in memory until the response ends, outside any budget.
const MAX_REMEMBERED_BYTES: usize = 64 << 10;

/// What a request's headers mean for its body and for a refusal.
pub(super) struct Transport {
    is_stateless: bool,
    is_legacy: bool,
    method_headers: Vec<Vec<u8>>,
    /// `None` for one that cannot be decoded.
    name_headers: Vec<Option<Vec<u8>>>,
}

impl Transport {
    pub fn new(headers: Headers) -> Self {
        let is_stateless = headers.is_stateless_revision();
        // Earlier revisions give these headers no meaning.
        let mirrored = |name| {
            headers
                .all(name)
                .filter(|_| is_stateless)
                .map(<[u8]>::trim_ascii)
        };
        Self {
            is_stateless,
            is_legacy: headers.get(":path").is_some_and(http::is_legacy_transport),
            method_headers: mirrored("mcp-method").map(Into::into).collect(),
            name_headers: mirrored("mcp-name")
                .map(|name| http::decode_name_header(name).map(Into::into))
                .collect(),
        }
    }

    fn agrees_with(&self, message: &ClientMessage) -> bool {
        let method = message.method.map(str::as_bytes);
        let subject = message.subject.map(str::as_bytes);
        self.method_headers
            .iter()
            .all(|header| Some(header.as_slice()) == method)
            && self
                .name_headers
                .iter()
                .all(|header| subject.is_none() || header.as_deref() == subject)
    }
}

pub(super) struct Admission<'a, H> {
    pub host: &'a H,
    pub transport: &'a Transport,
    /// Set if the request was over its rate on arrival.
    pub over_rate: Option<Refusal>,
}

impl<H: Host> Admission<'_, H> {
    pub fn judge(mut self, context: &mut Context, body: &[u8]) -> Result<(), Reply> {
        let worker = Rc::clone(&context.worker);
        let mut parser = worker.parser.borrow_mut();
        let document = match parser.parse(body, Dialect::Strict) {
            Ok(document) => document,
            Err(json::Error::Syntax) => {
                return self.refuse_whole(context, &Cause::InvalidJson.into(), None);
            }
            Err(json::Error::TooDeep | json::Error::TooLarge) => {
                let refusal = Cause::InvalidJsonRpc.because("the request nests more than 256 deep");
                return self.refuse_whole(context, &refusal, None);
            }
        };
        let root = document.root();
        let id = || {
            rpc::sole_id(root)
                .map(Value::source)
                .filter(|id| id.len() <= MAX_REMEMBERED_BYTES)
        };
        let messages = match read_messages(root) {
            Ok(messages) => messages,
            Err(refusal) => return self.refuse_whole(context, &refusal, id()),
        };
        context.is_batch = root.kind() == Kind::Array;
        context.calls = messages.iter().map(Call::new).collect();
        context.announce_calls(self.host);

        // The first member was counted on arrival.
        let further = context.charge(self.host, None, messages.len() as u32 - 1);
        self.over_rate = self.over_rate.or(further.err());
        if !messages
            .iter()
            .all(|message| self.transport.agrees_with(message))
        {
            self.refuse_whole(context, &Cause::HeaderMismatch.into(), id())?;
        }
        let refusals = self.judge_members(context, &messages);
        context.announce_if_allowed(self.host);
        self.reply(context, &refusals).map_or(Ok(()), Err)
    }

    fn refuse_whole(
        &mut self,
        context: &Context,
        refusal: &Refusal,
        id: Option<&[u8]>,
    ) -> Result<(), Reply> {
        context.refuse_after(self.host, self.over_rate.take(), refusal, id)
    }

    /// Each member's refusal, or nothing if the request passes.
    fn judge_members(&self, context: &Context, messages: &[ClientMessage]) -> Vec<Option<Refusal>> {
        if let Some(refusal) = &self.over_rate {
            context.report_refusal(self.host, refusal, context.only_call());
            if context.enforces() {
                return vec![Some(refusal.clone()); messages.len()];
            }
        }
        let mut allowance = MAX_MATCHED_BYTES;
        let judge = |(message, call)| {
            let by_policy = self.check_policy(context, message, &mut allowance).err();
            by_policy
                .as_ref()
                .inspect(|refusal| context.report_refusal(self.host, refusal, Some(call)));
            by_policy
                .filter(|_| context.enforces())
                .or_else(|| self.inspect(context, message, call))
        };
        messages.iter().zip(&context.calls).map(judge).collect()
    }

    fn check_policy(
        &self,
        context: &Context,
        message: &ClientMessage,
        allowance: &mut usize,
    ) -> Result<(), Refusal> {
        context.caller.access.check(message, allowance)?;
        let Some(tool) = message.tool() else {
            return Ok(());
        };
        context.policy().pins.check_call(self.host, tool)?;
        context.charge(self.host, Some(tool), 1)
    }

    /// Reports what the detectors find, and returns the refusal if it is to be carried out.
    fn inspect(&self, context: &Context, message: &ClientMessage, call: &Call) -> Option<Refusal> {
        let policy = context.policy();
        let payload = message
            .payload
            .filter(|_| policy.inspect_requests != RequestInspection::Off)?;
        let direction = Direction::Request;
        let mut inspection = Inspection::of_json(&policy.scanner, payload, Carrier::Argument);
        inspection.apply_exceptions(&policy.exceptions, Call::scope(Some(call), direction));
        let refusal = inspection.refusal()?;
        // Refusing a client's answer would leave the server waiting for it.
        let blocks =
            policy.inspect_requests == RequestInspection::Block && message.method.is_some();
        let in_enforce = if blocks {
            Action::Blocked
        } else {
            Action::Logged
        };
        let matches = &|| context.locate(&inspection);
        context.report(
            self.host,
            Report {
                direction,
                in_enforce,
                refusal: &refusal,
                call: Some(call),
                matches,
            },
        );
        (blocks && context.enforces()).then_some(refusal)
    }

    fn reply(&self, context: &Context, refusals: &[Option<Refusal>]) -> Option<Reply> {
        let first = refusals.iter().flatten().next()?;
        let by_http = context.policy().rate_limit_reply == RateLimitReply::Http;
        let innocent = Cause::BatchRefused.into();
        let members = context.calls.iter().zip(refusals);
        let mut errors = members
            .filter_map(|(call, refusal)| {
                Some(
                    refusal
                        .as_ref()
                        .unwrap_or(&innocent)
                        .error(call.id.as_ref()?),
                )
            })
            .peekable();
        let expects_reply = errors.peek().is_some();
        let status = match first.cause {
            Cause::RateLimited if by_http && (self.over_rate.is_some() || !context.is_batch) => 429,
            // That transport's clients read results from their stream only, and would wait for ever.
            _ if self.transport.is_legacy && expects_reply => 403,
            _ if !expects_reply => 202,
            Cause::MethodNotAllowed if self.transport.is_stateless && !context.is_batch => 404,
            _ => 200,
        };
        let body = match status {
            202 => Vec::new(),
            _ if context.is_batch && status != 429 => refusal::batch(errors),
            _ => errors
                .next()
                .filter(|_| !context.is_batch)
                .unwrap_or_else(|| first.error(refusal::NULL_ID)),
        };
        Some(Reply {
            status,
            retry_after: first.retry_after,
            body,
        })
    }
}

fn read_messages(root: Value<'_>) -> Result<Vec<ClientMessage<'_>>, Refusal> {
    let messages = rpc::messages(root)
        .take(MAX_BATCH + 1)
        .map(ClientMessage::read);
    let messages: Vec<_> = messages
        .collect::<Result<_, _>>()
        .map_err(|why| Cause::InvalidJsonRpc.because(why))?;
    let remembered = |message: &ClientMessage| {
        let names = [message.method, message.tool()]
            .into_iter()
            .flatten()
            .map(str::len);
        names.sum::<usize>() + message.reply_id().map_or(0, <[u8]>::len)
    };
    if messages.is_empty() {
        Err(Cause::InvalidJsonRpc.because("the batch is empty"))
    } else if messages.len() > MAX_BATCH {
        Err(Cause::TooLarge.because("a batch may have up to 1000 members"))
    } else if messages.iter().map(remembered).sum::<usize>() > MAX_REMEMBERED_BYTES {
        Err(Cause::TooLarge.because("ids, methods and tool names may take up to 64 KiB in all"))
    } else {
        Ok(messages)
    }
}
