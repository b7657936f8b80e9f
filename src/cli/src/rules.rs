//! `rules`: the detectors.

use std::fmt;

use anyhow::Result;
use serde::Serialize;

use crate::table::Table;
use crate::{Status, output, policy};

/// List the detectors
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    policy: policy::Args,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Rules<'a> {
    rules: Vec<Rule<'a>>,
}

#[derive(Serialize)]
struct Rule<'a> {
    id: &'a str,
    description: &'a str,
}

pub fn run(args: &Args) -> Result<Status> {
    args.policy.with_endpoint(|endpoint, _| {
        let mut rules: Vec<_> = (endpoint.scanner.rules())
            .map(|rule| Rule {
                id: rule.id,
                description: rule.description,
            })
            .collect();
        rules.sort_by_key(|rule| rule.id);
        output::print_as(args.json, &Rules { rules })?;
        Ok(Status::Fine)
    })
}

impl fmt::Display for Rules<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut table = Table::new(&[], &["id", "finds"]);
        for rule in &self.rules {
            table.push(&[], &[rule.id, rule.description]);
        }
        table.fmt(f)
    }
}
