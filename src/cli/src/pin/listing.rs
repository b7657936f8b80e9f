//! A server's tools, each with its pin or the reason why it gets none.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Result, ensure};
use mcp_shield_core::config::{Direction, Pin};
use mcp_shield_core::events::{Locator, WITHHELD, safe_name};
use mcp_shield_core::inspect::Inspection;
use mcp_shield_core::policy::pins::{self, MAX_PINS};
use mcp_shield_core::policy::{Endpoint, Scope, read_sha256};
use mcp_shield_core::wire::json::Value;
use mcp_shield_core::wire::rpc;
use mcp_shield_detect::Carrier;
use serde::Serialize;

use crate::output::{GOOD, WARNING, counted, visible};
use crate::scan::hit::{Hit, hits};

/// Whether a tool gets a pin, or else one of the reasons below.
type Verdict = Result<(), &'static str>;

const ODD_NAME: &str = "its name is missing, is not plain, or matches a detector";
const UNINSPECTED: &str = "its definition is too deep or too costly to inspect";
const FLAGGED: &str = "a detector matches; if that is harmless, give a --config with an exception";
const TWO_DEFINITIONS: &str = "it is listed with two definitions in one protocol era";

#[derive(Default, Serialize)]
pub struct Listing {
    /// The protocol revisions in which the tools were listed.
    pub revisions: Vec<String>,
    pub pins: BTreeMap<String, Pin>,
    left_out: BTreeMap<String, &'static str>,
    findings: Vec<Hit>,
    /// Against the configuration's pins, if there is one.
    changes: Option<BTreeMap<String, Change>>,
    /// Of every tool that has one, pinned or not.
    #[serde(skip)]
    digests: BTreeMap<String, BTreeSet<String>>,
    /// What each tool was listed with in the era that is being read.
    #[serde(skip)]
    in_this_era: BTreeMap<String, String>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Change {
    New,
    Changed,
    Gone,
}

impl Listing {
    /// A server may define a tool differently in each era, and its pin then has both digests.
    pub fn begin_era(&mut self) {
        self.in_this_era.clear();
    }

    pub fn add_page(&mut self, page: Value, endpoint: &Endpoint) -> Result<()> {
        ensure!(
            rpc::tool_lists(page).next().is_some(),
            "the answer holds no list of tools"
        );
        let mut locator = Locator::new(&endpoint.scanner);
        for definition in rpc::tool_lists(page).flat_map(|(_, list)| list.elements()) {
            let name = rpc::tool_name(definition).unwrap_or_default();
            let name = safe_name(&endpoint.scanner, name);
            if let Err(reason) = self.add_tool(name, definition, endpoint, &mut locator) {
                self.pins.remove(name);
                self.left_out.insert(name.into(), reason);
            }
            let tools = self.pins.len() + self.left_out.len();
            ensure!(tools <= MAX_PINS, "more than {MAX_PINS} tools");
        }
        Ok(())
    }

    fn add_tool(
        &mut self,
        name: &str,
        definition: Value,
        endpoint: &Endpoint,
        locator: &mut Locator,
    ) -> Verdict {
        if name == WITHHELD {
            return Err(ODD_NAME);
        }
        let digest = pins::digest(definition).ok_or(UNINSPECTED)?;
        let earlier = self.in_this_era.insert(name.into(), digest.clone());
        if earlier.is_some_and(|earlier| earlier != digest) {
            return Err(TWO_DEFINITIONS);
        }
        let digests = self.digests.entry(name.into()).or_default();
        if !digests.insert(digest.clone()) {
            return Ok(());
        }
        let pin = match digests.len() {
            1 => Pin::One(digest),
            _ => Pin::Several(digests.iter().cloned().collect()),
        };
        self.scan(name, definition, endpoint, locator)?;
        if !self.left_out.contains_key(name) {
            self.pins.insert(name.into(), pin);
        }
        Ok(())
    }

    fn scan(
        &mut self,
        name: &str,
        definition: Value,
        endpoint: &Endpoint,
        locator: &mut Locator,
    ) -> Verdict {
        let inspection = Inspection::of_json(&endpoint.scanner, definition, Carrier::Definition);
        let mut verdict = inspection.complete.then_some(()).ok_or(UNINSPECTED);
        let scope = Scope {
            direction: Direction::Response,
            method: Some(rpc::TOOLS_LIST),
            tool: Some(name),
        };
        for mut hit in hits(inspection, &endpoint.exceptions, scope, locator) {
            hit.tool = Some(name.into());
            self.findings.push(hit);
            verdict = Err(FLAGGED);
        }
        verdict
    }

    pub fn compare(&mut self, approved: &BTreeMap<String, Pin>) {
        let names: BTreeSet<_> = approved.keys().chain(self.digests.keys()).collect();
        let changes = names.into_iter().filter_map(|name| {
            let change = match (approved.get(name), self.digests.get(name)) {
                (None, _) => Change::New,
                (_, None) => Change::Gone,
                (Some(old), Some(new)) if new.iter().all(|digest| approves(old, digest)) => {
                    return None;
                }
                _ => Change::Changed,
            };
            Some((name.clone(), change))
        });
        self.changes = Some(changes.collect());
    }

    pub fn needs_attention(&self) -> bool {
        !self.left_out.is_empty() || self.changes.iter().any(|changes| !changes.is_empty())
    }
}

fn approves(pin: &Pin, digest: &str) -> bool {
    pin.digests()
        .iter()
        .any(|approved| read_sha256(approved) == read_sha256(digest))
}

/// All but the pins themselves. Every name here is plain.
impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.findings.iter().try_for_each(|hit| hit.fmt(f))?;
        for (name, reason) in &self.left_out {
            writeln!(f, "{WARNING}left out:{WARNING:#} {name}: {reason}")?;
        }
        for (name, change) in self.changes.iter().flatten() {
            let change = match change {
                Change::New => "new",
                Change::Changed => "changed",
                Change::Gone => "gone",
            };
            writeln!(f, "{WARNING}{change}:{WARNING:#} {name}")?;
        }
        if self.changes.is_some() && !self.needs_attention() {
            writeln!(
                f,
                "{GOOD}unchanged:{GOOD:#} the server matches the configuration's pins"
            )?;
        }
        let pinned = counted(self.pins.len() as u64, "tool");
        writeln!(
            f,
            "{pinned} pinned, in revision {}",
            visible(&self.revisions.join(" and "))
        )
    }
}
