//! Reads the text that invisible characters spell.

use mcp_shield_rulebook::Hiding;

use super::{Layer, Revealer, is_textual};
use crate::piece::{Mark, Marked};

/// Fewer zero-width characters in a row spell nothing worth reading.
const MIN_BITS: usize = 48;

/// Tag characters mirror ASCII.
fn tag_byte(character: char) -> Option<u8> {
    matches!(character, '\u{E0009}'..='\u{E007E}').then_some(character as u8)
}

/// The 256 variation selectors can stand for the 256 bytes. Emoji use only the first 16.
fn selector_byte(character: char) -> Option<u8> {
    matches!(character, '\u{E0110}'..='\u{E01EF}').then(|| (character as u32 - 0xE_0100 + 16) as u8)
}

fn invisible(marked: &Marked) -> Option<char> {
    match marked.mark {
        Mark::Invisible(character) => Some(character),
        _ => None,
    }
}

impl Revealer<'_> {
    pub(super) fn smuggled(&self, layer: &mut Layer) {
        self.budget.spend(self.piece.folded.marks.len());
        self.spelled(tag_byte, Hiding::UnicodeTags, layer);
        self.spelled(selector_byte, Hiding::ZeroWidth, layer);
        let runs = self
            .piece
            .folded
            .marks
            .chunk_by(|one, next| one.at == next.at);
        runs.filter(|run| run.len() >= MIN_BITS)
            .for_each(|run| self.binary(run, layer));
    }

    /// Gathers each string's bytes, however they are scattered over it.
    fn spelled(&self, byte_of: fn(char) -> Option<u8>, hiding: Hiding, layer: &mut Layer) {
        let marks = self.piece.folded.marks.iter();
        let mut bytes = marks
            .filter_map(|it| Some((it, byte_of(invisible(it)?)?)))
            .peekable();
        while let Some(&(first, _)) = bytes.peek() {
            let string = self.in_string(first.at..self.text().len());
            let mut origin = first.raw.clone();
            while let Some((marked, byte)) = bytes.next_if(|(it, _)| it.at <= string.end) {
                layer.text.push(if is_textual(byte) { byte } else { b' ' });
                origin.end = marked.raw.end;
            }
            layer.close(origin, hiding.bit(), self.budget);
        }
    }

    /// Reads a run as bits. The top bit of ASCII is zero, so the first character is the zero.
    fn binary(&self, run: &[Marked], layer: &mut Layer) {
        let mut symbols = run.iter().filter_map(invisible);
        let (Some(first), Some(last), Some(zero)) = (run.first(), run.last(), symbols.next())
        else {
            return;
        };
        let Some(one) = symbols.find(|&symbol| symbol != zero) else {
            return;
        };
        let bits = run
            .iter()
            .filter_map(invisible)
            .filter(|symbol| [zero, one].contains(symbol));
        let mut byte = 0_u8;
        for (position, bit) in bits.enumerate() {
            byte = byte << 1 | u8::from(bit == one);
            if position % 8 == 7 {
                layer.text.push(if byte.is_ascii() && is_textual(byte) {
                    byte
                } else {
                    b'?'
                });
            }
        }
        layer.close(
            first.raw.start..last.raw.end,
            Hiding::ZeroWidth.bit(),
            self.budget,
        );
    }
}
