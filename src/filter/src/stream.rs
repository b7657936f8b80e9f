//! Carries one HTTP stream's callbacks to its [`Exchange`], and the decisions back.
//!
//! Nothing pauses except after a local reply. Pausing at the headers hangs the stream, and writing
//! a body back after a pause is bounded by Envoy's buffer limit.

use std::cell::Cell;
use std::rc::Rc;

use mcp_shield_core::exchange::{HeaderEdit, Reply};
use mcp_shield_core::{Exchange, Shield};
use proxy_wasm::hostcalls;
use proxy_wasm::traits::{Context, HttpContext};
use proxy_wasm::types::{Action, BufferType, MapType};

use crate::abi::{with_headers, write, write_response};
use crate::envoy::Envoy;
use crate::plugin::WORKER;

thread_local! {
    static LAST_WAS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

pub struct Stream {
    shield: Option<Rc<Shield>>,
    /// Boxed, so that a request that is not ours allocates next to nothing.
    exchange: Option<Box<Exchange>>,
}

impl Stream {
    pub fn new(shield: Option<Rc<Shield>>) -> Self {
        Self {
            shield,
            exchange: None,
        }
    }

    fn exchange_if(&mut self, is_wanted: fn(&Exchange) -> bool) -> Option<&mut Exchange> {
        self.exchange
            .as_deref_mut()
            .filter(|exchange| is_wanted(exchange))
    }

    fn continue_or_reply(&self, result: Result<(), Reply>) -> Action {
        let Err(Reply {
            status,
            retry_after,
            body,
        }) = result
        else {
            return Action::Continue;
        };
        let retry_after = retry_after.map(|seconds| seconds.to_string());
        let mut headers = vec![("content-type", "application/json")];
        headers.extend(
            retry_after
                .as_deref()
                .map(|seconds| ("retry-after", seconds)),
        );
        self.send_http_response(status.into(), headers, Some(&body));
        Action::Pause
    }
}

impl Context for Stream {}

impl HttpContext for Stream {
    fn on_http_request_headers(&mut self, _count: usize, end: bool) -> Action {
        // The path alone is cheaper than all headers, but a waste where most requests are ours.
        let path = || {
            self.get_http_request_header_bytes(":path")
                .unwrap_or_default()
        };
        let is_wanted = |shield: &Rc<Shield>| LAST_WAS_GUARDED.get() || shield.may_cover(&path());
        let Some(shield) = self.shield.clone().filter(is_wanted) else {
            return Action::Continue;
        };
        let result = with_headers(MapType::HttpRequestHeaders, |headers| {
            self.exchange = WORKER
                .with(|worker| Exchange::open(&shield, worker, &Envoy, headers))
                .map(Box::new);
            self.exchange.as_mut().map_or(Ok(&[][..]), |exchange| {
                exchange.request_headers(&Envoy, headers, end)
            })
        });
        LAST_WAS_GUARDED.set(self.exchange.is_some());
        self.continue_or_reply(result.map(|edits| edit_headers(MapType::HttpRequestHeaders, edits)))
    }

    fn on_http_request_body(&mut self, size: usize, end: bool) -> Action {
        let Some(exchange) = self.exchange_if(Exchange::reads_request) else {
            return Action::Continue;
        };
        let result = exchange.request_body(&Envoy, read(BufferType::HttpRequestBody, size), end);
        self.continue_or_reply(result.map(|flow| write(BufferType::HttpRequestBody, size, flow)))
    }

    fn on_http_request_trailers(&mut self, _count: usize) -> Action {
        let exchange = self.exchange_if(Exchange::reads_request);
        let result = exchange.map_or(Ok(()), |exchange| exchange.request_trailers(&Envoy));
        self.continue_or_reply(result)
    }

    fn on_http_response_headers(&mut self, _count: usize, end: bool) -> Action {
        if let Some(exchange) = self
            .exchange_if(Exchange::reads_response_headers)
            .filter(|_| !end)
        {
            let edits = with_headers(MapType::HttpResponseHeaders, |headers| {
                exchange.response_headers(headers)
            });
            edit_headers(MapType::HttpResponseHeaders, &edits);
        }
        Action::Continue
    }

    fn on_http_response_body(&mut self, size: usize, end: bool) -> Action {
        if let Some(exchange) = self.exchange_if(Exchange::reads_response) {
            let flow =
                exchange.response_body(&Envoy, read(BufferType::HttpResponseBody, size), end);
            write_response(size, flow);
        }
        Action::Continue
    }

    fn on_http_response_trailers(&mut self, _count: usize) -> Action {
        let exchange = self.exchange_if(Exchange::reads_response);
        if exchange.is_some_and(|exchange| exchange.response_trailers(&Envoy).is_err()) {
            self.reset_http_response();
            return Action::Pause;
        }
        Action::Continue
    }
}

fn edit_headers(map: MapType, edits: &[HeaderEdit]) {
    for &(name, value) in edits {
        hostcalls::set_map_value(map, name, value).ok();
    }
}

fn read(buffer: BufferType, size: usize) -> Vec<u8> {
    if size == 0 {
        return Vec::new();
    }
    hostcalls::get_buffer(buffer, 0, size)
        .ok()
        .flatten()
        .unwrap_or_default()
}
