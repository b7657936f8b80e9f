//! Who is calling, and the one place where that becomes a policy.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::rc::Rc;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::names::{exact_name, free_text, read_sha256};
use super::{Access, MAX_ENTRIES};
use crate::config::{self, ConfigError, Located, each, require};
use crate::host::Host;
use crate::wire::http::Headers;

/// The SHA-256 of a request's credential or, without one, of the client's address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Token(pub [u8; 32]);

impl Token {
    /// The token of the current request.
    pub fn of(host: &impl Host, headers: Headers) -> Self {
        if let Some(token) = headers.token() {
            return Self(Sha256::digest(token).into());
        }
        let address = host.client_address();
        let socket = str::from_utf8(&address)
            .ok()
            .and_then(|text| text.parse::<SocketAddr>().ok());
        // No header holds a NUL, so a token cannot pose as an address.
        let hash = Sha256::new_with_prefix([0]);
        let hash = match socket.map(|socket| socket.ip().to_canonical()) {
            Some(std::net::IpAddr::V4(ip)) => hash.chain_update(ip.octets()),
            Some(std::net::IpAddr::V6(ip)) => hash.chain_update(ip.octets()),
            None => hash.chain_update(address),
        };
        Self(hash.finalize().into())
    }

    /// The first 16 digits of the hash.
    pub fn fingerprint(&self) -> String {
        hex::encode(self.0.first_chunk::<8>().unwrap_or(&[0; 8]))
    }
}

/// A name and the policy that goes with it.
pub struct Caller {
    /// Absent for the endpoint's own policy, which holds for everyone else.
    pub name: Option<String>,
    /// What the caller may do.
    pub access: Access,
}

/// An endpoint's callers.
pub(super) struct Callers {
    named: Vec<(Identity, Rc<Caller>)>,
    others: Rc<Caller>,
    jwt_metadata_key: String,
}

impl Callers {
    pub fn compile(mcp: &config::Mcp) -> Result<Self, ConfigError> {
        let access = Access::compile(mcp)?;
        let named = each(&mcp.callers, MAX_ENTRIES, |caller| {
            let name = exact_name(&caller.name).at("name")?;
            let namesakes = mcp.callers.iter().filter(|other| other.name == name);
            require(namesakes.count() == 1, "is given to two callers").at("name")?;
            let compiled = Caller {
                name: Some(name.into()),
                access: access.overridden_by(caller)?,
            };
            Ok((
                Identity::compile(&caller.identity).at("match")?,
                Rc::new(compiled),
            ))
        });
        Ok(Self {
            named: named.at("callers")?,
            others: Rc::new(Caller { name: None, access }),
            jwt_metadata_key: free_text(&mcp.jwt_metadata_key)
                .at("jwt_metadata_key")?
                .into(),
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Caller> {
        self.named
            .iter()
            .map(|(_, caller)| &**caller)
            .chain([&*self.others])
    }

    /// The first caller that matches. The host is asked only for what a candidate needs.
    pub fn resolve(&self, host: &impl Host, token: Token) -> &Rc<Caller> {
        let claims = LazyCell::new(|| {
            host.verified_claims(&self.jwt_metadata_key)
                .unwrap_or_default()
        });
        let certificate = LazyCell::new(|| host.mtls_identities());
        let found = self.named.iter().find(|(identity, _)| {
            identity.token.is_none_or(|wanted| wanted == token)
                && identity
                    .claims
                    .iter()
                    .all(|(name, wanted)| has_claim(&claims, name, wanted))
                && identity
                    .mtls
                    .as_ref()
                    .is_none_or(|wanted| certificate.contains(wanted))
        });
        found.map_or(&self.others, |(_, caller)| caller)
    }
}

struct Identity {
    token: Option<Token>,
    claims: BTreeMap<String, Value>,
    mtls: Option<Vec<u8>>,
}

impl Identity {
    fn compile(identity: &config::CallerMatch) -> Result<Self, ConfigError> {
        let config::CallerMatch {
            token_sha256,
            claims,
            mtls_identity,
        } = identity;
        let is_given = token_sha256.is_some() || !claims.is_empty() || mtls_identity.is_some();
        require(is_given, "needs token_sha256, claims or mtls_identity")?;
        for (name, wanted) in claims {
            let is_scalar = wanted.is_string() || wanted.is_number() || wanted.is_boolean();
            require(is_scalar, "must be a string, a number, true or false")
                .at(name)
                .at("claims")?;
        }
        Ok(Self {
            token: token_sha256
                .as_deref()
                .map(read_sha256)
                .transpose()
                .at("token_sha256")?
                .map(Token),
            claims: claims.clone(),
            mtls: mtls_identity
                .as_deref()
                .map(free_text)
                .transpose()
                .at("mtls_identity")?
                .map(Into::into),
        })
    }
}

fn has_claim(claims: &Value, name: &str, wanted: &Value) -> bool {
    // Envoy keeps every number as a float.
    let equals = |value: &Value| {
        value == wanted || value.as_f64().is_some_and(|n| Some(n) == wanted.as_f64())
    };
    match if name.starts_with('/') {
        claims.pointer(name)
    } else {
        claims.get(name)
    } {
        Some(Value::Array(values)) => values.iter().any(equals),
        Some(Value::String(scopes)) if matches!(name, "scope" | "scp") => {
            wanted == scopes || scopes.split(' ').any(|scope| wanted == scope)
        }
        value => value.is_some_and(equals),
    }
}
