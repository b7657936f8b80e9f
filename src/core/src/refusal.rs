//! The reasons for which a message is refused, and the JSON-RPC errors that state them.

use serde::Serialize;

/// The id of an error whose request is unknown.
pub const NULL_ID: &[u8] = b"null";

/// Why a message is refused, or would be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "docs/errors.md describes each one")]
pub enum Cause {
    MethodNotAllowed,
    ToolDenied,
    ToolNotAllowed,
    ToolNotPinned,
    ToolChanged,
    ToolHidden,
    ArgumentDenied,
    ArgumentNotAllowed,
    ResourceDenied,
    ResourceNotAllowed,
    PromptDenied,
    PromptNotAllowed,
    Injection,
    Credential,
    Uninspected,
    Overloaded,
    InvalidJson,
    InvalidJsonRpc,
    HeaderMismatch,
    AmbiguousPath,
    Upgrade,
    TooLarge,
    RateLimited,
    BatchRefused,
}

/// How a [`Cause`] appears to a client.
pub struct Wording {
    /// The HTTP status of a refused request.
    pub status: u16,
    /// The JSON-RPC error code.
    pub code: i32,
    /// The family.
    pub kind: &'static str,
    /// The detection's id. Detectors' findings bring their own.
    pub id: &'static str,
}

impl Cause {
    /// The status, code and names that belong to this cause.
    #[rustfmt::skip]
    pub fn wording(self) -> Wording {
        let (status, code, kind, id) = match self {
            Self::MethodNotAllowed   => (200, -32601, "mcp_blocked_method",   "mcp.method_not_allowed"),
            Self::ToolDenied         => (200, -32602, "mcp_blocked_tool",     "mcp.tool_denied"),
            Self::ToolNotAllowed     => (200, -32602, "mcp_blocked_tool",     "mcp.tool_not_allowed"),
            Self::ToolNotPinned      => (200, -32602, "mcp_blocked_tool",     "mcp.tool_not_pinned"),
            Self::ToolChanged        => (200, -32602, "mcp_blocked_tool",     "mcp.tool_changed"),
            Self::ToolHidden         => (200, -32602, "mcp_blocked_tool",     "mcp.tool_hidden"),
            Self::ArgumentDenied     => (200, -32602, "mcp_blocked_argument", "mcp.argument_denied"),
            Self::ArgumentNotAllowed => (200, -32602, "mcp_blocked_argument", "mcp.argument_not_allowed"),
            Self::ResourceDenied     => (200, -32602, "mcp_blocked_resource", "mcp.resource_denied"),
            Self::ResourceNotAllowed => (200, -32602, "mcp_blocked_resource", "mcp.resource_not_allowed"),
            Self::PromptDenied       => (200, -32602, "mcp_blocked_prompt",   "mcp.prompt_denied"),
            Self::PromptNotAllowed   => (200, -32602, "mcp_blocked_prompt",   "mcp.prompt_not_allowed"),
            Self::Injection          => (200, -32001, "mcp_injection",        "injection"),
            Self::Credential         => (200, -32001, "mcp_dlp",              "dlp"),
            Self::Uninspected        => (200, -32001, "mcp_uninspected",      "mcp.uninspected"),
            Self::Overloaded         => (429, -32001, "mcp_uninspected",      "mcp.uninspected"),
            Self::InvalidJson        => (400, -32700, "mcp_invalid",          "mcp.invalid_json"),
            Self::InvalidJsonRpc     => (400, -32600, "mcp_invalid",          "mcp.invalid_jsonrpc"),
            Self::HeaderMismatch     => (400, -32020, "mcp_invalid",          "mcp.header_mismatch"),
            Self::AmbiguousPath      => (400, -32600, "mcp_invalid",          "mcp.ambiguous_path"),
            Self::Upgrade            => (400, -32600, "mcp_invalid",          "mcp.upgrade"),
            Self::TooLarge           => (413, -32600, "mcp_too_large",        "mcp.too_large"),
            Self::RateLimited        => (429, -32001, "mcp_rate_limited",     "mcp.rate_limited"),
            Self::BatchRefused       => (200, -32001, "mcp_blocked_batch",    "mcp.batch_refused"),
        };
        Wording { status, code, kind, id }
    }

    /// This cause, with a sentence that tells the user more.
    pub fn because(self, detail: &'static str) -> Refusal {
        Refusal {
            detail: Some(detail),
            ..self.into()
        }
    }
}

/// A cause with its particulars. It never holds text from the message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// Why.
    pub cause: Cause,
    /// The ids of the detectors or checks.
    pub detections: Vec<String>,
    /// Which limit or check, where the id leaves that open.
    pub detail: Option<&'static str>,
    /// In how many seconds to try again.
    pub retry_after: Option<u64>,
}

impl From<Cause> for Refusal {
    fn from(cause: Cause) -> Self {
        let retry_after = (cause == Cause::Overloaded).then_some(2);
        Self {
            cause,
            detections: vec![cause.wording().id.into()],
            detail: None,
            retry_after,
        }
    }
}

impl Refusal {
    /// The JSON-RPC error, with `id` copied byte for byte.
    pub fn error(&self, id: &[u8]) -> Vec<u8> {
        #[derive(Serialize)]
        struct Error<'a> {
            code: i32,
            message: String,
            data: Data<'a>,
        }
        #[derive(Serialize)]
        struct Data<'a> {
            openwaf: Names<'a>,
            #[serde(skip_serializing_if = "Option::is_none")]
            detail: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            retry_after: Option<u64>,
        }
        #[derive(Serialize)]
        struct Names<'a> {
            kind: &'a str,
            detections: &'a [String],
        }

        let Wording { code, kind, .. } = self.cause.wording();
        let error = Error {
            code,
            message: format!(
                "blocked by OpenWAF MCP Shield: {}",
                self.detections.join(", ")
            ),
            data: Data {
                openwaf: Names {
                    kind,
                    detections: &self.detections,
                },
                detail: self.detail,
                retry_after: self.retry_after,
            },
        };
        let error = serde_json::to_vec(&error).unwrap_or_default();
        [
            br#"{"jsonrpc":"2.0","id":"#,
            id,
            br#","error":"#,
            &error,
            b"}",
        ]
        .concat()
    }
}

/// What takes the place of a server's request: one that the client answers with "method not found".
///
/// Dropping the request would leave the server waiting, and an error could be taken for the answer
/// to one of the client's own calls.
pub fn declined_request(id: &[u8]) -> Vec<u8> {
    [
        br#"{"jsonrpc":"2.0","id":"#,
        id,
        br#","method":"mcp_shield/blocked"}"#,
    ]
    .concat()
}

/// Joins errors into the answer to a batch.
pub fn batch(errors: impl Iterator<Item = Vec<u8>>) -> Vec<u8> {
    [
        b"[",
        errors.collect::<Vec<_>>().join(&b',').as_slice(),
        b"]",
    ]
    .concat()
}
