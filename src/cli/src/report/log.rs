//! Finds the filter's entries in a log.
//!
//! Envoy, Docker, Kubernetes and log shippers each put their own text around a line, or quote it
//! in a JSON string. So no format is parsed: an entry is whatever follows the filter's marker,
//! unquoted as often as it was quoted.

use std::io::{BufRead, BufReader, Read};
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use mcp_shield_core::events::{self, Suppressed};
use memchr::memmem::Finder;
use serde::de::DeserializeOwned;

use super::record::Record;

/// A longer line, such as an export as one JSON array, is read in pieces of this size.
const PIECE_BYTES: u64 = 1 << 20;
const MAX_ENTRY_BYTES: usize = 256 << 10;
/// Envoy's JSON format, inside Docker's, inside a log shipper's.
const MAX_QUOTINGS: u8 = 3;
const READ_BUFFER_BYTES: usize = 256 << 10;
/// Rotated logs are often packed, and one among others would pass for a log without events.
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

static MARKER: LazyLock<Finder> =
    LazyLock::new(|| Finder::new(&[events::MARKER, "{"].concat()).into_owned());
static PROTOCOL: LazyLock<Finder> = LazyLock::new(|| Finder::new("HTTP/"));

pub enum Entry {
    Event(Box<Record>),
    /// The filter left this many events out during a flood.
    Suppressed {
        time: Timestamp,
        events: u64,
    },
    /// The marker, followed by something cut short or damaged.
    Unreadable,
    /// The marker, where a client may have put it.
    InAccessLog,
}

/// Hands each entry to `found`, and returns the number of lines.
pub fn read(log: impl Read, mut found: impl FnMut(Entry)) -> Result<u64> {
    let mut log = BufReader::with_capacity(READ_BUFFER_BYTES, log);
    ensure!(
        !log.fill_buf()?.starts_with(GZIP_MAGIC),
        "it is compressed; pipe it in through `zcat`"
    );
    let (mut line, mut lines) = (Vec::new(), 0);
    loop {
        let read = (&mut log).take(PIECE_BYTES).read_until(b'\n', &mut line)?;
        if line.is_empty() {
            return Ok(lines);
        }
        let has_ended = line.ends_with(b"\n") || (read as u64) < PIECE_BYTES;
        let ready = if has_ended {
            line.len()
        } else {
            safe_cut(&line)
        };
        read_piece(line.drain(..ready).as_slice(), &mut found);
        lines += u64::from(has_ended);
    }
}

/// Where to cut an unfinished line, so that its last entry or marker stays whole for the next piece.
fn safe_cut(line: &[u8]) -> usize {
    let tail = line.len().saturating_sub(MAX_ENTRY_BYTES);
    let last_marker = MARKER
        .find_iter(line.get(tail..).unwrap_or_default())
        .last();
    let before_half_a_marker = line.len().saturating_sub(MARKER.needle().len());
    last_marker.map_or(before_half_a_marker, |marker| tail + marker)
}

fn read_piece(piece: &[u8], found: &mut impl FnMut(Entry)) {
    match MARKER
        .find(piece)
        .and_then(|marker| piece.split_at_checked(marker))
    {
        Some((before, _)) if is_access_log(before) => found(Entry::InAccessLog),
        Some((_, rest)) => find_entries(rest, 0, found),
        None => {}
    }
}

/// Container logs mix in the access log, where a client's `User-Agent` could pose as an entry.
/// Such a line names its protocol first.
fn is_access_log(line_start: &[u8]) -> bool {
    PROTOCOL.find(line_start).is_some()
}

fn find_entries(mut text: &[u8], quotings: u8, found: &mut impl FnMut(Entry)) {
    while let Some(marker) = MARKER.find(text) {
        let brace = marker + MARKER.needle().len() - 1;
        let object = text.get(brace..).unwrap_or_default();
        let end = if object.starts_with(b"{\\") && quotings < MAX_QUOTINGS {
            let quoted = rest_of_string(text.get(marker..).unwrap_or_default());
            match unquote(quoted) {
                Some(inner) => find_entries(inner.as_bytes(), quotings + 1, found),
                None => found(Entry::Unreadable),
            }
            marker + quoted.len()
        } else {
            let (entry, length) = parse_entry(object).unwrap_or((Entry::Unreadable, 0));
            found(entry);
            brace + length
        };
        text = text.get(end..).unwrap_or_default();
    }
}

/// The entry that `text` starts with, and its length.
fn parse_entry(text: &[u8]) -> Option<(Entry, usize)> {
    let text = text.get(..MAX_ENTRY_BYTES).unwrap_or(text);
    if let Some((event, length)) = leading_json(text) {
        return Some((Entry::Event(Box::new(Record::new(event)?)), length));
    }
    let (notice, length): (Suppressed, _) = leading_json(text)?;
    let (time, events) = (notice.time.parse().ok()?, notice.suppressed);
    Some((Entry::Suppressed { time, events }, length))
}

fn leading_json<T: DeserializeOwned>(text: &[u8]) -> Option<(T, usize)> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter();
    Some((values.next()?.ok()?, values.byte_offset()))
}

/// From inside a JSON string up to its closing quote. `--log-format-escaped` has no such quote,
/// and ends with the line.
fn rest_of_string(text: &[u8]) -> &[u8] {
    let mut escaped = false;
    let length = text.iter().position(|&byte| {
        let ends = !escaped && (byte == b'"' || byte.is_ascii_control());
        escaped = !escaped && byte == b'\\';
        ends
    });
    length.and_then(|length| text.get(..length)).unwrap_or(text)
}

fn unquote(quoted: &[u8]) -> Option<String> {
    serde_json::from_slice(&[b"\"", quoted, b"\""].concat()).ok()
}
