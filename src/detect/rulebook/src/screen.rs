//! The first test that an alternative must pass, in a form that tests all of them at once.
//!
//! Each alternative is given one of 128 bits. Its anchor's words *want* that bit, and the words of
//! one of its other terms *have* it. The scanner gathers both sets over groups of words, and looks
//! closer only where a group wants a bit that a group in reach has. There a third term's bit is
//! tested too. Alternatives share bits, which costs time but no finding.

use serde::{Deserialize, Serialize};

/// Words that are screened together.
pub const GROUP: usize = 8;
/// The most groups away that a bit is looked for.
pub const REACH: usize = 4;
/// The bit that every group has. The bits below it are those of [`crate::Hiding`], which the groups
/// of a text have that was hidden in that way.
pub const ALWAYS: u8 = 7;
/// The bit that a group has if an `@` may follow in the same URL. The bits above it are dealt out.
pub const BEFORE_AT_SIGN: u8 = ALWAYS + 1;

/// The screen for the texts of one carrier.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Screen {
    /// Each alternative of this carrier, with the bit that its anchor wants and a second one that is
    /// tested once a word has passed.
    pub wants: Vec<(u16, [u8; 2])>,
    /// The bits that each term's words have.
    pub has: Vec<u128>,
    /// The bits that an `@` has, which stands for the address around it.
    pub at_sign: u128,
    /// The bits that are looked for in each group around a word's own, from first to last.
    pub looked_for: [u128; 2 * REACH + 1],
}
