//! One guarded path, with everything that its requests are judged by.

use std::rc::Rc;

use mcp_shield_detect::Scanner;

use super::callers::Callers;
use super::pins::Pins;
use super::route::{Prefix, path_of};
use super::{Caller, Exceptions, MAX_ENTRIES, Token};
use crate::config::{
    self, ConfigError, HttpMethod, Located, Mode, RateLimitReply, RequestInspection,
    ResponseInspection, Segment, each, require,
};
use crate::host::Host;

/// A compiled [`config::Endpoint`].
pub struct Endpoint {
    /// The site's mode.
    pub mode: Mode,
    /// `path_prefix` as it was written.
    pub path_prefix: String,
    /// `path_prefix` in normal form.
    pub prefix: Prefix,
    /// The built-in detectors and the endpoint's own.
    pub scanner: Scanner,
    /// The silenced findings.
    pub exceptions: Exceptions,
    /// The approved tool definitions.
    pub pins: Pins,
    /// Starts this endpoint's keys in shared data, and is the same after a configuration update.
    pub(crate) shared_key: String,
    pub(crate) max_request_bytes: usize,
    pub(crate) max_response_bytes: usize,
    pub(crate) inspect_requests: RequestInspection,
    pub(crate) inspect_responses: ResponseInspection,
    pub(crate) hide_refused_tools: bool,
    pub(crate) rate_limit_reply: RateLimitReply,
    methods: Vec<HttpMethod>,
    exempt_paths: Vec<String>,
    callers: Callers,
}

impl Endpoint {
    /// `site_key` tells this site from all others in the process.
    pub(crate) fn compile(
        endpoint: &config::Endpoint,
        mode: Mode,
        site_key: &str,
    ) -> Result<Self, ConfigError> {
        let config::Endpoint {
            path_prefix,
            methods,
            mcp,
            ..
        } = endpoint;
        let prefix = Prefix::compile(path_prefix).at("path_prefix")?;
        require(methods.contains(&HttpMethod::Post), "must include POST").at("methods")?;
        let shared_key = format!("{site_key}{path_prefix:?}");
        let scanner = scanner(mcp).at("custom_rules").at("mcp")?;
        let exempt_paths = each(&mcp.exempt_paths, MAX_ENTRIES, |path| {
            exempt_path(path, &prefix)
        });
        Ok(Self {
            mode,
            path_prefix: path_prefix.clone(),
            exceptions: Exceptions::compile(&mcp.exceptions, &scanner)
                .at("exceptions")
                .at("mcp")?,
            pins: Pins::compile(&mcp.pins, &shared_key).at("pins").at("mcp")?,
            max_request_bytes: mcp.max_request_kb.0 as usize * 1024,
            max_response_bytes: mcp.max_response_kb.0 as usize * 1024,
            inspect_requests: mcp.inspect_requests,
            inspect_responses: mcp.inspect_responses,
            hide_refused_tools: mcp.hide_refused_tools,
            rate_limit_reply: mcp.rate_limit_reply,
            methods: methods.clone(),
            exempt_paths: exempt_paths.at("exempt_paths").at("mcp")?,
            callers: Callers::compile(mcp).at("mcp")?,
            prefix,
            scanner,
            shared_key,
        })
    }

    /// The named callers in order, then the policy for everyone else.
    pub fn callers(&self) -> impl Iterator<Item = &Caller> {
        self.callers.all()
    }

    pub(crate) fn resolve_caller(&self, host: &impl Host, token: Token) -> Rc<Caller> {
        Rc::clone(self.callers.resolve(host, token))
    }

    pub(crate) fn covers_method(&self, method: HttpMethod) -> bool {
        self.methods.contains(&method)
    }

    /// Only the exact spelling is exempt: any other might reach the MCP handler.
    pub(crate) fn exempts(&self, target: &[u8]) -> bool {
        self.exempt_paths
            .iter()
            .any(|path| path.as_bytes() == path_of(target))
    }

    /// Whether a tool list depends on who asks.
    pub(crate) fn lists_are_private(&self) -> bool {
        self.hide_refused_tools && self.callers().any(|caller| caller.name.is_some())
    }

    /// The tools that the configuration names exactly, some of them more than once.
    pub(crate) fn named_tools(&self) -> impl Iterator<Item = &str> {
        let in_lists = self
            .callers()
            .flat_map(|caller| caller.access.named_tools());
        in_lists
            .chain(self.pins.named_tools())
            .chain(self.exceptions.named_tools())
    }
}

fn scanner(mcp: &config::Mcp) -> Result<Scanner, ConfigError> {
    Scanner::new(&mcp.custom_rules)
        .or_else(|error| Err(ConfigError::new(&error)).within(|| Segment::Index(error.index)))
}

fn exempt_path(path: &str, prefix: &Prefix) -> Result<String, ConfigError> {
    let normal = Prefix::compile(path)?;
    require(
        prefix.covers(path.as_bytes()) && normal != *prefix,
        "must lie below path_prefix",
    )?;
    Ok(path.into())
}
