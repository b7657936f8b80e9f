//! A JSON scanner that keeps what `serde_json` discards: byte spans, duplicate keys and the
//! spelling of numbers.
//!
//! One pass yields a flat list of nodes, and one buffer with every key and string decoded, laid
//! out as the detectors read it. No tree is built, and nothing recurses.

mod nesting;
mod parser;
mod path;
mod string;
mod value;

pub use nesting::Nesting;
pub use parser::{Dialect, Error, MAX_STRICT_DEPTH, MAX_VALUES, Parser};
pub use path::{PathCursor, Step};
pub use string::SourceOffsets;
pub use value::{Document, Value, same_ignoring_case};

/// What a [`Value`] is. Keys are strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `{…}`
    Object,
    /// `[…]`
    Array,
    /// `"…"`
    String,
    /// A number, which is never evaluated.
    Number,
    /// `true` or `false`
    Bool,
    /// `null`
    Null,
}

/// One value or key. Children follow their container, in source order.
#[derive(Clone, Copy, Debug)]
struct Node {
    kind: Kind,
    /// A lone surrogate was decoded as U+FFFD.
    lossy: bool,
    source_start: u32,
    source_end: u32,
    text_start: u32,
    text_end: u32,
    /// The index of the first node after this one and its children.
    next: u32,
}

/// Whether `byte` is white space to JSON.
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

/// How much JSON white space `bytes` starts with.
pub fn leading_space(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| is_space(byte)).count()
}
