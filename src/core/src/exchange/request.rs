//! Collects a POST's body, and refuses what is plain from its headers or its size.

use super::admit::{Admission, Transport};
use super::context::Context;
use super::{Flow, Reply};
use crate::Worker;
use crate::budget::Held;
use crate::config::RateLimitReply;
use crate::host::Host;
use crate::refusal::{Cause, Refusal};
use crate::wire::http::Headers;
use crate::wire::json::{Nesting, leading_space};

const TOO_LARGE: &str = "the request is larger than max_request_kb";
const OVER_BUDGET: &str = "the memory for unfinished requests is in use";

pub(super) struct Request {
    transport: Transport,
    declared_length: Option<u64>,
    received: usize,
    held: Held,
    nesting: Nesting,
    stage: Stage,
    /// A refusal for the rate that waits for the call's id.
    over_rate: Option<Refusal>,
}

#[derive(PartialEq)]
enum Stage {
    Collecting,
    /// The message has gone on. Only white space may follow.
    Forwarded,
    /// `log` mode has reported why the rest cannot be read.
    Abandoned,
}

impl Request {
    pub fn new(worker: &Worker, headers: Headers) -> Self {
        Self {
            transport: Transport::new(headers),
            declared_length: headers.content_length(),
            received: 0,
            held: Held::new(&worker.request_budget),
            nesting: Nesting::default(),
            stage: Stage::Collecting,
            over_rate: None,
        }
    }

    pub fn is_reading(&self) -> bool {
        self.stage != Stage::Abandoned
    }

    /// A refusal from here is total: the server does not even see the headers.
    pub fn headers(
        &mut self,
        context: &mut Context,
        host: &impl Host,
        headers: Headers,
        end: bool,
    ) -> Result<(), Reply> {
        if let Err(refusal) = context.charge(host, None, 1) {
            match context.policy().rate_limit_reply {
                RateLimitReply::Http if context.enforces() => {
                    context.refuse(host, &refusal, None)?
                }
                _ => self.over_rate = Some(refusal),
            }
        }
        let refusal = if self.declared_length > Some(context.policy().max_request_bytes as u64) {
            Cause::TooLarge.because(TOO_LARGE)
        } else if headers.is_compressed() {
            Cause::InvalidJson.because("the request must not be compressed")
        } else if headers.has_other_charset() || headers.repeats_content_type() {
            Cause::InvalidJson.because("the request must have one content type, in UTF-8")
        } else if end {
            Cause::InvalidJson.because("the request has no body")
        } else {
            return Ok(());
        };
        self.abandon(context, host, &refusal).map(drop)
    }

    pub fn body(
        &mut self,
        context: &mut Context,
        host: &impl Host,
        chunk: Vec<u8>,
        end: bool,
    ) -> Result<Flow, Reply> {
        self.received = self.received.saturating_add(chunk.len());
        match self.stage {
            Stage::Abandoned => Ok(Flow::Pass),
            _ if self.received > context.policy().max_request_bytes => {
                self.abandon(context, host, &Cause::TooLarge.because(TOO_LARGE))
            }
            Stage::Forwarded if leading_space(&chunk) == chunk.len() => Ok(Flow::Pass),
            Stage::Forwarded => self.abandon(
                context,
                host,
                &Cause::InvalidJson.because("more follows the message"),
            ),
            Stage::Collecting => self.collect(context, host, chunk, end),
        }
    }

    /// A complete message has been judged by now, and bytes can no longer be written back.
    pub fn trailers(&mut self, context: &Context, host: &impl Host) -> Result<(), Reply> {
        if self.stage != Stage::Collecting {
            return Ok(());
        }
        self.abandon(context, host, &Cause::InvalidJson.into())
            .map(drop)
    }

    fn collect(
        &mut self,
        context: &mut Context,
        host: &impl Host,
        chunk: Vec<u8>,
        end: bool,
    ) -> Result<Flow, Reply> {
        let fresh = chunk.len();
        let Ok(body) = self.held.take_with(chunk, self.declared_length) else {
            return self.abandon(context, host, &Cause::Overloaded.because(OVER_BUDGET));
        };
        let is_complete = end
            || match self.declared_length {
                Some(length) => body.len() as u64 >= length,
                None => self.nesting.end(&body, fresh).is_some(),
            };
        if !is_complete {
            return match self.held.keep(body, host.now_ms()) {
                Ok(()) if context.enforces() => Ok(Flow::Replace(Vec::new())),
                Ok(()) => Ok(Flow::Pass),
                Err(_) => self.abandon(context, host, &Cause::Overloaded.because(OVER_BUDGET)),
            };
        }
        self.held.finish();
        self.stage = Stage::Forwarded;
        let admission = Admission {
            host,
            transport: &self.transport,
            over_rate: self.over_rate.take(),
        };
        let was_held = context.enforces() && body.len() > fresh;
        admission.judge(context, &body)?;
        Ok(if was_held {
            Flow::Replace(body)
        } else {
            Flow::Pass
        })
    }

    fn abandon(
        &mut self,
        context: &Context,
        host: &impl Host,
        refusal: &Refusal,
    ) -> Result<Flow, Reply> {
        self.stage = Stage::Abandoned;
        self.held.finish();
        context.refuse_after(host, self.over_rate.take(), refusal, None)?;
        Ok(Flow::Pass)
    }
}
