//! Allow and deny lists, the endpoint's own and each caller's.

use mcp_shield_core::config::{Mcp, STANDARD_METHODS};

use super::reach::{Kind, Lists, Reach, covers, overlaps};
use super::{At, Code};
use crate::check::hints::did_you_mean;

pub fn check(at: &At, mcp: &Mcp, reach: &Reach) {
    methods(&at.key("methods_allowed"), &mcp.methods_allowed);
    for kind in Kind::ALL {
        let lists = kind.of_endpoint(mcp);
        allow_list(at, kind, lists);
        if !reach.allows_method(kind.method()) {
            idle_list(at.key(&kind.allow_setting()), lists.allowed, kind);
            idle_list(at.key(&kind.deny_setting()), lists.denied, kind);
        }
    }
    for (at, caller) in at.key("callers").each(&mcp.callers) {
        if let Some(allowed) = &caller.methods_allowed {
            methods(&at.key("methods_allowed"), allowed);
        }
        for kind in Kind::ALL
            .into_iter()
            .filter(|kind| kind.overrides(caller).0.is_some())
        {
            allow_list(&at, kind, kind.of_caller(mcp, caller));
        }
    }
}

fn methods(at: &At, allowed: &[String]) {
    let lacks = |method| !covers(allowed, method);
    if lacks("initialize") {
        let who = if lacks("server/discover") {
            "no client"
        } else {
            "no client older than revision 2026-07-28"
        };
        at.warn(
            Code::Handshake,
            format!("without `initialize`, {who} can connect"),
        );
    } else if lacks("notifications/initialized") || lacks("notifications/cancelled") {
        let message = "without `notifications/*`, a server never hears that a client is ready or has cancelled a call";
        at.warn(Code::Handshake, message);
    }
    let families = ["tools/*", "resources/*", "prompts/*"];
    let standard = || STANDARD_METHODS.iter().copied().chain(families);
    for (at, method) in at.clone().each(allowed) {
        let is_standard = STANDARD_METHODS.iter().any(|known| overlaps(known, method));
        let is_near =
            |known: &&str| strsim::osa_distance(&known.to_lowercase(), &method.to_lowercase()) <= 2;
        if let Some(hint) =
            did_you_mean(method, standard().filter(is_near)).filter(|_| !is_standard)
        {
            at.warn(
                Code::NeverMatches,
                format!("MCP has no method `{method}`; {hint}"),
            );
        }
    }
}

fn allow_list(at: &At, kind: Kind, lists: Lists) {
    for (at, name) in at.key(&kind.allow_setting()).each(lists.allowed) {
        if covers(lists.denied, name) {
            let winner = kind.deny_setting();
            at.warn(
                Code::NeverMatches,
                format!("`{name}` is also in `{winner}`, which wins"),
            );
        } else if name == "*" && lists.allowed.len() > 1 {
            at.warn(
                Code::TooWide,
                "`*` allows every name, whatever else is listed",
            );
        }
    }
}

fn idle_list(at: At, list: &[String], kind: Kind) {
    if !list.is_empty() {
        let method = kind.method();
        at.warn(
            Code::NeverMatches,
            format!("`methods_allowed` already refuses `{method}`"),
        );
    }
}
