//! Lines and columns, as editors count them.

use std::fmt;

use serde::Serialize;

/// Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// Walks forward through a text, so that any number of ascending offsets takes one pass.
pub struct Cursor<'a> {
    text: &'a [u8],
    offset: usize,
    position: Position,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let position = Position { line: 1, column: 1 };
        Self {
            text,
            offset: 0,
            position,
        }
    }

    pub fn advance_to(&mut self, offset: usize) -> Position {
        let mut passed = self.text.get(self.offset..offset).unwrap_or_default();
        self.offset += passed.len();
        if let Some(last) = memchr::memrchr(b'\n', passed) {
            self.position.line += memchr::memchr_iter(b'\n', passed).count();
            self.position.column = 1;
            passed = passed.get(last + 1..).unwrap_or_default();
        }
        self.position.column += String::from_utf8_lossy(passed).chars().count();
        self.position
    }
}
