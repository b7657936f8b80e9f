//! `check`: would the filter load this configuration, and does it mean what it says?

mod diagnostic;
mod hints;
mod warnings;

use std::fmt;

use anyhow::Result;
use mcp_shield_core::config::MAX_CONFIG_BYTES;
use serde::Serialize;

use crate::input::Input;
use crate::output::{self, ERROR, GOOD, WARNING, counted, visible};
use crate::{Status, policy};
use diagnostic::{Diagnostic, Source};
use warnings::Code;

/// Validate configurations, and warn of policies that mislead
///
/// Loads each file as the filter does, and points at the line of a fault. A valid file may still
/// get warnings. Exits with 1 if there is an error or a warning.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mcp-shield check policy.json
  mcp-shield check --allow log-mode policy.json
  yq -o json .spec.pluginConfig wasm-plugin.yaml | mcp-shield check -")]
pub struct Args {
    /// Configurations in JSON; `-` is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<Input>,
    /// Leave out warnings of this kind
    #[arg(long, value_name = "WARNING", value_delimiter = ',')]
    allow: Vec<Code>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Checked {
    files: Vec<Verdict>,
}

#[derive(Serialize)]
struct Verdict {
    file: String,
    valid: bool,
    diagnostics: Vec<Diagnostic>,
}

pub fn run(args: &Args) -> Result<Status> {
    let files = args.files.iter().map(|file| check(file, &args.allow));
    let checked = Checked {
        files: files.collect::<Result<_>>()?,
    };
    output::print_as(args.json, &checked)?;
    let found = checked
        .files
        .iter()
        .any(|file| !file.diagnostics.is_empty());
    Ok(Status::findings_if(found))
}

fn check(file: &Input, allowed: &[Code]) -> Result<Verdict> {
    let bytes = file.read(MAX_CONFIG_BYTES)?;
    let loaded = policy::load(&bytes);
    let source = Source(&bytes);
    let diagnostics = match &loaded {
        Ok((config, _)) => {
            let mut warnings = warnings::find(config);
            warnings.retain(|warning| !allowed.contains(&warning.code));
            source.warnings(warnings)
        }
        Err(error) => vec![source.error(error)],
    };
    Ok(Verdict {
        file: file.to_string(),
        valid: loaded.is_ok(),
        diagnostics,
    })
}

impl fmt::Display for Checked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for verdict in &self.files {
            let file = visible(&verdict.file);
            for diagnostic in &verdict.diagnostics {
                diagnostic.write(f, &file)?;
            }
            match verdict.diagnostics.len() as u64 {
                _ if !verdict.valid => writeln!(f, "{file}: {ERROR}invalid{ERROR:#}")?,
                0 => writeln!(f, "{file}: {GOOD}valid{GOOD:#}")?,
                n => writeln!(
                    f,
                    "{file}: valid, with {WARNING}{}{WARNING:#}",
                    counted(n, "warning")
                )?,
            }
        }
        Ok(())
    }
}
