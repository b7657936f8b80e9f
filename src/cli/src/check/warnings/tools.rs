//! What is set by tool: argument rules, rates, pins and hiding.

use std::collections::BTreeMap;

use mcp_shield_core::config::{ArgumentRule, Mcp, Rate, RateLimitReply};

use super::reach::{Reach, overlaps};
use super::{At, Code};

pub fn check(at: &At, mcp: &Mcp, reach: &Reach) {
    arguments(at, &mcp.arguments, reach);
    rates(at, &mcp.rate_per_tool, reach);
    for (at, caller) in at.key("callers").each(&mcp.callers) {
        let reach = Reach::of_caller(mcp, caller);
        arguments(&at, caller.arguments.as_deref().unwrap_or_default(), &reach);
        if let Some(per_tool) = &caller.rate_per_tool {
            rates(&at, per_tool, &reach);
        }
    }
    if mcp.rate_limit_reply == RateLimitReply::Jsonrpc && !reach.has_rate() {
        at.key("rate_limit_reply")
            .warn(Code::NoEffect, "no rate is set");
    }
    if mcp.hide_refused_tools && !reach.refuses_a_tool() {
        let message = "no tool is refused, so none is hidden";
        at.key("hide_refused_tools").warn(Code::NoEffect, message);
    }
    pins(at, mcp, reach);
}

/// Warns if the setting at `at` is about a tool that is always refused.
pub fn callable(at: &At, tool: &str, reach: &Reach) {
    if !reach.allows_tool(tool) {
        at.warn(
            Code::NeverMatches,
            format!("every call of `{tool}` is refused already"),
        );
    }
}

fn arguments(at: &At, rules: &[ArgumentRule], reach: &Reach) {
    for (at, rule) in at.key("arguments").each(rules) {
        callable(&at.key("tool"), &rule.tool, reach);
        if rule.path.starts_with("/arguments/") || rule.path.starts_with("/params/arguments/") {
            let message = "the path starts inside `arguments`: write `/sql`, not `/arguments/sql`";
            at.key("path").warn(Code::NeverMatches, message);
        }
    }
}

fn rates(at: &At, per_tool: &BTreeMap<String, Rate>, reach: &Reach) {
    for (tool, rate) in per_tool {
        let at = at.key("rate_per_tool").key(tool);
        callable(&at, tool, reach);
        if rate.0 == 0 {
            at.warn(
                Code::TooWide,
                "0 is no limit; to refuse every call, use `tools_denied`",
            );
        } else if let Some(limit) = reach.highest_token_rate().filter(|&limit| limit <= rate.0) {
            at.warn(
                Code::NoEffect,
                format!("`rate_per_token` stops a token at {limit} first"),
            );
        }
    }
}

fn pins(at: &At, mcp: &Mcp, reach: &Reach) {
    if mcp.pins.is_empty() {
        return;
    }
    let unpinned = |at: &At, allowed: &[String]| {
        for (at, tool) in at.key("tools_allowed").each(allowed) {
            if !mcp.pins.keys().any(|pinned| overlaps(tool, pinned)) {
                at.warn(
                    Code::NeverMatches,
                    format!("`{tool}` has no pin, so it cannot be called"),
                );
            }
        }
    };
    unpinned(at, &mcp.tools_allowed);
    for (at, caller) in at.key("callers").each(&mcp.callers) {
        unpinned(&at, caller.tools_allowed.as_deref().unwrap_or_default());
    }
    if !reach.allows_method("tools/list") {
        let message = "definitions are compared in `tools/list`, which `methods_allowed` refuses";
        at.key("pins").warn(Code::NoEffect, message);
    }
}
