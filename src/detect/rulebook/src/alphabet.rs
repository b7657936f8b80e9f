//! How each character reads once accents, styles and look-alikes are taken away.

use serde::{Deserialize, Serialize};

/// Characters in one page of the table.
pub(crate) const PAGE: usize = 64;

/// What a character folds to. The result is never longer than the character's UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Folded {
    /// A letter of a script that has no Latin reading. It stays, and is a word of its own.
    Kept,
    /// A character that takes no room on a screen.
    Invisible,
    /// The first `.1` bytes of `.0`.
    Text([u8; 3], u8),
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
                folded.copied().unwrap_or(Folded::Kept)
            }
            None if (0xE_0000..0xE_1000).contains(&code) => Folded::Invisible,
            None => Folded::Kept,
        }
    }

    /// Folds a text, keeping its case.
    pub fn fold_text(&self, text: &str) -> String {
        let mut folded = String::new();
        for character in text.chars() {
            match self.fold(character) {
                Folded::Kept => folded.push(character),
                Folded::Invisible => {}
                Folded::Text(bytes, length) => {
                    let bytes = bytes.get(..usize::from(length)).unwrap_or_default();
                    folded.push_str(str::from_utf8(bytes).unwrap_or_default());
                }
            }
        }
        folded
    }
}
