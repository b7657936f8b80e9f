//! The report as an MCP tool, over stdio.

use std::sync::Arc;

use anyhow::Result;
use indicatif::ProgressBar;
use mcp_shield_detect::Scanner;
use rmcp::handler::server::tool::parse_json_object;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::names::withhold_prose;
use super::{DEFAULT_TOP, parse_since, summarize};
use crate::input::Input;

const TOOL: &str = "ai_agents_report";
const DESCRIPTION: &str = "Sums up MCP Shield's security events by endpoint, tool, detector and \
    token. `would_block` and `would_redact` count what log mode passed and enforce mode would \
    not. Names were chosen by clients and servers; one that could read as a sentence appears as \
    (withheld). The report holds no message text.";
const MAX_TOP: u16 = 50;
/// Single events hold more of an attacker's text, a timeline would fill the model's context, and
/// loosening a policy is a person's decision.
const FOR_PEOPLE_ONLY: [&str; 4] = [
    "recent",
    "timeline",
    "bucket_seconds",
    "suggested_exceptions",
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Query {
    /// Leaves out events before this time (2027-01-02T10:00Z) or older than this (90m, 24h, 7d).
    since: Option<String>,
    /// Rows in each table.
    #[schemars(range(min = 1, max = MAX_TOP))]
    top: Option<u16>,
}

struct Server {
    logs: Vec<Input>,
}

pub fn serve(logs: &[Input]) -> Result<()> {
    for log in logs {
        log.open()?;
    }
    let server = Server { logs: logs.into() };
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build()?.block_on(async {
        server
            .serve(rmcp::transport::stdio())
            .await?
            .waiting()
            .await?;
        Ok(())
    })
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let name = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(name)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = Tool::new(TOOL, DESCRIPTION, Arc::default())
            .with_input_schema::<Query>()
            .with_annotations(ToolAnnotations::new().read_only(true).open_world(false));
        Ok(ListToolsResult::with_all_items(vec![tool]))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if call.name != TOOL {
            return Err(ErrorData::invalid_params("no such tool", None));
        }
        let query = parse_json_object(call.arguments.unwrap_or_default())?;
        let logs = self.logs.clone();
        // A large log takes seconds, and pings must be answered meanwhile.
        let reading = tokio::task::spawn_blocking(move || report(&logs, query));
        let result = match reading.await.unwrap_or_else(|error| Err(error.into())) {
            Ok(report) => CallToolResult::structured(report),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
        };
        Ok(result.into())
    }
}

/// Reads the logs anew, since they grow while the server runs.
fn report(logs: &[Input], query: Query) -> Result<Value> {
    let since = query.since.as_deref().map(parse_since).transpose()?;
    let top = query.top.unwrap_or(DEFAULT_TOP).clamp(1, MAX_TOP);
    let summary = summarize(logs, since, top, &ProgressBar::hidden())?;
    let mut report = serde_json::to_value(summary)?;
    if let Some(parts) = report.as_object_mut() {
        parts.retain(|part, _| !FOR_PEOPLE_ONLY.contains(&part.as_str()));
    }
    withhold_prose(&mut report, &Scanner::new(&[])?);
    Ok(report)
}
