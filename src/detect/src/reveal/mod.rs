//! Brings out the text that a piece encodes, disguises or hides, so that it is scanned in its turn.

mod codec;
mod encoded;
mod invisible;
mod markup;
mod respell;
mod spacing;

use std::ops::Range;

pub(crate) use encoded::is_inside_blob;

use crate::budget::Budget;
use crate::piece::Piece;
use crate::tables::Tables;
use crate::{STRING_END, is_end};

/// The work of writing a revealed string and scanning it, besides a unit for each byte.
const SEGMENT_COST: usize = 40;

/// One revealed string.
#[derive(Clone)]
pub(crate) struct Segment {
    /// Its bytes in the layer.
    pub bytes: Range<usize>,
    /// The bytes that it came from.
    pub origin: Range<usize>,
    /// The ways in which it was hidden.
    pub hiding: u8,
    /// Whether symbols were read as letters, which spoils any secret.
    pub is_guess: bool,
}

/// Revealed strings, in the form that the scanner takes.
#[derive(Default)]
pub(crate) struct Layer {
    pub text: Vec<u8>,
    pub segments: Vec<Segment>,
}

impl Layer {
    /// Where the text that is in no segment yet starts.
    fn open_start(&self) -> usize {
        self.segments.last().map_or(0, |last| last.bytes.end + 1)
    }

    /// Makes a segment of that text.
    fn close(&mut self, origin: Range<usize>, hiding: u8, budget: &Budget) {
        let bytes = self.open_start()..self.text.len();
        if !bytes.is_empty() {
            budget.spend(SEGMENT_COST + bytes.len());
            self.segments.push(Segment {
                bytes,
                origin,
                hiding,
                is_guess: false,
            });
            self.text.push(STRING_END);
        }
    }
}

/// What one piece revealed.
#[derive(Default)]
pub(crate) struct Revealed {
    /// Text that the piece does not hold in this form.
    pub decoded: Layer,
    /// Text that was scanned where it stands, and so reveals nothing further: what a person does
    /// not see, and words without their stray capitals.
    pub copies: Layer,
}

pub(crate) struct Revealer<'a> {
    pub tables: &'a Tables,
    pub piece: &'a Piece,
    pub budget: &'a Budget,
}

impl Revealer<'_> {
    /// Replaces the content of `revealed`. `styles` are the places of styles that hide.
    #[inline(never)]
    pub fn reveal(&self, styles: &[usize], revealed: &mut Revealed) {
        for layer in [&mut revealed.decoded, &mut revealed.copies] {
            layer.text.clear();
            layer.segments.clear();
        }
        self.encodings(&mut revealed.decoded);
        self.respellings(&mut revealed.decoded);
        self.recased(&mut revealed.copies);
        self.styled(styles, &mut revealed.copies);
        if !self.piece.folded.marks.is_empty() {
            self.smuggled(&mut revealed.decoded);
            self.marked_up(revealed);
        }
    }

    fn text(&self) -> &[u8] {
        self.piece.folded.text()
    }

    fn slice(&self, range: Range<usize>) -> &[u8] {
        self.text().get(range).unwrap_or_default()
    }

    /// `range`, up to the end of the string in which it starts.
    fn in_string(&self, range: Range<usize>) -> Range<usize> {
        let bytes = self.slice(range.start..range.end.min(self.text().len()));
        let length = memchr::memchr2(STRING_END, crate::KEY_END, bytes).unwrap_or(bytes.len());
        self.budget.spend(length / 8);
        range.start..range.start + length
    }

    fn close(&self, layer: &mut Layer, origin: &Range<usize>, hiding: u8) {
        layer.close(self.piece.folded.raw_span(origin), hiding, self.budget);
    }
}

/// Whether a decoded byte can be part of a text.
fn is_textual(byte: u8) -> bool {
    matches!(byte, b'\t' | b'\n' | b'\r' | 0x1B | b' '..) && !is_end(byte)
}
