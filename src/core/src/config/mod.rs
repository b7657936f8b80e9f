//! The configuration as users write it. The doc comments here become the JSON Schema's.

mod error;
mod mcp;
mod scalars;

use std::collections::BTreeMap;

pub use error::{ConfigError, Segment};
pub(crate) use error::{Located, each, require};
pub use mcp::*;
pub use scalars::{Bounded, Empty};
use scalars::{word, words};
use serde::{Deserialize, Serialize};

use crate::wire::json::{Dialect, Kind, Parser, Value};
use crate::wire::without_bom;

/// The largest configuration, in bytes.
pub const MAX_CONFIG_BYTES: usize = 16 << 20;

/// Reads a configuration's JSON. [`Shield::new`](crate::Shield::new) checks what types cannot.
pub fn parse(source: &[u8]) -> Result<Config, ConfigError> {
    let source = without_bom(source);
    require(
        source.len() <= MAX_CONFIG_BYTES,
        "the configuration is larger than 16 MiB",
    )?;
    require(
        !source.trim_ascii().is_empty(),
        "the configuration is empty: it needs mode and endpoints",
    )?;
    require(
        !source.iter().take(4).any(|&byte| byte == 0),
        "the configuration is UTF-16: save it as UTF-8",
    )?;
    require(
        source.trim_ascii().starts_with(b"{") && str::from_utf8(source).is_ok(),
        "the configuration must be a JSON object in UTF-8, without comments; \
         in Envoy, pass it as a google.protobuf.StringValue, not as a Struct",
    )?;
    if let Ok(document) = Parser::default().parse(source, Dialect::Strict) {
        reject_silent_gaps(document.root())?;
    }
    let mut deserializer = serde_json::Deserializer::from_slice(source);
    let config = serde_path_to_error::deserialize(&mut deserializer)?;
    deserializer.end()?;
    Ok(config)
}

/// Serde lets the last of two equal keys win in a map, and takes null for a setting left out. Either
/// would drop a condition without a word, as when a template's variable is not set.
fn reject_silent_gaps(root: Value) -> Result<(), ConfigError> {
    if let Some(key) = root.ambiguous_key() {
        return Err(ConfigError::at_value(key, "is given twice"));
    }
    let policies = root
        .descendants()
        .filter_map(|value| value.get("kind").and(value.get("mcp")));
    match policies
        .flat_map(Value::descendants)
        .find(|value| value.kind() == Kind::Null)
    {
        Some(null) => Err(ConfigError::at_value(
            null,
            "must not be null: give a value, or leave it out",
        )),
        None => Ok(()),
    }
}

/// MCP Shield's configuration: a site's `ai_agents` object.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Config {
    /// Where an editor finds the JSON Schema. Ignored.
    #[serde(rename = "$schema")]
    pub schema: Option<String>,
    /// Whether findings are ignored, logged or acted on.
    #[serde(deserialize_with = "word")]
    pub mode: Mode,
    /// The paths to guard, up to 20.
    pub endpoints: Vec<Endpoint>,
    /// Host names with settings of their own, which replace the top level whole.
    #[serde(default)]
    pub hosts: BTreeMap<String, Site>,
}

/// One host name's settings.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Site {
    /// Whether findings are ignored, logged or acted on.
    #[serde(deserialize_with = "word")]
    pub mode: Mode,
    /// The paths to guard, up to 20.
    pub endpoints: Vec<Endpoint>,
}

/// Whether findings are ignored, logged or acted on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Touch nothing.
    Off,
    /// Report findings, and never refuse, change or hold back a body.
    Log,
    /// Refuse what the policy forbids.
    Enforce,
}

/// A guarded path.
#[expect(
    dead_code,
    reason = "the private settings are only checked to be empty"
)]
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Endpoint {
    /// What is served there.
    #[serde(deserialize_with = "word")]
    pub kind: EndpointKind,
    /// Starts with `/`, up to 256 bytes. Matches whole segments; the longest prefix wins.
    pub path_prefix: String,
    /// The HTTP methods that are covered, always with `POST`.
    #[serde(default = "all_http_methods", deserialize_with = "words")]
    pub methods: Vec<HttpMethod>,
    /// The policy.
    #[serde(default)]
    pub mcp: Mcp,
    max_body_bytes: Option<Empty>,
    rpm_per_ip: Option<Empty>,
    rpm_per_session: Option<Empty>,
    session_header: Option<Empty>,
    session_cookie: Option<Empty>,
    injection_action: Option<Empty>,
    limit_action: Option<Empty>,
}

fn all_http_methods() -> Vec<HttpMethod> {
    vec![HttpMethod::Post, HttpMethod::Get, HttpMethod::Delete]
}

/// What an endpoint serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum EndpointKind {
    /// The Model Context Protocol over HTTP.
    Mcp,
}

/// An HTTP method that MCP uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "UPPERCASE")]
pub enum HttpMethod {
    /// Carries a client's messages.
    Post,
    /// Opens a stream of the server's messages.
    Get,
    /// Ends a session.
    Delete,
}
