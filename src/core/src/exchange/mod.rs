//! One HTTP request and its response.
//!
//! The caller passes on what arrives, in order: headers, body chunks, trailers. A chunk is never
//! left waiting in the proxy's own buffer, whose limit may be 32 KiB. It is taken out, and written
//! back with the chunk that completes its message.

mod admit;
mod context;
mod plain_text;
mod replacement;
mod request;
mod response;
mod tool_list;
mod verdict;

use std::rc::Rc;

use self::context::Context;
use self::request::Request;
use self::response::Response;
use crate::config::{HttpMethod, Mode};
use crate::host::Host;
use crate::refusal::Cause;
use crate::wire::http::Headers;
use crate::{Shield, Worker};

/// What to do with the chunk that was just passed in.
#[derive(Debug, PartialEq, Eq)]
pub enum Flow {
    /// Send it on as it is.
    Pass,
    /// Send these bytes, which may be none, in its place.
    Replace(Vec<u8>),
}

/// An answer to the client in place of the server's. A body, if there is one, is JSON.
#[derive(Debug, PartialEq, Eq)]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// The seconds for `Retry-After`.
    pub retry_after: Option<u64>,
    /// The JSON-RPC error, or nothing for a notification.
    pub body: Vec<u8>,
}

/// A header and its new value, or `None` to remove it.
pub type HeaderEdit = (&'static str, Option<&'static str>);

/// The response ended while part of it was held, which can no longer be sent: reset the stream.
#[derive(Debug, PartialEq, Eq)]
pub struct Truncated;

/// The state of one guarded request.
pub struct Exchange {
    context: Context,
    is_ambiguous: bool,
    /// Present while the request's body needs reading.
    request: Option<Request>,
    /// Present while the response's body needs reading.
    response: Option<Response>,
    /// Set after our own reply, which comes back through the response calls, and after an upgrade.
    is_over: bool,
}

impl Exchange {
    /// Starts an exchange, unless no endpoint covers the request.
    pub fn open(
        shield: &Shield,
        worker: &Rc<Worker>,
        host: &impl Host,
        headers: Headers,
    ) -> Option<Self> {
        let method = headers.get(":method")?;
        let (_, method) = [
            ("POST", HttpMethod::Post),
            ("GET", HttpMethod::Get),
            ("DELETE", HttpMethod::Delete),
        ]
        .into_iter()
        .find(|(name, _)| method.eq_ignore_ascii_case(name.as_bytes()))?;
        let route = shield.route(
            headers.get(":authority").unwrap_or_default(),
            method,
            headers.get(":path")?,
        )?;
        if route.winner.policy.mode == Mode::Off {
            return None;
        }
        Some(Self {
            context: Context::new(route.winner, worker, host, headers),
            is_ambiguous: route.is_ambiguous,
            request: (method == HttpMethod::Post).then(|| Request::new(worker, headers)),
            response: None,
            is_over: false,
        })
    }

    /// Judges the headers that were passed to [`open`](Self::open). `end` says that no body follows.
    pub fn request_headers(
        &mut self,
        host: &impl Host,
        headers: Headers,
        end: bool,
    ) -> Result<&'static [HeaderEdit], Reply> {
        let result = self.judge_request_headers(host, headers, end);
        self.settle(result)?;
        let must_ask = !self.is_over
            && self.context.reads_responses()
            && headers.get("accept-encoding") != Some(b"identity");
        Ok(if must_ask {
            &[("accept-encoding", Some("identity"))]
        } else {
            &[]
        })
    }

    /// Whether [`request_body`](Self::request_body) needs to be called. If not, chunks just pass.
    pub fn reads_request(&self) -> bool {
        self.request.as_ref().is_some_and(Request::is_reading)
    }

    /// Takes a chunk of the request.
    pub fn request_body(
        &mut self,
        host: &impl Host,
        chunk: Vec<u8>,
        end: bool,
    ) -> Result<Flow, Reply> {
        let request = self.request.as_mut();
        let result = request.map_or(Ok(Flow::Pass), |request| {
            request.body(&mut self.context, host, chunk, end)
        });
        self.settle(result)
    }

    /// Ends a request that has trailers.
    pub fn request_trailers(&mut self, host: &impl Host) -> Result<(), Reply> {
        let request = self.request.as_mut();
        let result = request.map_or(Ok(()), |request| request.trailers(&self.context, host));
        self.settle(result)
    }

    /// Whether [`response_headers`](Self::response_headers) needs to be called.
    pub fn reads_response_headers(&self) -> bool {
        !self.is_over && self.context.reads_responses()
    }

    /// Takes the headers of a response that has a body.
    pub fn response_headers(&mut self, headers: Headers) -> Vec<HeaderEdit> {
        if !self.reads_response_headers() || headers.content_length() == Some(0) {
            return Vec::new();
        }
        let (response, edits) = Response::new(&self.context, headers);
        self.response = Some(response);
        edits
    }

    /// Whether [`response_body`](Self::response_body) needs to be called. If not, chunks just pass.
    pub fn reads_response(&self) -> bool {
        self.response.is_some()
    }

    /// Takes a chunk of the response.
    pub fn response_body(&mut self, host: &impl Host, chunk: Vec<u8>, end: bool) -> Flow {
        let response = self.response.as_mut();
        response.map_or(Flow::Pass, |response| {
            response.body(&self.context, host, chunk, end)
        })
    }

    /// Ends a response that has trailers.
    pub fn response_trailers(&mut self, host: &impl Host) -> Result<(), Truncated> {
        self.response
            .take()
            .map_or(Ok(()), |response| response.trailers(&self.context, host))
    }

    fn judge_request_headers(
        &mut self,
        host: &impl Host,
        headers: Headers,
        end: bool,
    ) -> Result<(), Reply> {
        let context = &mut self.context;
        if self.request.is_some() {
            context.guard.counters.count_request(host);
        }
        if headers.get("upgrade").is_some() {
            // What follows would be WebSocket frames, which nothing here can read.
            (self.request, self.is_over) = (None, true);
            return context.refuse(host, &Cause::Upgrade.into(), None);
        }
        if self.is_ambiguous {
            context.refuse(host, &Cause::AmbiguousPath.into(), None)?;
        }
        self.request.as_mut().map_or(Ok(()), |request| {
            request.headers(context, host, headers, end)
        })
    }

    fn settle<T>(&mut self, result: Result<T, Reply>) -> Result<T, Reply> {
        if result.is_err() {
            (self.request, self.is_over) = (None, true);
        }
        result
    }
}
