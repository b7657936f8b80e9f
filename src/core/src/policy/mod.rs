//! Who may do what: a configuration, checked and compiled for matching.

mod access;
mod arguments;
mod callers;
mod endpoint;
mod exceptions;
mod names;
pub mod pins;
pub mod route;
pub mod uri;

pub use access::Access;
pub(crate) use arguments::MAX_MATCHED_BYTES;
pub use callers::{Caller, Token};
pub use endpoint::Endpoint;
pub use exceptions::{Exceptions, Scope};
pub use names::{NameList, is_plain, read_sha256};

/// How many entries a list in the configuration may have, unless it has a limit of its own.
const MAX_ENTRIES: usize = 200;
