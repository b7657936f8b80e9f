//! Finds prompt injection and credentials in text.
