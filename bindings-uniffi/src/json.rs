//! Values without a fixed shape cross as JSON text, and records through their JSON shape, which both sides share.

use agentcore::{Error, ErrorKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::error::Result;

/// JSON text.
pub struct Json(pub String);

uniffi::custom_newtype!(Json, String);

impl Json {
    pub fn parse<T: DeserializeOwned>(&self, what: &str) -> agentcore::Result<T> {
        agentcore::parse_json(what, &self.0)
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self(value.to_string())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.parse::<Value>("a field that holds JSON").map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::from)
    }
}

/// A host's record as JSON. `what` names it in the error.
pub fn to_value(what: &str, record: impl Serialize) -> Result<Value> {
    Ok(serde_json::to_value(record).map_err(|error| Error::invalid_input(format!("{what}: {error}")))?)
}

/// A host's record as the core's type. `what` names it in the error.
pub fn to_core<T: DeserializeOwned>(what: &str, record: impl Serialize) -> Result<T> {
    Ok(agentcore::from_json(what, to_value(what, record)?)?)
}

pub fn to_host<T: DeserializeOwned>(result: impl Serialize) -> Result<T> {
    let record = serde_json::to_value(result).and_then(serde_json::from_value);
    Ok(record.map_err(|error| Error::new(ErrorKind::Internal, error))?)
}

/// Text as a JSON string, with its quotes.
#[uniffi::export]
fn json_quote(text: String) -> Json {
    Value::from(text).into()
}

/// The value at a JSON Pointer, such as "/tool_input/command": a string as its text, anything else as JSON, and null if
/// it is null or missing.
#[uniffi::export]
fn json_get(json: Json, pointer: String) -> Result<Option<String>> {
    Ok(agentcore::json_get(&json.0, &pointer)?)
}
