//! `mcp-shield`: the filter's own core, called from a terminal.

mod check;
mod input;
mod output;
mod pin;
mod policy;
mod position;
mod report;
mod rules;
mod scan;
mod schema;
mod table;

use std::process::ExitCode;

use clap::Parser;

/// Checks MCP Shield configurations, scans text, pins tools and sums up the filter's events.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 if all is fine, 1 if there are findings, 2 if the command could not do its work."
)]
enum Command {
    Check(check::Args),
    Scan(scan::Args),
    Rules(rules::Args),
    /// Print the configuration's JSON Schema, for editors
    Schema,
    Pin(pin::Args),
    Report(report::Args),
}

/// How a command that did its work ends.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    Fine = 0,
    Findings = 1,
}

impl Status {
    fn findings_if(found: bool) -> Self {
        if found { Self::Findings } else { Self::Fine }
    }
}

/// The status that `clap` also uses for a bad command line.
const MISUSE: u8 = 2;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Check(args) => check::run(&args),
        Command::Scan(args) => scan::run(&args),
        Command::Rules(args) => rules::run(&args),
        Command::Schema => schema::run(),
        Command::Pin(args) => pin::run(&args),
        Command::Report(args) => report::run(&args),
    };
    match outcome {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            output::complain(&format!("{error:#}"));
            ExitCode::from(MISUSE)
        }
    }
}
