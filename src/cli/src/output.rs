//! All that reaches the terminal. Logs, files and servers are hostile: their text goes through
//! [`visible`] or [`json`], so that it cannot move the cursor, reorder a line or hide.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use serde::Serialize;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = PLAIN.bold();
pub const DIM: Style = PLAIN.dimmed();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();

/// The Hangul fillers and the empty Braille cell count as printable, but show nothing.
const BLANK_GLYPHS: [char; 5] = ['\u{115f}', '\u{1160}', '\u{2800}', '\u{3164}', '\u{ffa0}'];

/// Writes to standard output, in colour if that is a terminal.
pub fn print(text: impl Display) -> Result<()> {
    match anstream::stdout().write_all(text.to_string().as_bytes()) {
        // The reader has seen enough, as `head` does. The exit status still tells the result.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Writes `value` as JSON if the user asked for that, and for people otherwise.
pub fn print_as(as_json: bool, value: &(impl Serialize + Display)) -> Result<()> {
    if as_json {
        print(json(value)?)
    } else {
        print(value)
    }
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn note(text: impl Display) {
    let _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

pub fn complain(problem: &str) {
    note(format_args!(
        "{ERROR}error:{ERROR:#} {}\n",
        visible(problem)
    ));
}

/// Indented JSON and a newline, with invisible characters as `\u` escapes.
pub fn json(value: &impl Serialize) -> Result<String> {
    let mut text = String::new();
    for c in serde_json::to_string_pretty(value)?.chars() {
        if c == '\n' || is_visible(c) {
            text.push(c);
        } else {
            let mut units = [0; 2];
            let units = c.encode_utf16(&mut units).iter();
            text.extend(units.map(|unit| format!("\\u{unit:04x}")));
        }
    }
    Ok(text + "\n")
}

/// `text` with its control, formatting and other invisible characters spelled out.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_visible(c) {
            shown.push(c);
        } else if BLANK_GLYPHS.contains(&c) {
            shown.extend(c.escape_unicode());
        } else {
            shown.extend(c.escape_debug());
        }
    }
    shown
}

fn is_visible(c: char) -> bool {
    matches!(c, ' '..='~') || (c.escape_debug().len() == 1 && !BLANK_GLYPHS.contains(&c))
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 event`, `2,000 events`.
pub fn counted(number: u64, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(number))
}
