//! Chooses the alternatives that are worth trying at a word.
