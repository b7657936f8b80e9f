//! MCP Shield's decisions, free of any host.
//!
//! A [`Shield`] is a compiled configuration. For each HTTP request it opens an [`Exchange`], which
//! is fed headers and body chunks and answers with what to send on. The time, shared data, the
//! peer's identity, logs and counters are all behind [`host::Host`].
//!
//! Imports point one way: `exchange` uses `policy`, `rate`, `inspect` and `events`, and those use
//! `wire` and `config`.

mod budget;
mod clean_lists;
pub mod config;
pub mod events;
pub mod exchange;
pub mod host;
pub mod inspect;
pub mod policy;
mod rate;
pub mod refusal;
mod shared_data;
mod shield;
pub mod wire;

pub use exchange::Exchange;
pub use shield::{Shield, Worker};
