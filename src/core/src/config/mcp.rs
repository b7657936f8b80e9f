//! The settings under an endpoint's `mcp` key.

use std::collections::BTreeMap;

use mcp_shield_detect::RuleSpec;
use serde::{Deserialize, Serialize};

use super::scalars::{Bounded, optional_word, word};

/// What `methods_allowed` is when it is not given.
pub const STANDARD_METHODS: &[&str] = &[
    "initialize",
    "ping",
    "notifications/*",
    "tools/list",
    "tools/call",
    "resources/list",
    "resources/read",
    "resources/templates/list",
    "prompts/list",
    "prompts/get",
    "completion/complete",
    "logging/setLevel",
    "server/discover",
    "subscriptions/listen",
    "resources/subscribe",
    "resources/unsubscribe",
    "resources/directory/read",
    "tasks/*",
    "skills/*",
];

/// Requests a minute; 0 is no limit.
pub type Rate = Bounded<0, 100_000>;

/// An endpoint's policy. In any list of names, `*` is a wildcard.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "an object")]
pub struct Mcp {
    /// 1 to 64 JSON-RPC methods. `initialize` implies `server/discover`.
    pub methods_allowed: Vec<String>,
    /// Up to 200 tools; empty allows any that is not denied.
    pub tools_allowed: Vec<String>,
    /// Up to 200 tools that are always refused.
    pub tools_denied: Vec<String>,
    /// Up to 200 URIs; empty allows any that is not denied.
    pub resources_allowed: Vec<String>,
    /// Up to 200 URIs that are always refused.
    pub resources_denied: Vec<String>,
    /// Up to 200 prompts; empty allows any that is not denied.
    pub prompts_allowed: Vec<String>,
    /// Up to 200 prompts that are always refused.
    pub prompts_denied: Vec<String>,
    /// Whether tools that a caller may not call vanish from `tools/list`.
    pub hide_refused_tools: bool,
    /// Up to 200 rules on tools' arguments.
    pub arguments: Vec<ArgumentRule>,
    /// Up to 200 callers. The first that matches overrides the settings that it gives.
    pub callers: Vec<Caller>,
    /// The `payload_in_metadata` key under which `jwt_authn` leaves verified claims.
    pub jwt_metadata_key: String,
    /// Up to 5000 approved tool definitions, as `mcp-shield pin` prints them.
    pub pins: BTreeMap<String, Pin>,
    /// The largest request, in KiB.
    pub max_request_kb: Bounded<1, 1024>,
    /// The largest JSON body or event that is inspected, in KiB.
    pub max_response_kb: Bounded<1, 65536>,
    /// What a finding in a request leads to.
    #[serde(deserialize_with = "word")]
    pub inspect_requests: RequestInspection,
    /// What a finding in a response leads to.
    #[serde(deserialize_with = "word")]
    pub inspect_responses: ResponseInspection,
    /// Up to 200 cases in which detectors are silenced.
    pub exceptions: Vec<Exception>,
    /// Detectors of your own.
    pub custom_rules: Vec<RuleSpec>,
    /// Requests a minute for each token; 0 is no limit.
    pub rate_per_token: Rate,
    /// Calls a minute for each token and tool, for up to 200 names.
    pub rate_per_tool: BTreeMap<String, Rate>,
    /// How a call over a rate is refused.
    #[serde(deserialize_with = "word")]
    pub rate_limit_reply: RateLimitReply,
    /// Up to 200 exact paths under the prefix that are not MCP, such as OAuth's token endpoint.
    pub exempt_paths: Vec<String>,
}

impl Default for Mcp {
    fn default() -> Self {
        Self {
            methods_allowed: STANDARD_METHODS
                .iter()
                .map(|&method| method.into())
                .collect(),
            tools_allowed: Vec::new(),
            tools_denied: Vec::new(),
            resources_allowed: Vec::new(),
            resources_denied: Vec::new(),
            prompts_allowed: Vec::new(),
            prompts_denied: Vec::new(),
            hide_refused_tools: false,
            arguments: Vec::new(),
            callers: Vec::new(),
            jwt_metadata_key: "payload".into(),
            pins: BTreeMap::new(),
            max_request_kb: Bounded(256),
            max_response_kb: Bounded(16384),
            inspect_requests: RequestInspection::Log,
            inspect_responses: ResponseInspection::Log,
            exceptions: Vec::new(),
            custom_rules: Vec::new(),
            rate_per_token: Bounded(0),
            rate_per_tool: BTreeMap::new(),
            rate_limit_reply: RateLimitReply::Http,
            exempt_paths: Vec::new(),
        }
    }
}

/// A tool's approved definition, or several: one for each protocol era or server version.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "must be a digest, or a list of digests")]
pub enum Pin {
    /// `sha256:` and 64 hexadecimal digits.
    One(String),
    /// Up to 8 digests.
    Several(Vec<String>),
}

impl Pin {
    /// The digests as they were written.
    pub fn digests(&self) -> &[String] {
        match self {
            Self::One(digest) => std::slice::from_ref(digest),
            Self::Several(digests) => digests,
        }
    }
}

/// What a finding in a request leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RequestInspection {
    /// Requests are not inspected.
    Off,
    /// An event.
    Log,
    /// The request is refused.
    Block,
}

/// What a finding in a response leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ResponseInspection {
    /// Responses are not inspected.
    Off,
    /// An event.
    Log,
    /// The message is replaced.
    Block,
    /// A credential is masked in place; anything else is blocked.
    Redact,
}

/// How a call over a rate is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RateLimitReply {
    /// With status 429, which ends some clients' connections.
    Http,
    /// With status 200 and the call's id.
    Jsonrpc,
}

/// Which way a message travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// From client to server.
    Request,
    /// From server to client.
    Response,
}

/// Regular expressions on one argument of a tool.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct ArgumentRule {
    /// The tool's name.
    pub tool: String,
    /// A JSON pointer into `arguments`, such as `/sql`.
    pub path: String,
    /// Must match the whole value, which must be present.
    pub allow: Option<String>,
    /// Must not match anywhere in the value.
    pub deny: Option<String>,
}

/// A caller, and the settings that differ for it.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Caller {
    /// The name that events show.
    pub name: String,
    /// How the caller is recognised.
    #[serde(rename = "match")]
    pub identity: CallerMatch,
    /// Replaces the endpoint's `methods_allowed`.
    pub methods_allowed: Option<Vec<String>>,
    /// Replaces the endpoint's `tools_allowed`.
    pub tools_allowed: Option<Vec<String>>,
    /// Replaces the endpoint's `tools_denied`.
    pub tools_denied: Option<Vec<String>>,
    /// Replaces the endpoint's `resources_allowed`.
    pub resources_allowed: Option<Vec<String>>,
    /// Replaces the endpoint's `resources_denied`.
    pub resources_denied: Option<Vec<String>>,
    /// Replaces the endpoint's `prompts_allowed`.
    pub prompts_allowed: Option<Vec<String>>,
    /// Replaces the endpoint's `prompts_denied`.
    pub prompts_denied: Option<Vec<String>>,
    /// Replaces the endpoint's `arguments`.
    pub arguments: Option<Vec<ArgumentRule>>,
    /// Replaces the endpoint's `rate_per_token`.
    pub rate_per_token: Option<Rate>,
    /// Replaces the endpoint's `rate_per_tool`.
    pub rate_per_tool: Option<BTreeMap<String, Rate>>,
}

/// How a caller is recognised. Everything given must hold.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct CallerMatch {
    /// The SHA-256 of the bearer token, in hex.
    pub token_sha256: Option<String>,
    /// Claims that `jwt_authn` verified, by name or JSON pointer.
    #[serde(default)]
    pub claims: BTreeMap<String, serde_json::Value>,
    /// The client certificate's URI SAN, DNS SAN or subject.
    pub mtls_identity: Option<String>,
}

/// Silences some detectors for some tools or methods.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Exception {
    /// The detectors' ids.
    pub rules: Vec<String>,
    /// The tools whose calls, results and own definitions are covered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// The methods that are covered, for text that belongs to no tool, as in `resources/read`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub methods: Vec<String>,
    /// One direction only.
    #[serde(default, deserialize_with = "optional_word")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub direction: Option<Direction>,
    /// Why, for whoever reads the policy next.
    pub reason: String,
}
