//! Reads the claims that Envoy's `jwt_authn` filter verified.
//!
//! Asked for one claim, Envoy gives bytes without their type. The metadata as a whole is protobuf,
//! in which a list cannot be taken for a string.

use std::collections::BTreeMap;

use prost::Message;
use prost_types::value::Kind;
use serde_json::Value;

const JWT_AUTHN: &str = "envoy.filters.http.jwt_authn";

/// The part of `envoy.config.core.v3.Metadata` that is needed.
#[derive(Message)]
struct Metadata {
    #[prost(btree_map = "string, message", tag = "1")]
    filter_metadata: BTreeMap<String, prost_types::Struct>,
}

/// The token's payload under `key` in a request's serialised dynamic metadata.
pub fn verified(metadata: &[u8], key: &str) -> Option<Value> {
    let mut metadata = Metadata::decode(metadata).ok()?;
    metadata
        .filter_metadata
        .get_mut(JWT_AUTHN)?
        .fields
        .remove(key)
        .map(to_json)
}

/// Recursion is bounded by the decoder's own limit on depth.
fn to_json(value: prost_types::Value) -> Value {
    match value.kind {
        Some(Kind::StringValue(text)) => text.into(),
        Some(Kind::NumberValue(number)) => number.into(),
        Some(Kind::BoolValue(flag)) => flag.into(),
        Some(Kind::ListValue(list)) => list.values.into_iter().map(to_json).collect(),
        Some(Kind::StructValue(object)) => object
            .fields
            .into_iter()
            .map(|(name, value)| (name, to_json(value)))
            .collect(),
        Some(Kind::NullValue(_)) | None => Value::Null,
    }
}
