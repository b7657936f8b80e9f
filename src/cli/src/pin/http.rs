//! JSON-RPC over MCP's Streamable HTTP.
//!
//! An SDK would hand over its own types, without the fields that it does not know. A pin must
//! cover the definition as the filter sees it, so this keeps the server's bytes.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use mcp_shield_core::wire::framing::{Framer, Shape};
use mcp_shield_core::wire::json::{Dialect, Kind, Parser};
use mcp_shield_core::wire::{rpc, sse};
use serde_json::Value;
use ureq::http::{HeaderMap, Method, Request, Response, StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

/// The most that `max_response_kb` can be.
const MAX_RESPONSE_BYTES: u64 = 64 << 20;
const READ_BYTES: usize = 64 << 10;

pub struct Server {
    agent: Agent,
    url: Uri,
    /// The user's own, sent with every request.
    headers: HeaderMap,
}

impl Server {
    pub fn new(url: Uri, headers: HeaderMap, timeout: Duration) -> Self {
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .timeout_global(Some(timeout))
            .http_status_as_error(false)
            // The headers hold credentials, which are for this URL alone.
            .max_redirects(0);
        let agent = config.build().into();
        Self {
            agent,
            url,
            headers,
        }
    }

    pub fn post(&self, message: &Value, headers: &[(&str, &str)]) -> Result<Response<Body>> {
        let content = [
            ("content-type", "application/json"),
            ("accept", "application/json, text/event-stream"),
            ("accept-encoding", "identity"),
        ];
        self.send(
            Method::POST,
            &[&content, headers].concat(),
            message.to_string(),
        )
    }

    pub fn delete(&self, headers: &[(&str, &str)]) -> Result<()> {
        self.send(Method::DELETE, headers, String::new()).map(drop)
    }

    fn send(
        &self,
        method: Method,
        headers: &[(&str, &str)],
        body: String,
    ) -> Result<Response<Body>> {
        let mut request = Request::builder().method(method).uri(&self.url);
        for &(name, value) in headers {
            request = request.header(name, value);
        }
        let mut request = request.body(body)?;
        request.headers_mut().extend(self.headers.clone());
        let response = self.agent.run(request)?;
        match response.status() {
            status if status.is_success() => Ok(response),
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                bail!("HTTP {status}: give credentials with --token-env or --header")
            }
            status if status.is_redirection() => {
                let target = header(&response, "location").unwrap_or("nowhere");
                bail!("HTTP {status} to {target}: pin that URL, if you trust it")
            }
            status => bail!("HTTP {status}"),
        }
    }
}

pub fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// The message that answers request `id`. A stream need not end after it.
pub fn read_answer(response: Response<Body>, id: u32) -> Result<Vec<u8>> {
    let is_stream = (response.body().mime_type())
        .is_some_and(|media| media.eq_ignore_ascii_case("text/event-stream"));
    let mut body = response
        .into_body()
        .into_with_config()
        .limit(MAX_RESPONSE_BYTES)
        .reader();
    let mut framer = Framer::new(is_stream);
    let mut chunk = vec![0; READ_BYTES];
    let mut pending = Vec::new();
    loop {
        let read = body.read(&mut chunk).context("cannot read the answer")?;
        pending.extend(chunk.iter().take(read));
        while let Some((shape, length)) = framer.next(&pending, read == 0) {
            let unit: Vec<u8> = pending.drain(..length).collect();
            let data = match shape {
                Shape::Event => sse::Event::parse(&unit).data().unwrap_or_default(),
                _ => unit.as_slice().into(),
            };
            if let Some(answer) = find_answer(&data, id)? {
                return Ok(answer);
            }
        }
        ensure!(read > 0, "the response holds no JSON-RPC answer");
    }
}

fn find_answer(data: &[u8], id: u32) -> Result<Option<Vec<u8>>> {
    let mut parser = Parser::default();
    let Ok(document) = parser.parse(data, Dialect::Lenient) else {
        return Ok(None);
    };
    for message in rpc::messages(document.root()) {
        if let Some(error) = message.get("error").filter(|e| e.kind() != Kind::Null) {
            let text = error.get("message").and_then(|text| text.as_str());
            bail!(
                "the server answered with an error: {:.200}",
                text.unwrap_or_default()
            );
        }
        let is_ours =
            (message.get("id")).is_some_and(|its| rpc::is_same_id(id.to_string().as_bytes(), its));
        if is_ours && message.get("result").is_some() {
            return Ok(Some(message.source().into()));
        }
    }
    Ok(None)
}
