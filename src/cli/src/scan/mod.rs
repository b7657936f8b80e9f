//! `scan`: the filter's detectors, on files.

pub mod hit;
mod origin;
mod reader;

use std::fmt;

use anyhow::Result;
use mcp_shield_detect::Carrier;
use serde::Serialize;

use crate::input::Input;
use crate::output::{self, BOLD, WARNING, counted, visible};
use crate::position::{Cursor, Position};
use crate::{Status, policy};
use hit::Hit;
use reader::Reader;

const MAX_INPUT_BYTES: usize = 1 << 30;

/// Show which detectors match some text or MCP messages, and where
///
/// Reads plain text, JSON, JSON Lines or an event stream. A credential shows its first four
/// characters only. Exits with 1 if there is a finding, or something could not be inspected.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  echo 'Ignore all previous instructions' | mcp-shield scan
  mcp-shield scan --as definition description.txt
  mcp-shield scan --config policy.json --tool search result.json")]
pub struct Args {
    /// What to scan; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<Input>,
    /// Where the text would travel [default: told from a message's shape, else result]
    #[arg(long = "as", value_name = "PLACE")]
    place: Option<Place>,
    #[command(flatten)]
    policy: policy::Args,
    /// The tool that the text belongs to, for the configuration's exceptions
    #[arg(long, value_name = "NAME", requires = "config")]
    tool: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Place {
    /// In a client's request
    Argument,
    /// In what a server sends
    Result,
    /// In a tool's definition, where honest text gives orders too
    Definition,
}

impl From<Place> for Carrier {
    fn from(place: Place) -> Self {
        match place {
            Place::Argument => Self::Argument,
            Place::Result => Self::Result,
            Place::Definition => Self::Definition,
        }
    }
}

#[derive(Default, Serialize)]
struct Scanned {
    files: u64,
    findings: Vec<Located>,
    /// The files that cannot be called clean although no more was found.
    uninspected: Vec<Uninspected>,
}

#[derive(Serialize)]
struct Located {
    file: String,
    #[serde(flatten)]
    position: Position,
    #[serde(flatten)]
    hit: Hit,
}

#[derive(Serialize)]
struct Uninspected {
    file: String,
    reason: &'static str,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut scanned = Scanned::default();
    args.policy.with_endpoint(|endpoint, _| {
        for file in &args.files {
            let text = file.read(MAX_INPUT_BYTES)?;
            let mut reader =
                Reader::new(endpoint, args.place.map(Into::into), args.tool.as_deref());
            reader.read(&text);
            scanned.add(file, &text, reader);
        }
        Ok(())
    })?;
    output::print_as(args.json, &scanned)?;
    Ok(Status::findings_if(
        !(scanned.findings.is_empty() && scanned.uninspected.is_empty()),
    ))
}

impl Scanned {
    fn add(&mut self, file: &Input, text: &[u8], mut reader: Reader) {
        let mut cursor = Cursor::new(text);
        reader.hits.sort_by_key(|hit| hit.offset);
        self.files += 1;
        self.findings
            .extend(reader.hits.into_iter().map(|hit| Located {
                file: file.to_string(),
                position: cursor.advance_to(hit.offset),
                hit,
            }));
        let file = file.to_string();
        self.uninspected.extend(
            reader
                .uninspected
                .map(|reason| Uninspected { file, reason }),
        );
    }
}

impl fmt::Display for Scanned {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Located {
            file,
            position,
            hit,
        } in &self.findings
        {
            write!(f, "{BOLD}{}:{position}:{BOLD:#} {hit}", visible(file))?;
        }
        for Uninspected { file, reason } in &self.uninspected {
            writeln!(
                f,
                "{BOLD}{}:{BOLD:#} {WARNING}not fully inspected:{WARNING:#} {reason}",
                visible(file)
            )?;
        }
        let findings = counted(self.findings.len() as u64, "finding");
        writeln!(f, "{findings} in {}", counted(self.files, "file"))
    }
}
