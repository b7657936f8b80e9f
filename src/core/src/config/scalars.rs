//! Values that check themselves as they are read, so that an error says what is allowed.

use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "Value")]
pub struct Bounded<const MIN: u32, const MAX: u32>(pub u32);

impl<const MIN: u32, const MAX: u32> TryFrom<Value> for Bounded<MIN, MAX> {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        // As a float, since tools that pass JSON through protobuf write 256 as 256.0.
        let range = f64::from(MIN)..=f64::from(MAX);
        match value.as_f64() {
            Some(number) if range.contains(&number) && number.fract() == 0.0 => {
                Ok(Self(number as u32))
            }
            _ => Err(format!("must be a whole number from {MIN} to {MAX}")),
        }
    }
}

/// A setting of another kind of endpoint, accepted only as null, 0 or "".
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Empty;

impl TryFrom<Value> for Empty {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        if value.as_f64() == Some(0.0) || value.as_str() == Some("") {
            return Ok(Self);
        }
        Err("belongs to another kind of endpoint: leave it out, or give null, 0 or \"\"")
    }
}

/// One of an enum's words. Given a number or null, serde alone would not list the words.
struct Word<T>(T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Word<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            other => other.to_string(),
        };
        T::deserialize(text.into_deserializer()).map(Self)
    }
}

pub(super) fn word<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<T, D::Error> {
    Word::deserialize(from).map(|Word(word)| word)
}

pub(super) fn optional_word<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    from: D,
) -> Result<Option<T>, D::Error> {
    Ok(Option::deserialize(from)?.map(|Word(word)| word))
}

pub(super) fn words<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    Ok(Vec::deserialize(from)?
        .into_iter()
        .map(|Word(word)| word)
        .collect())
}

#[cfg(feature = "schema")]
mod schema {
    use std::borrow::Cow;

    use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

    impl<const MIN: u32, const MAX: u32> JsonSchema for super::Bounded<MIN, MAX> {
        fn schema_name() -> Cow<'static, str> {
            format!("From{MIN}To{MAX}").into()
        }

        fn inline_schema() -> bool {
            true
        }

        fn json_schema(_: &mut SchemaGenerator) -> Schema {
            json_schema!({"type": "integer", "minimum": MIN, "maximum": MAX})
        }
    }

    impl JsonSchema for super::Empty {
        fn schema_name() -> Cow<'static, str> {
            "Empty".into()
        }

        fn json_schema(_: &mut SchemaGenerator) -> Schema {
            json_schema!({"description": "Belongs to another kind of endpoint.", "enum": [0, ""]})
        }
    }
}
