//! Callers that are never recognised, or that escape more than they seem to.

use mcp_shield_core::config::{Caller, CallerMatch, Mcp};
use mcp_shield_core::policy::read_sha256;
use sha2::{Digest, Sha256};

use super::reach::{Kind, covers};
use super::{At, Code};

pub fn check(at: &At, mcp: &Mcp) {
    for (index, (at, caller)) in at.key("callers").each(&mcp.callers).enumerate() {
        let mut earlier = mcp.callers.iter().take(index);
        if let Some(Caller { name, .. }) =
            earlier.find(|other| includes(&other.identity, &caller.identity))
        {
            at.key("match").warn(
                Code::NeverMatches,
                format!("`{name}` comes first and matches the same clients"),
            );
        }
        // What `printf %s "$UNSET" | sha256sum` prints.
        if token(&caller.identity) == Some(Sha256::digest("").into()) {
            let message = "this is the hash of an empty string";
            at.key("match")
                .key("token_sha256")
                .warn(Code::NeverMatches, message);
        }
        replaced_lists(&at, mcp, caller);
        replaced_arguments(&at, mcp, caller);
    }
    let reads_claims = (mcp.callers.iter()).any(|caller| !caller.identity.claims.is_empty());
    if !reads_claims && mcp.jwt_metadata_key != Mcp::default().jwt_metadata_key {
        at.key("jwt_metadata_key")
            .warn(Code::NoEffect, "no caller is matched by `claims`");
    }
}

fn token(identity: &CallerMatch) -> Option<[u8; 32]> {
    read_sha256(identity.token_sha256.as_deref()?).ok()
}

/// Whether every client that matches `narrow` matches `wide`.
fn includes(wide: &CallerMatch, narrow: &CallerMatch) -> bool {
    (wide.token_sha256.is_none() || token(wide) == token(narrow))
        && (wide.mtls_identity.is_none() || wide.mtls_identity == narrow.mtls_identity)
        && (wide.claims.iter()).all(|(name, value)| narrow.claims.get(name) == Some(value))
}

fn replaced_lists(at: &At, mcp: &Mcp, caller: &Caller) {
    for kind in Kind::ALL {
        let (everyone, own) = (kind.of_endpoint(mcp), kind.of_caller(mcp, caller));
        if everyone.allowed.is_empty() && !own.allowed.is_empty() && !covers(everyone.denied, "*") {
            let message = "a client that matches no caller has no allow list, and so may do more than this one";
            at.key(&kind.allow_setting()).warn(Code::TooWide, message);
        }
        if own.allowed.is_empty() && !everyone.allowed.is_empty() {
            let message = "an empty allow list allows everything; write [\"*\"] if that is meant";
            at.key(&kind.allow_setting()).warn(Code::TooWide, message);
        }
        // An empty deny list plainly lifts the endpoint's. One with entries looks like an addition.
        let freed = everyone.denied.iter().find(|name| own.allows(name));
        if let Some(name) = freed.filter(|_| !own.denied.is_empty()) {
            let message =
                format!("this replaces the endpoint's list, so `{name}` is no longer denied");
            at.key(&kind.deny_setting()).warn(Code::TooWide, message);
        }
    }
}

fn replaced_arguments(at: &At, mcp: &Mcp, caller: &Caller) {
    let Some(own) = caller.arguments.as_ref().filter(|own| !own.is_empty()) else {
        return;
    };
    let tools = Kind::Tools.of_caller(mcp, caller);
    let mut in_force = mcp.arguments.iter().filter(|rule| tools.allows(&rule.tool));
    if let Some(rule) = in_force.find(|rule| own.iter().all(|kept| kept.tool != rule.tool)) {
        let message = format!(
            "this replaces the endpoint's rules, so `{}` takes any argument",
            rule.tool
        );
        at.key("arguments").warn(Code::TooWide, message);
    }
}
