//! What one caller may do: the lists, argument rules and rates that `callers` can override.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::arguments::ArgumentRule;
use super::names::{free_text, name_pattern};
use super::uri::Uri;
use super::{MAX_ENTRIES, NameList};
use crate::config::{self, ConfigError, Located, Rate, each, require};
use crate::refusal::{Cause, Refusal};
use crate::wire::json::{Kind, Value};
use crate::wire::rpc::ClientMessage;

/// A caller's effective policy. What a caller does not override is shared with its endpoint.
#[derive(Clone, Default)]
pub struct Access {
    methods: Rc<NameList>,
    tools: Lists,
    resources: Lists,
    prompts: Lists,
    arguments: Rc<Vec<ArgumentRule>>,
    rate_per_tool: Rc<Vec<(NameList, u32)>>,
    /// Requests a minute; 0 is no limit.
    pub rate_per_token: u32,
}

#[derive(Clone, Default)]
struct Lists {
    allowed: Rc<NameList>,
    denied: Rc<NameList>,
}

impl Lists {
    fn is_empty(&self) -> bool {
        self.allowed.is_empty() && self.denied.is_empty()
    }

    /// Without a `name`, which is then one that servers read differently, it could be anything.
    fn check(&self, name: Option<&str>, denied: Cause, not_allowed: Cause) -> Result<(), Cause> {
        self.check_readings(name.as_slice(), name, denied, not_allowed)
    }

    /// No reading may be denied, and the proper one must be allowed.
    fn check_readings(
        &self,
        readings: &[impl AsRef<str>],
        proper: Option<&str>,
        denied: Cause,
        not_allowed: Cause,
    ) -> Result<(), Cause> {
        let is_unknown = proper.is_none() && !self.denied.is_empty();
        if is_unknown
            || readings
                .iter()
                .any(|name| self.denied.matches(name.as_ref()))
        {
            return Err(denied);
        }
        if !self.allowed.is_empty() && !proper.is_some_and(|name| self.allowed.matches(name)) {
            return Err(not_allowed);
        }
        Ok(())
    }
}

impl Access {
    /// The endpoint's own policy: that of a caller who gives every setting.
    pub(super) fn compile(mcp: &config::Mcp) -> Result<Self, ConfigError> {
        Self::default().overridden_by(&config::Caller {
            name: String::new(),
            identity: config::CallerMatch::default(),
            methods_allowed: Some(mcp.methods_allowed.clone()),
            tools_allowed: Some(mcp.tools_allowed.clone()),
            tools_denied: Some(mcp.tools_denied.clone()),
            resources_allowed: Some(mcp.resources_allowed.clone()),
            resources_denied: Some(mcp.resources_denied.clone()),
            prompts_allowed: Some(mcp.prompts_allowed.clone()),
            prompts_denied: Some(mcp.prompts_denied.clone()),
            arguments: Some(mcp.arguments.clone()),
            rate_per_token: Some(mcp.rate_per_token),
            rate_per_tool: Some(mcp.rate_per_tool.clone()),
        })
    }

    pub(super) fn overridden_by(&self, caller: &config::Caller) -> Result<Self, ConfigError> {
        let tools = |names: &Vec<_>| NameList::compile(names, name_pattern);
        let allowed_uris = |uris: &Vec<_>| {
            NameList::compile(uris, |uri| Ok(uri_pattern(uri)?.delimited_pattern()))
        };
        let denied_uris =
            |uris: &Vec<_>| NameList::compile(uris, |uri| Ok(uri_pattern(uri)?.normal()));
        let prompts = |names: &Vec<_>| NameList::compile(names, free_text);
        let rules = |rules: &Vec<_>| each(rules, MAX_ENTRIES, ArgumentRule::compile);
        let mut new = self.clone();
        set(
            &mut new.methods,
            caller.methods_allowed.as_deref().map(methods),
        )
        .at("methods_allowed")?;
        set(
            &mut new.tools.allowed,
            caller.tools_allowed.as_ref().map(tools),
        )
        .at("tools_allowed")?;
        set(
            &mut new.tools.denied,
            caller.tools_denied.as_ref().map(tools),
        )
        .at("tools_denied")?;
        set(
            &mut new.resources.allowed,
            caller.resources_allowed.as_ref().map(allowed_uris),
        )
        .at("resources_allowed")?;
        set(
            &mut new.resources.denied,
            caller.resources_denied.as_ref().map(denied_uris),
        )
        .at("resources_denied")?;
        set(
            &mut new.prompts.allowed,
            caller.prompts_allowed.as_ref().map(prompts),
        )
        .at("prompts_allowed")?;
        set(
            &mut new.prompts.denied,
            caller.prompts_denied.as_ref().map(prompts),
        )
        .at("prompts_denied")?;
        set(&mut new.arguments, caller.arguments.as_ref().map(rules)).at("arguments")?;
        set(
            &mut new.rate_per_tool,
            caller.rate_per_tool.as_ref().map(tool_rates),
        )
        .at("rate_per_tool")?;
        new.rate_per_token = caller
            .rate_per_token
            .map_or(self.rate_per_token, |rate| rate.0);
        Ok(new)
    }

    /// Whether the JSON-RPC method may be used.
    pub fn allows_method(&self, method: &str) -> bool {
        self.methods.matches(method)
            || (method == "server/discover" && self.methods.matches("initialize"))
    }

    /// Whether the lists let a tool be called. `None` is a name that clients read differently.
    pub fn check_tool(&self, name: Option<&str>) -> Result<(), Cause> {
        self.tools
            .check(name, Cause::ToolDenied, Cause::ToolNotAllowed)
    }

    /// Checks a message's method, and the tool, prompt or resources that it names.
    pub fn check(&self, message: &ClientMessage, allowance: &mut usize) -> Result<(), Refusal> {
        let Some(method) = message.method else {
            return Ok(());
        };
        if !self.allows_method(method) {
            return Err(Cause::MethodNotAllowed.into());
        }
        let Some(params) = message.payload else {
            return Ok(());
        };
        if let Some(tool) = message.tool() {
            self.check_tool(Some(tool))?;
            let mut rules = self
                .arguments
                .iter()
                .filter(|rule| rule.tools.matches(tool));
            return rules.try_for_each(|rule| rule.check(params.get("arguments"), allowance));
        }
        Ok(self.check_references(method, params)?)
    }

    /// The tightest limit that applies to a tool; 0 is none.
    pub fn rate_for_tool(&self, tool: &str) -> u32 {
        let limits = self
            .rate_per_tool
            .iter()
            .filter(|(tools, limit)| *limit > 0 && tools.matches(tool));
        limits.map(|(_, limit)| *limit).min().unwrap_or(0)
    }

    /// The tools that this policy names exactly.
    pub(super) fn named_tools(&self) -> impl Iterator<Item = &str> {
        [&*self.tools.allowed, &*self.tools.denied]
            .into_iter()
            .chain(self.arguments.iter().map(|rule| &rule.tools))
            .chain(self.rate_per_tool.iter().map(|(tools, _)| tools))
            .flat_map(NameList::exact)
    }

    /// Every place where a method reaches a prompt or a resource.
    fn check_references(&self, method: &str, params: Value) -> Result<(), Cause> {
        let prompt = |name: Value| {
            self.prompts
                .check(name.as_str(), Cause::PromptDenied, Cause::PromptNotAllowed)
        };
        let resource = |uri| self.check_resource(uri);
        match method {
            "prompts/get" => params.get_all("name").try_for_each(prompt),
            "completion/complete" => params.get_all("ref").try_for_each(|reference| {
                reference.get_all("name").try_for_each(prompt)?;
                reference.get_all("uri").try_for_each(resource)
            }),
            "subscriptions/listen" => params
                .get_all("notifications")
                .flat_map(|wanted| wanted.get_all("resourceSubscriptions"))
                .flat_map(Value::descendants)
                .filter(|uri| uri.kind() == Kind::String)
                .try_for_each(resource),
            "resources/unsubscribe" => Ok(()),
            _ if method.starts_with("resources/") || method.starts_with("skills/") => {
                params.get_all("uri").try_for_each(resource)
            }
            _ => Ok(()),
        }
    }

    fn check_resource(&self, uri: Value) -> Result<(), Cause> {
        if self.resources.is_empty() {
            return Ok(());
        }
        let uri = uri.as_str().and_then(Uri::parse);
        self.resources.check_readings(
            &uri.as_ref().map(Uri::readings).unwrap_or_default(),
            uri.as_ref().map(Uri::delimited).as_deref(),
            Cause::ResourceDenied,
            Cause::ResourceNotAllowed,
        )
    }
}

fn set<T>(setting: &mut Rc<T>, given: Option<Result<T, ConfigError>>) -> Result<(), ConfigError> {
    if let Some(compiled) = given {
        *setting = Rc::new(compiled?);
    }
    Ok(())
}

fn methods(names: &[String]) -> Result<NameList, ConfigError> {
    require((1..=64).contains(&names.len()), "must have 1 to 64 entries")?;
    NameList::compile(names, name_pattern)
}

fn uri_pattern(pattern: &str) -> Result<Uri, ConfigError> {
    require(
        pattern.contains(':') || pattern.starts_with('*'),
        "must start with a scheme, such as file://, or with *",
    )?;
    Uri::parse(free_text(pattern)?)
        .ok_or_else(|| ConfigError::new("must be a URI with one meaning, without .. or \\"))
}

fn tool_rates(rates: &BTreeMap<String, Rate>) -> Result<Vec<(NameList, u32)>, ConfigError> {
    require(
        rates.len() <= MAX_ENTRIES,
        format_args!("may have up to {MAX_ENTRIES} entries"),
    )?;
    rates
        .iter()
        .map(|(tool, rate)| Ok((NameList::from_iter([name_pattern(tool).at(tool)?]), rate.0)))
        .collect()
}
