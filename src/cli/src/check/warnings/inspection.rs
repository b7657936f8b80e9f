//! What is inspected, where, and with which exceptions.

use mcp_shield_core::config::{
    Direction, Endpoint, Exception, HttpMethod, Mcp, Mode, RequestInspection, ResponseInspection,
};

use super::reach::{Reach, covers};
use super::{At, Code, tools};

pub fn check(at: &At, mode: Mode, endpoint: &Endpoint, reach: &Reach) {
    let mcp = &endpoint.mcp;
    let acts_on_responses = matches!(
        mcp.inspect_responses,
        ResponseInspection::Block | ResponseInspection::Redact
    );
    let guards_responses = acts_on_responses || mcp.hide_refused_tools || !mcp.pins.is_empty();
    if guards_responses && !endpoint.methods.contains(&HttpMethod::Get) {
        let message = "without GET, a server can send any result unseen on the GET stream";
        at.key("methods").warn(Code::GetUncovered, message);
    }
    let at = at.key("mcp");
    let acting = [
        (
            "inspect_requests",
            mcp.inspect_requests == RequestInspection::Block,
        ),
        ("inspect_responses", acts_on_responses),
    ];
    for (setting, _) in acting
        .into_iter()
        .filter(|&(_, acts)| acts && mode == Mode::Log)
    {
        at.key(setting).warn(
            Code::LogMode,
            "findings are only logged until `mode` is `enforce`",
        );
    }
    if !mcp.custom_rules.is_empty() && !inspects(mcp, None) {
        at.key("custom_rules")
            .warn(Code::NoEffect, "both inspections are `off`");
    }
    for (at, path) in at.key("exempt_paths").each(&mcp.exempt_paths) {
        let last_segment = path.trim_end_matches('/').rsplit('/').next();
        if matches!(last_segment, Some("mcp" | "sse" | "message" | "messages")) {
            at.warn(
                Code::TooWide,
                "servers commonly take MCP messages at a path of this name",
            );
        }
    }
    exceptions(&at, mcp, reach);
}

fn inspects(mcp: &Mcp, direction: Option<Direction>) -> bool {
    let requests = mcp.inspect_requests != RequestInspection::Off;
    let responses = mcp.inspect_responses != ResponseInspection::Off;
    match direction {
        Some(Direction::Request) => requests,
        Some(Direction::Response) => responses,
        None => requests || responses,
    }
}

fn exceptions(at: &At, mcp: &Mcp, reach: &Reach) {
    for (at, exception) in at.key("exceptions").each(&mcp.exceptions) {
        if !inspects(mcp, exception.direction) {
            at.warn(Code::NoEffect, "what this covers is not inspected");
        }
        // A refused tool's definition is still inspected, unless it is hidden.
        if mcp.hide_refused_tools {
            for (at, tool) in at.key("tools").each(&exception.tools) {
                tools::callable(&at, tool, reach);
            }
        }
        if silences_a_class_everywhere(exception) {
            at.warn(
                Code::TooWide,
                "this silences a whole class of detectors for every tool",
            );
        }
    }
}

fn silences_a_class_everywhere(exception: &Exception) -> bool {
    let whole_class = ["injection.*", "dlp.*"]
        .iter()
        .any(|class| covers(&exception.rules, class));
    let every_tool = exception.tools.is_empty() || covers(&exception.tools, "*");
    let on_calls = exception.methods.is_empty() || covers(&exception.methods, "tools/call");
    whole_class && every_tool && on_calls
}
