//! What the core needs from its surroundings. Each call may be costly, and is made only on demand.

pub mod fake;

/// What is left for access logs and later filters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// The token's fingerprint.
    Token,
    /// The JSON-RPC method.
    Method,
    /// The tool.
    Tool,
    /// `allowed`, `logged`, `redacted` or `blocked`.
    Verdict,
}

/// The proxy, or a stand-in for it.
pub trait Host {
    /// Milliseconds since 1970.
    fn now_ms(&self) -> u64;

    /// Bytes that a client cannot guess.
    fn random(&self) -> [u8; 16];

    /// The client's address, with or without a port.
    fn client_address(&self) -> Vec<u8>;

    /// The claims that `jwt_authn` verified and stored under `metadata_key`.
    fn verified_claims(&self, metadata_key: &str) -> Option<serde_json::Value>;

    /// The names in the client's certificate, if the connection is mutual TLS.
    fn mtls_identities(&self) -> Vec<Vec<u8>>;

    /// A value that all workers share, and its version if it exists.
    fn load(&self, key: &str) -> (Vec<u8>, Option<u32>);

    /// Writes a shared value, unless another worker has since `version` was loaded.
    fn store(&self, key: &str, value: &[u8], version: Option<u32>) -> bool;

    /// Creates a counter, or finds it by name.
    fn define_counter(&self, name: &str) -> Option<u32>;

    /// Adds a positive amount to a counter.
    fn add_to_counter(&self, id: u32, amount: u32);

    /// Writes one line at level `warn`.
    fn warn(&self, line: &str);

    /// Sets filter state on the current request.
    fn set_state(&self, state: State, value: &str);
}
