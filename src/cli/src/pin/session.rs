//! A conversation with a server, in either of MCP's two eras.

use anyhow::{Context, Result, bail, ensure};
use mcp_shield_core::wire::json::{self, Dialect, Parser};
use mcp_shield_core::wire::rpc::TOOLS_LIST;
use serde_json::{Value, json};

use super::http::{self, Server};

const MAX_PAGES: usize = 1000;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Era {
    /// Revision 2026-07-28, without a handshake
    #[value(name = "2026")]
    Stateless,
    /// Revisions up to 2025-11-25, with `initialize`
    #[value(name = "2025")]
    Stateful,
}

impl Era {
    fn revision(self) -> &'static str {
        match self {
            Self::Stateless => "2026-07-28",
            Self::Stateful => "2025-11-25",
        }
    }
}

pub struct Session<'a> {
    server: &'a Server,
    era: Era,
    revision: String,
    session_id: Option<String>,
    requests: u32,
}

impl<'a> Session<'a> {
    /// Fails if the server does not speak this era.
    pub fn open(server: &'a Server, era: Era) -> Result<Self> {
        let mut session = Self {
            server,
            era,
            revision: era.revision().into(),
            session_id: None,
            requests: 0,
        };
        match era {
            Era::Stateless => session.discover()?,
            Era::Stateful => session.initialize()?,
        }
        Ok(session)
    }

    pub fn revision(&self) -> &str {
        &self.revision
    }

    /// Hands the whole message of each page of `tools/list` to `visit`.
    pub fn list_tools(&mut self, mut visit: impl FnMut(json::Value) -> Result<()>) -> Result<()> {
        let mut params = json!({});
        for _ in 0..MAX_PAGES {
            let cursor = self.request(TOOLS_LIST, params.clone(), |page| {
                visit(page)?;
                Ok(result_text(page, "nextCursor"))
            })?;
            let Some(cursor) = cursor.filter(|cursor| !cursor.is_empty()) else {
                return Ok(());
            };
            let next = json!({"cursor": cursor});
            ensure!(next != params, "{TOOLS_LIST} repeats its cursor");
            params = next;
        }
        bail!("{TOOLS_LIST} has more than {MAX_PAGES} pages")
    }

    fn discover(&mut self) -> Result<()> {
        let revision = self.era.revision();
        self.request("server/discover", json!({}), |answer| {
            let listed = answer
                .get("result")
                .and_then(|result| result.get("supportedVersions"));
            let mut versions = listed.into_iter().flat_map(json::Value::elements);
            ensure!(
                versions.any(|version| version.as_str() == Some(revision)),
                "not supported"
            );
            Ok(())
        })
    }

    fn initialize(&mut self) -> Result<()> {
        let params = json!({"protocolVersion": self.revision, "capabilities": {}, "clientInfo": client_info()});
        self.revision = self.request("initialize", params, |answer| {
            result_text(answer, "protocolVersion").context("no protocolVersion in the answer")
        })?;
        let method = "notifications/initialized";
        let notification = json!({"jsonrpc": "2.0", "method": method});
        self.server
            .post(&notification, &self.headers(method))
            .context(method)?;
        Ok(())
    }

    fn request<T>(
        &mut self,
        method: &'static str,
        mut params: Value,
        read: impl FnOnce(json::Value) -> Result<T>,
    ) -> Result<T> {
        if let (Era::Stateless, Some(params)) = (self.era, params.as_object_mut()) {
            let meta = json!({
                "io.modelcontextprotocol/protocolVersion": self.revision,
                "io.modelcontextprotocol/clientInfo": client_info(),
                "io.modelcontextprotocol/clientCapabilities": {},
            });
            params.insert("_meta".into(), meta);
        }
        self.requests += 1;
        let message =
            json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params});
        let response = self.server.post(&message, &self.headers(method))?;
        if method == "initialize" {
            self.session_id = http::header(&response, "mcp-session-id").map(Into::into);
        }
        let answer = http::read_answer(response, self.requests)?;
        let mut parser = Parser::default();
        let document = parser.parse(&answer, Dialect::Lenient).ok();
        read(document.context("the answer is not JSON")?.root())
    }

    fn headers<'s>(&'s self, method: &'s str) -> Vec<(&'s str, &'s str)> {
        let headers = [
            (method != "initialize").then_some(("mcp-protocol-version", &*self.revision)),
            (self.era == Era::Stateless).then_some(("mcp-method", method)),
            self.session_id.as_deref().map(|id| ("mcp-session-id", id)),
        ];
        headers.into_iter().flatten().collect()
    }
}

impl Drop for Session<'_> {
    /// A courtesy, which a server may decline.
    fn drop(&mut self) {
        if self.session_id.is_some() {
            let _ = self.server.delete(&self.headers(""));
        }
    }
}

fn client_info() -> Value {
    json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")})
}

fn result_text(answer: json::Value, key: &str) -> Option<String> {
    Some(answer.get("result")?.get(key)?.as_str()?.into())
}
