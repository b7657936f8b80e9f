//! Envoy's stats. It never frees one, so no name comes from a client.
//!
//! A tool has counters of its own if the configuration names it or the server lists it.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use super::{Action, safe_name};
use crate::config::Direction;
use crate::host::Host;
use crate::policy::Endpoint;
use crate::shared_data::SharedData;

/// How many of a server's tools get counters, besides those in the configuration.
const MAX_LEARNT_TOOLS: usize = 256;
const OTHER_TOOL: &str = "other";

/// A counter that is defined when it is first needed, since each definition costs memory for good.
pub(crate) struct Counter {
    name: String,
    id: OnceCell<Option<u32>>,
}

impl Counter {
    pub fn new(name: String) -> Self {
        Self {
            name,
            id: OnceCell::new(),
        }
    }

    pub fn add(&self, host: &impl Host, amount: u32) {
        let id = self
            .id
            .get_or_init(|| host.define_counter(&format!("mcp_shield.{}", self.name)));
        if let Some(id) = id.filter(|_| amount > 0) {
            host.add_to_counter(id, amount);
        }
    }
}

/// A counter for each action.
struct ByAction {
    logged: Counter,
    redacted: Counter,
    blocked: Counter,
}

impl ByAction {
    fn new(prefix: &str) -> Self {
        let counter = |action: Action| Counter::new([prefix, action.name()].concat());
        Self {
            logged: counter(Action::Logged),
            redacted: counter(Action::Redacted),
            blocked: counter(Action::Blocked),
        }
    }

    fn of(&self, action: Action) -> &Counter {
        match action {
            Action::Logged => &self.logged,
            Action::Redacted => &self.redacted,
            Action::Blocked => &self.blocked,
        }
    }
}

struct ToolCounters {
    calls: Counter,
    findings: ByAction,
}

/// The counters of one endpoint.
pub(crate) struct EndpointCounters {
    name: String,
    posts: Counter,
    requests: ByAction,
    responses: ByAction,
    /// The tools that are known to have counters, which are made on first use.
    tools: RefCell<BTreeMap<Box<str>, OnceCell<Box<ToolCounters>>>>,
    detectors: RefCell<BTreeMap<String, ByAction>>,
    /// Names the tools that any worker has seen listed, one to a line.
    learnt_key: String,
}

impl EndpointCounters {
    pub fn new(host_name: &str, policy: &Endpoint) -> Self {
        let label = segment(format!("{host_name}{}", policy.path_prefix).trim_matches('/'));
        let name = format!(
            "endpoint.{}",
            if label.is_empty() { "root" } else { &label }
        );
        let tools = policy
            .named_tools()
            .chain([OTHER_TOOL])
            .map(|tool| (tool.into(), OnceCell::new()));
        Self {
            posts: Counter::new(format!("{name}.requests")),
            requests: ByAction::new(&format!("{name}.requests_")),
            responses: ByAction::new(&format!("{name}.responses_")),
            tools: RefCell::new(tools.collect()),
            detectors: RefCell::default(),
            learnt_key: format!("{}/tools", policy.shared_key),
            name,
        }
    }

    pub fn define(&self, host: &impl Host) {
        let Self {
            requests,
            responses,
            ..
        } = self;
        let of_requests = [&self.posts, &requests.logged, &requests.blocked];
        for counter in of_requests.into_iter().chain([
            &responses.logged,
            &responses.redacted,
            &responses.blocked,
        ]) {
            counter.add(host, 0);
        }
    }

    pub fn count_request(&self, host: &impl Host) {
        self.posts.add(host, 1);
    }

    pub fn count_finding(
        &self,
        host: &impl Host,
        direction: Direction,
        action: Action,
        detections: &[String],
    ) {
        let family = match direction {
            Direction::Request => &self.requests,
            Direction::Response => &self.responses,
        };
        family.of(action).add(host, 1);
        let mut detectors = self.detectors.borrow_mut();
        for id in detections {
            let family = detectors
                .entry(id.clone())
                .or_insert_with(|| ByAction::new(&format!("detector.{}.", segment(id))));
            family.of(action).add(host, 1);
        }
    }

    /// Counts a finding about a tool or, without an action, a call to it.
    pub fn count_tool(&self, host: &impl Host, tool: &str, action: Option<Action>) {
        let mut tools = self.tools.borrow_mut();
        if !tools.contains_key(tool)
            && lines(&host.load(&self.learnt_key).0).any(|name| name == tool.as_bytes())
        {
            tools.insert(tool.into(), OnceCell::new());
        }
        if let Some((tool, family)) = tools
            .get_key_value(tool)
            .or_else(|| tools.get_key_value(OTHER_TOOL))
        {
            let family = family.get_or_init(|| {
                let prefix = format!("{}.tool.{}.", self.name, segment(tool));
                Box::new(ToolCounters {
                    calls: Counter::new(format!("{prefix}calls")),
                    findings: ByAction::new(&prefix),
                })
            });
            action
                .map_or(&family.calls, |action| family.findings.of(action))
                .add(host, 1);
        }
    }

    /// Gives counters to the tools that the server lists, while there is room.
    pub fn learn_tools<'a>(
        &self,
        host: &impl Host,
        shared: &SharedData,
        policy: &Endpoint,
        listed: impl Iterator<Item = &'a str>,
    ) {
        let listed: Vec<&str> = listed.take(MAX_LEARNT_TOOLS).collect();
        shared.update(host, &self.learnt_key, |stored| {
            if memchr::memchr_iter(b'\n', stored).count() >= MAX_LEARNT_TOOLS {
                return false;
            }
            let known: BTreeSet<&[u8]> = lines(stored).collect();
            let new = listed
                .iter()
                .filter(|name| !known.contains(name.as_bytes()));
            let new = new.filter(|name| safe_name(&policy.scanner, name) == **name);
            let new = new.take(MAX_LEARNT_TOOLS.saturating_sub(known.len()));
            let added: String = new.flat_map(|name| [name, "\n"]).collect();
            stored.extend_from_slice(added.as_bytes());
            !added.is_empty()
        });
    }
}

fn lines(stored: &[u8]) -> impl Iterator<Item = &[u8]> {
    stored
        .split(|&byte| byte == b'\n')
        .filter(|line| !line.is_empty())
}

/// Prometheus keeps only these characters, and prints names twice if they then collide.
fn segment(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() {
                c.to_ascii_lowercase()
            } else {
                '_'
            }
        })
        .collect()
}
