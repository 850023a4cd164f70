//! JSON as other languages write it.

use std::borrow::Cow;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Object, spell};
use crate::{Error, Result, limits};

fn escaped_unit(text: &[u8], at: usize) -> Option<u16> {
    let digits = text.get(at..at + 6)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// Replaces each escaped half of a surrogate pair with U+FFFD. JavaScript and Python write them when they cut an
/// emoji in two, and refusing the text could lose a deny.
pub(crate) fn mend_surrogates(text: &str) -> Cow<'_, str> {
    let mut mended = Cow::Borrowed(text);
    let mut resume = 0;
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        if at < resume {
            continue;
        }
        resume = at + 2;
        match (escaped_unit(text.as_bytes(), at), escaped_unit(text.as_bytes(), at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => resume = at + 12,
            (Some(0xD800..=0xDFFF), _) => mended.to_mut().replace_range(at..at + 6, r"\ufffd"),
            _ => {}
        }
    }
    mended
}

pub(crate) fn parse_lossy<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&mend_surrogates(text)))
}

/// Parses JSON text from a host. `what` names it in the error.
pub fn parse_json<T: DeserializeOwned>(what: &str, text: &str) -> Result<T> {
    parse_lossy(text).map_err(|error| {
        // Well-formed text is read once more, to name the key that is wrong.
        let located = error.is_data().then(|| from_json::<T>(what, parse_lossy(text).ok()?).err());
        located.flatten().unwrap_or_else(|| Error::invalid_input(format!("{what}: {error}")))
    })
}

/// Reads a host's JSON value as `T`. `what` names it in the error.
pub fn from_json<T: DeserializeOwned>(what: &str, value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| Error::invalid_input(format!("{what}: {error}")))
}

/// For hosts without a JSON library: the value at a JSON Pointer. A string comes as its text, and anything else as
/// JSON. `None` if it is null or missing.
pub fn json_get(json: &str, pointer: &str) -> Result<Option<String>> {
    if !pointer.is_empty() && !pointer.starts_with('/') {
        return Err(Error::invalid_input(format!("pointer: {pointer:?} must start with /")));
    }
    Ok(parse_json::<Value>("json", json)?.pointer(pointer).filter(|value| !value.is_null()).map(spell))
}

/// A host's number of seconds as a duration. `what` names it in the error.
pub fn seconds(what: &str, seconds: f64) -> Result<Duration> {
    let duration = (seconds >= 0.0).then(|| Duration::from_secs_f64(seconds.min(limits::FOR_EVER.as_secs_f64())));
    duration.ok_or_else(|| Error::invalid_input(format!("{what}: must be a number of seconds, and not negative")))
}

/// A value or an object that serializes with the keys of every object in order.
pub(crate) struct Sorted<'a, T>(pub &'a T);

impl Serialize for Sorted<'_, Object> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut members: Vec<_> = self.0.iter().map(|(key, value)| (key, Sorted(value))).collect();
        members.sort_unstable_by_key(|(key, _)| *key);
        serializer.collect_map(members)
    }
}

impl Serialize for Sorted<'_, Value> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(members) => Sorted(members).serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Sorted)),
            scalar => scalar.serialize(serializer),
        }
    }
}

/// In hex.
pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The same whatever the order of keys.
pub(crate) fn digest(value: Value) -> String {
    digest_of(&Sorted(&value))
}

/// For what is too large to copy. An object in it must be [`Sorted`].
pub(crate) fn digest_of(value: &impl Serialize) -> String {
    sha256(&serde_json::to_vec(value).expect("it holds only JSON values"))
}
