//! The detector's tables, and the compiler that makes them from rule files.
//!
//! The detector's build script runs the compiler, so the module holds the tables and no parser.

pub mod alphabet;
mod book;
#[cfg(feature = "compile")]
pub mod compile;
pub mod cue;
pub mod key;
mod lists;
pub mod screen;

pub use book::*;
pub use lists::{Lists, members};
