//! A server's tools, each with its pin or the reason why it gets none.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Result, ensure};
use mcp_shield_core::config::Direction;
use mcp_shield_core::events::WITHHELD;
use mcp_shield_core::inspect::Inspection;
use mcp_shield_core::policy::{Endpoint, Scope, is_plain, pins};
use mcp_shield_core::wire::json::Value;
use mcp_shield_core::wire::rpc;
use mcp_shield_detect::Carrier;
use serde::Serialize;

use crate::output::{GOOD, WARNING, counted, visible};
use crate::scan::hit::{Hit, hits};

/// The most that `pins` may hold.
const MAX_TOOLS: usize = 5000;

#[derive(Default, Serialize)]
pub struct Listing {
    /// The protocol revisions in which the tools were listed.
    pub revisions: Vec<String>,
    pub pins: BTreeMap<String, String>,
    left_out: BTreeMap<String, &'static str>,
    findings: Vec<Hit>,
    /// Against the configuration's pins, if there is one.
    changes: Option<BTreeMap<String, Change>>,
    /// Of every tool that has one, pinned or not.
    #[serde(skip)]
    digests: BTreeMap<String, String>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Change {
    New,
    Changed,
    Gone,
}

impl Listing {
    pub fn add_page(&mut self, page: Value, endpoint: &Endpoint) -> Result<()> {
        ensure!(
            rpc::tool_lists(page).next().is_some(),
            "the answer holds no list of tools"
        );
        for definition in rpc::tool_lists(page).flat_map(|(_, list)| list.elements()) {
            let name = rpc::tool_name(definition).filter(|name| is_plain(name));
            let verdict = name.ok_or("a name that is missing or not plain cannot be pinned");
            if let Err(reason) = verdict.and_then(|name| self.add_tool(name, definition, endpoint))
            {
                let name = name.unwrap_or(WITHHELD);
                self.pins.remove(name);
                self.left_out.insert(name.into(), reason);
            }
            ensure!(
                self.pins.len() + self.left_out.len() <= MAX_TOOLS,
                "more than {MAX_TOOLS} tools"
            );
        }
        Ok(())
    }

    fn add_tool(
        &mut self,
        name: &str,
        definition: Value,
        endpoint: &Endpoint,
    ) -> Result<(), &'static str> {
        let digest = pins::digest(definition).ok_or("its definition nests too deep")?;
        if let Some(earlier) = self.digests.get(name) {
            let differs = "it is listed with two definitions; if they differ by revision, choose a --protocol";
            return if *earlier == digest {
                Ok(())
            } else {
                Err(differs)
            };
        }
        self.digests.insert(name.into(), digest.clone());
        let inspection = Inspection::of_json(&endpoint.scanner, definition, Carrier::Definition);
        let complete = inspection.complete;
        let scope = Scope {
            direction: Direction::Response,
            method: Some(rpc::TOOLS_LIST),
            tool: Some(name),
        };
        let mut found = hits(inspection, endpoint, scope);
        found
            .iter_mut()
            .for_each(|hit| hit.tool = Some(name.into()));
        if !found.is_empty() {
            self.findings.append(&mut found);
            return Err(
                "a detector matches its definition; if that is harmless, add an exception and give --config",
            );
        }
        if !complete {
            return Err("its definition could not be fully inspected");
        }
        if !self.left_out.contains_key(name) {
            self.pins.insert(name.into(), digest);
        }
        Ok(())
    }

    pub fn compare(&mut self, approved: &BTreeMap<String, String>) {
        let names: BTreeSet<_> = approved.keys().chain(self.digests.keys()).collect();
        let changes = names.into_iter().filter_map(|name| {
            let change = match (approved.get(name), self.digests.get(name)) {
                (None, _) => Change::New,
                (_, None) => Change::Gone,
                (Some(old), Some(new)) if hex_of(old).eq_ignore_ascii_case(hex_of(new)) => {
                    return None;
                }
                _ => Change::Changed,
            };
            Some((name.clone(), change))
        });
        self.changes = Some(changes.collect());
    }

    pub fn needs_attention(&self) -> bool {
        !self.left_out.is_empty()
            || self
                .changes
                .as_ref()
                .is_some_and(|changes| !changes.is_empty())
    }
}

fn hex_of(digest: &str) -> &str {
    digest.trim_start_matches("sha256:")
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
