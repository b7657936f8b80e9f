//! What some client of an endpoint can get through. Names here may be patterns themselves, and
//! doubt counts as "it can", so that no warning is false.

use std::iter;

use mcp_shield_core::config::{Caller, Mcp};
use mcp_shield_core::policy::NameList;

fn matches(pattern: &str, name: &str) -> bool {
    pattern == name || (pattern.contains('*') && NameList::from_iter([pattern]).matches(name))
}

/// Whether one of `patterns` matches every name that `name` does.
pub fn covers(patterns: &[String], name: &str) -> bool {
    (patterns.iter()).any(|pattern| matches(pattern, name))
}

/// Whether some name matches both.
pub fn overlaps(a: &str, b: &str) -> bool {
    match fixed_ends(a).zip(fixed_ends(b)) {
        Some(((a_start, a_end), (b_start, b_end))) => {
            (a_start.starts_with(b_start) || b_start.starts_with(a_start))
                && (a_end.ends_with(b_end) || b_end.ends_with(a_end))
        }
        None => matches(a, b) || matches(b, a),
    }
}

/// What comes before a pattern's first wildcard, and after its last.
fn fixed_ends(pattern: &str) -> Option<(&str, &str)> {
    Some((pattern.split_once('*')?.0, pattern.rsplit_once('*')?.1))
}

/// What has an allow list and a deny list.
#[derive(Clone, Copy)]
pub enum Kind {
    Tools,
    Resources,
    Prompts,
}

#[derive(Clone, Copy)]
pub struct Lists<'a> {
    pub allowed: &'a [String],
    pub denied: &'a [String],
}

impl Lists<'_> {
    pub fn allows(self, name: &str) -> bool {
        let is_listed = (self.allowed.iter()).any(|allowed| overlaps(allowed, name));
        (is_listed || self.allowed.is_empty()) && !covers(self.denied, name)
    }
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Tools, Self::Resources, Self::Prompts];

    /// The method that uses one.
    pub fn method(self) -> &'static str {
        match self {
            Self::Tools => "tools/call",
            Self::Resources => "resources/read",
            Self::Prompts => "prompts/get",
        }
    }

    pub fn allow_setting(self) -> String {
        format!("{}_allowed", self.noun())
    }

    pub fn deny_setting(self) -> String {
        format!("{}_denied", self.noun())
    }

    fn noun(self) -> &'static str {
        self.method().split('/').next().unwrap_or_default()
    }

    pub fn of_endpoint(self, mcp: &Mcp) -> Lists<'_> {
        let (allowed, denied) = match self {
            Self::Tools => (&mcp.tools_allowed, &mcp.tools_denied),
            Self::Resources => (&mcp.resources_allowed, &mcp.resources_denied),
            Self::Prompts => (&mcp.prompts_allowed, &mcp.prompts_denied),
        };
        Lists { allowed, denied }
    }

    /// The allow list and the deny list that `caller` gives itself.
    pub fn overrides(self, caller: &Caller) -> (Option<&[String]>, Option<&[String]>) {
        let (allowed, denied) = match self {
            Self::Tools => (&caller.tools_allowed, &caller.tools_denied),
            Self::Resources => (&caller.resources_allowed, &caller.resources_denied),
            Self::Prompts => (&caller.prompts_allowed, &caller.prompts_denied),
        };
        (allowed.as_deref(), denied.as_deref())
    }

    pub fn of_caller<'a>(self, mcp: &'a Mcp, caller: &'a Caller) -> Lists<'a> {
        let (inherited, (allowed, denied)) = (self.of_endpoint(mcp), self.overrides(caller));
        Lists {
            allowed: allowed.unwrap_or(inherited.allowed),
            denied: denied.unwrap_or(inherited.denied),
        }
    }
}

/// The effective policies of some of an endpoint's clients.
pub struct Reach<'a>(Vec<Client<'a>>);

struct Client<'a> {
    methods: &'a [String],
    tools: Lists<'a>,
    rate_per_token: u32,
    has_tool_rates: bool,
}

impl<'a> Client<'a> {
    /// Without `caller`, a client that matches none.
    fn new(mcp: &'a Mcp, caller: Option<&'a Caller>) -> Self {
        let methods = caller.and_then(|caller| caller.methods_allowed.as_ref());
        let per_token = caller.and_then(|caller| caller.rate_per_token);
        let per_tool = caller.and_then(|caller| caller.rate_per_tool.as_ref());
        Self {
            methods: methods.unwrap_or(&mcp.methods_allowed),
            tools: caller.map_or(Kind::Tools.of_endpoint(mcp), |caller| {
                Kind::Tools.of_caller(mcp, caller)
            }),
            rate_per_token: per_token.unwrap_or(mcp.rate_per_token).0,
            has_tool_rates: !per_tool.unwrap_or(&mcp.rate_per_tool).is_empty(),
        }
    }
}

impl<'a> Reach<'a> {
    pub fn of_everyone(mcp: &'a Mcp) -> Self {
        let callers = iter::once(None).chain(mcp.callers.iter().map(Some));
        Self(callers.map(|caller| Client::new(mcp, caller)).collect())
    }

    pub fn of_caller(mcp: &'a Mcp, caller: &'a Caller) -> Self {
        Self(vec![Client::new(mcp, Some(caller))])
    }

    pub fn allows_method(&self, method: &str) -> bool {
        self.0.iter().any(|client| covers(client.methods, method))
    }

    pub fn allows_tool(&self, tool: &str) -> bool {
        (self.0.iter())
            .any(|client| covers(client.methods, Kind::Tools.method()) && client.tools.allows(tool))
    }

    pub fn refuses_a_tool(&self) -> bool {
        (self.0.iter())
            .any(|client| !(client.tools.allowed.is_empty() && client.tools.denied.is_empty()))
    }

    pub fn has_rate(&self) -> bool {
        (self.0.iter()).any(|client| client.rate_per_token > 0 || client.has_tool_rates)
    }

    /// None if some client has no limit.
    pub fn highest_token_rate(&self) -> Option<u32> {
        let mut rates = self.0.iter().map(|client| client.rate_per_token);
        rates.try_fold(0, |highest, rate| (rate > 0).then(|| rate.max(highest)))
    }
}
