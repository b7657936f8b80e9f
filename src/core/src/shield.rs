//! A compiled configuration, and what all configurations on one worker share.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::budget::Budget;
use crate::clean_lists::CleanLists;
use crate::config::{self, Config, ConfigError, HttpMethod, Located, Mode, each, require};
use crate::events::{EndpointCounters, Log};
use crate::host::Host;
use crate::policy::Endpoint;
use crate::policy::route::{self, Prefix, Route};
use crate::rate::Limiter;
use crate::shared_data::SharedData;
use crate::wire::json::Parser;

const MAX_ENDPOINTS: usize = 20;
const MAX_HOSTS: usize = 1000;
/// Each direction has its own budget, so that clients cannot crowd out responses. With the
/// parser's buffers, both stay well below the 1 GiB that Envoy gives a VM.
const REQUEST_BUDGET: usize = 64 << 20;
const RESPONSE_BUDGET: usize = 320 << 20;

/// What one worker thread keeps for all of its streams, whichever configuration they follow.
pub struct Worker {
    pub(crate) parser: RefCell<Parser>,
    pub(crate) request_budget: Rc<Budget>,
    pub(crate) response_budget: Rc<Budget>,
    pub(crate) clean_lists: CleanLists,
    pub(crate) limiter: Limiter,
    pub(crate) shared: SharedData,
    pub(crate) log: Log,
}

impl Default for Worker {
    fn default() -> Self {
        Self {
            parser: RefCell::default(),
            request_budget: Budget::new(REQUEST_BUDGET),
            response_budget: Budget::new(RESPONSE_BUDGET),
            clean_lists: CleanLists::default(),
            limiter: Limiter::default(),
            shared: SharedData::default(),
            log: Log::default(),
        }
    }
}

impl Worker {
    /// To be called about once a second, so that the end of a flood of events is reported.
    pub fn tick(&self, host: &impl Host) {
        self.log.report_suppressed(host);
    }
}

/// An endpoint with its counters.
pub(crate) struct Guard {
    pub policy: Endpoint,
    pub counters: EndpointCounters,
}

/// A checked and compiled configuration.
pub struct Shield {
    default_site: Vec<Rc<Guard>>,
    hosts: BTreeMap<String, Vec<Rc<Guard>>>,
    /// The prefixes of all sites, to tell from the path alone that a request is not ours.
    prefixes: Vec<Prefix>,
}

impl Shield {
    /// Checks and compiles a configuration.
    ///
    /// Shields in one process share their rates and the state of their pins if they share a `name`.
    pub fn new(config: &Config, name: &str) -> Result<Self, ConfigError> {
        let default_site = compile_site(config.mode, &config.endpoints, name, "")?;
        require(
            config.hosts.len() <= MAX_HOSTS,
            format_args!("may have up to {MAX_HOSTS} names"),
        )
        .at("hosts")?;
        let mut hosts = BTreeMap::new();
        for (key, site) in &config.hosts {
            let host = route::host_name(key);
            let compiled = check_host_name(&host)
                .and(require(
                    !hosts.contains_key(&host),
                    "is the same name as another, but for case, port or dot",
                ))
                .and_then(|()| compile_site(site.mode, &site.endpoints, name, &host));
            hosts.insert(host, compiled.at(key).at("hosts")?);
        }
        let mut shield = Self {
            default_site,
            hosts,
            prefixes: Vec::new(),
        };
        let prefixes: BTreeSet<_> = shield
            .guards()
            .map(|guard| guard.policy.prefix.clone())
            .collect();
        shield.prefixes.extend(prefixes);
        Ok(shield)
    }

    /// Defines the fixed counters, so that they show as 0 before the first request.
    pub fn define_counters(&self, worker: &Worker, host: &impl Host) {
        for counter in [
            &worker.limiter.evictions,
            &worker.shared.errors,
            &worker.log.suppressed,
        ] {
            counter.add(host, 0);
        }
        self.guards().for_each(|guard| guard.counters.define(host));
    }

    /// False if no request for `target` is guarded, whatever its other headers say.
    pub fn may_cover(&self, target: &[u8]) -> bool {
        route::find(target, self.prefixes.iter().map(|prefix| (prefix, ()))).is_some()
    }

    /// The endpoint that covers a request, even if its mode is `off`.
    pub fn endpoint(&self, authority: &str, method: HttpMethod, target: &str) -> Option<&Endpoint> {
        let route = self.route(authority.as_bytes(), method, target.as_bytes())?;
        Some(&route.winner.policy)
    }

    pub(crate) fn route(
        &self,
        authority: &[u8],
        method: HttpMethod,
        target: &[u8],
    ) -> Option<Route<&Rc<Guard>>> {
        let own_site = (!self.hosts.is_empty())
            .then(|| {
                self.hosts
                    .get(&route::host_name(&String::from_utf8_lossy(authority)))
            })
            .flatten();
        let site = own_site.unwrap_or(&self.default_site);
        let candidates = site
            .iter()
            .filter(|guard| guard.policy.covers_method(method));
        route::find(
            target,
            candidates.map(|guard| (&guard.policy.prefix, guard)),
        )
        .filter(|route| !route.winner.policy.exempts(target))
    }

    fn guards(&self) -> impl Iterator<Item = &Rc<Guard>> {
        let all = self
            .default_site
            .iter()
            .chain(self.hosts.values().flatten());
        all.filter(|guard| guard.policy.mode != Mode::Off)
    }
}

fn compile_site(
    mode: Mode,
    endpoints: &[config::Endpoint],
    shield_name: &str,
    host: &str,
) -> Result<Vec<Rc<Guard>>, ConfigError> {
    let site_key = format!("mcp_shield/1/{shield_name:?}/{host}/");
    let mut prefixes = BTreeSet::new();
    let guards = each(endpoints, MAX_ENDPOINTS, |endpoint| {
        let policy = Endpoint::compile(endpoint, mode, &site_key)?;
        require(
            prefixes.insert(policy.prefix.clone()),
            "is used by an earlier endpoint",
        )
        .at("path_prefix")?;
        Ok(Rc::new(Guard {
            counters: EndpointCounters::new(host, &policy),
            policy,
        }))
    });
    guards.at("endpoints")
}

fn check_host_name(host: &str) -> Result<(), ConfigError> {
    let is_address = host.starts_with('[') && host.ends_with(']');
    let is_name = host
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    require(
        (1..=253).contains(&host.len()) && (is_name || is_address),
        "must be a host name in ASCII, without a scheme, path, space or wildcard",
    )
}
