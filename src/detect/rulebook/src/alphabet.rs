//! How each character reads once accents, styles and look-alikes are taken away.

use serde::{Deserialize, Serialize};

/// Characters in one page of the table.
pub(crate) const PAGE: usize = 64;

/// What a character folds to: up to three bytes, and then their number. They are never more than
/// the character's UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Folded(pub [u8; 4]);

impl Folded {
    /// A letter of a script that has no Latin reading. It stays, and is a word of its own.
    pub const KEPT: Folded = Folded([0, 0, 0, u8::MAX]);
    /// A character that takes no room on a screen. An accent also folds to nothing, but shows.
    pub const INVISIBLE: Folded = Folded([u8::MAX, 0, 0, 0]);

    /// The text that takes the character's place, unless it is kept.
    #[inline]
    pub fn text(&self) -> Option<&[u8]> {
        let [bytes @ .., length] = &self.0;
        bytes.get(..usize::from(*length))
    }
}

/// The folding of every character, in pages of which equal ones are stored once.
#[derive(Debug, Serialize, Deserialize)]
pub struct Alphabet {
    pub(crate) page_of: Vec<u8>,
    pub(crate) pages: Vec<Folded>,
}

impl Alphabet {
    /// Folds one character.
    #[inline]
    pub fn fold(&self, character: char) -> Folded {
        let code = character as usize;
        match self.page_of.get(code / PAGE) {
            Some(&page) => {
                let folded = self.pages.get(usize::from(page) * PAGE + code % PAGE);
                folded.copied().unwrap_or(Folded::KEPT)
            }
            None if (0xE_0000..0xE_1000).contains(&code) => Folded::INVISIBLE,
            None => Folded::KEPT,
        }
    }

    /// Folds a text, keeping its case.
    pub fn fold_text(&self, text: &str) -> String {
        let mut folded = String::new();
        for character in text.chars() {
            match self.fold(character).text() {
                Some(bytes) => folded.push_str(str::from_utf8(bytes).unwrap_or_default()),
                None => folded.push(character),
            }
        }
        folded
    }
}
