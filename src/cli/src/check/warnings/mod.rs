//! Valid policies that do not do what they appear to.

mod callers;
mod inspection;
mod lists;
mod reach;
mod tools;

use std::cell::RefCell;
use std::fmt::Display;

use mcp_shield_core::config::{Config, ConfigError, Endpoint, Mode, Segment};
use serde::Serialize;

use reach::Reach;

#[derive(Clone, Copy, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    /// A site where nothing is guarded
    Unguarded,
    /// `block` or `redact` under `log` mode, which changes nothing
    LogMode,
    /// A method list that keeps clients from connecting
    Handshake,
    /// Responses are guarded, but not those on the GET stream
    GetUncovered,
    /// An entry that no message can ever match
    NeverMatches,
    /// A setting that the rest of the policy makes idle
    NoEffect,
    /// A setting that lets through more than it seems to
    TooWide,
}

pub struct Warning {
    pub code: Code,
    pub fault: ConfigError,
}

pub fn find(config: &Config) -> Vec<Warning> {
    let found = RefCell::default();
    let top = At {
        path: Vec::new(),
        found: &found,
    };
    // With `hosts`, an idle top level is the way to guard those names only.
    if config.hosts.is_empty() {
        unguarded(&top, config.mode, &config.endpoints);
    }
    site(&top, config.mode, &config.endpoints);
    for (name, host) in &config.hosts {
        let at = top.key("hosts").key(name);
        unguarded(&at, host.mode, &host.endpoints);
        site(&at, host.mode, &host.endpoints);
    }
    found.into_inner()
}

fn unguarded(at: &At, mode: Mode, endpoints: &[Endpoint]) {
    if mode == Mode::Off {
        at.key("mode")
            .warn(Code::Unguarded, "all traffic passes unseen");
    } else if endpoints.is_empty() {
        at.key("endpoints").warn(
            Code::Unguarded,
            "without an endpoint, all traffic passes unseen",
        );
    }
}

fn site(at: &At, mode: Mode, endpoints: &[Endpoint]) {
    for (at, endpoint) in at.key("endpoints").each(endpoints) {
        let reach = Reach::of_everyone(&endpoint.mcp);
        inspection::check(&at, mode, endpoint, &reach);
        let at = at.key("mcp");
        lists::check(&at, &endpoint.mcp, &reach);
        tools::check(&at, &endpoint.mcp, &reach);
        callers::check(&at, &endpoint.mcp);
    }
}

/// A setting's place in the configuration, where a warning can be put.
#[derive(Clone)]
struct At<'a> {
    path: Vec<Segment>,
    found: &'a RefCell<Vec<Warning>>,
}

impl At<'_> {
    fn key(&self, key: &str) -> Self {
        self.then(Segment::Key(key.into()))
    }

    /// The entries of the list here, each with its own place.
    fn each<T>(self, entries: &[T]) -> impl Iterator<Item = (Self, &T)> {
        let numbered = entries.iter().enumerate();
        numbered.map(move |(index, entry)| (self.then(Segment::Index(index)), entry))
    }

    fn then(&self, segment: Segment) -> Self {
        let mut inner = self.clone();
        inner.path.push(segment);
        inner
    }

    fn warn(&self, code: Code, message: impl Display) {
        let fault = ConfigError {
            path: self.path.clone(),
            message: message.to_string(),
            position: None,
        };
        self.found.borrow_mut().push(Warning { code, fault });
    }
}
