//! Matches rules over concepts. Matching starts at an alternative's rarest term and works outwards,
//! reading only the words that the alternative can reach.

mod alternative;
mod mention;
mod phrase;
mod punctuation;
mod shape;
mod signs;
mod term;

use std::ops::Range;

pub(crate) use phrase::known_lengths;
pub(crate) use signs::{Evidence, Signs, Tally};

use crate::Carrier;
use crate::budget::Budget;
use crate::piece::{Piece, Words};
use crate::tables::Tables;

/// Where something matched. A place between two words has `first == end`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hit {
    /// The first word.
    pub first: usize,
    /// The word after the last.
    pub end: usize,
    /// The first byte.
    pub from: usize,
    /// The byte after the last.
    pub to: usize,
}

impl Hit {
    pub fn bytes(self) -> Range<usize> {
        self.from..self.to
    }

    fn with(self, other: Hit) -> Hit {
        Hit {
            first: self.first.min(other.first),
            end: self.end.max(other.end),
            from: self.from.min(other.from),
            to: self.to.max(other.to),
        }
    }
}

/// Says whether a hit will do. A search goes on until one does.
type Accept<'a> = &'a mut dyn FnMut(Hit) -> bool;

/// Matches concepts in one piece.
pub(crate) struct Matcher<'a> {
    tables: &'a Tables,
    text: &'a [u8],
    words: &'a Words,
    budget: &'a Budget,
    carrier: Carrier,
}

impl<'a> Matcher<'a> {
    pub fn new(tables: &'a Tables, piece: &'a Piece, budget: &'a Budget, carrier: Carrier) -> Self {
        Matcher {
            tables,
            text: piece.folded.text(),
            words: &piece.words,
            budget,
            carrier,
        }
    }

    #[inline]
    fn slice(&self, range: Range<usize>) -> &'a [u8] {
        self.text.get(range).unwrap_or_default()
    }

    #[inline]
    fn before(&self, at: usize) -> &'a [u8] {
        self.slice(0..at)
    }

    #[inline]
    fn after(&self, at: usize) -> &'a [u8] {
        self.slice(at..self.text.len())
    }

    /// The hit that starts with word `first` and covers `bytes`.
    fn hit(&self, first: usize, bytes: Range<usize>) -> Hit {
        Hit {
            first,
            end: self.words.first_from(bytes.end).max(first),
            from: bytes.start,
            to: bytes.end,
        }
    }
}
