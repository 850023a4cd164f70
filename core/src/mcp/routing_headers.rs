//! `Mcp-Name` and `Mcp-Param-*`, which repeat parts of a request so that a gateway need not read its body.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::wire;

const MARK: &str = "x-mcp-header";

/// An argument that is repeated in a header.
#[derive(PartialEq)]
pub(super) struct Mirror {
    /// The keys that lead to it.
    path: Vec<String>,
    header: HeaderName,
}

/// `path` is `None` below anything but `properties`, where no mark may stand.
fn collect(schema: &Value, path: Option<&[String]>, found: &mut Vec<Mirror>) -> Result<(), String> {
    if let Some(mark) = schema.get(MARK) {
        let name = mark.as_str().filter(|name| !name.is_empty());
        let header = name.and_then(|name| HeaderName::try_from(format!("mcp-param-{name}")).ok());
        let header = header.filter(|_| found.len() < crate::limits::HEADERS);
        let header = header.filter(|header| found.iter().all(|mirror| mirror.header != header));
        let is_plain = matches!(schema["type"].as_str(), Some("string" | "integer" | "boolean"));
        let mirror = header.zip(path.filter(|path| is_plain && !path.is_empty()));
        let (header, path) = mirror.ok_or(format!("an {MARK} of its schema is not valid"))?;
        found.push(Mirror { path: path.to_vec(), header });
    }
    schema.as_array().into_iter().flatten().try_for_each(|item| collect(item, None, found))?;
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let mut named = value.as_object().into_iter().flatten();
        match &**keyword {
            "properties" => named.try_for_each(|(name, property)| {
                collect(property, path.map(|path| [path, std::slice::from_ref(name)].concat()).as_deref(), found)
            })?,
            "$defs" | "definitions" | "dependentSchemas" | "patternProperties" => {
                named.try_for_each(|(_, schema)| collect(schema, None, found))?
            }
            "const" | "default" | "dependentRequired" | "enum" | "examples" => {}
            _ => collect(value, None, found)?,
        }
    }
    Ok(())
}

pub(super) fn mirrors(schema: &Value) -> Result<Vec<Mirror>, String> {
    let mut found = Vec::new();
    collect(schema, Some(&[]), &mut found).map(|()| found)
}

fn encode(value: &Value) -> Option<HeaderValue> {
    let text = (value.is_string() || value.is_number() || value.is_boolean()).then(|| wire::spell(value))?;
    let looks_encoded = text.starts_with("=?base64?") && text.ends_with("?=");
    let is_bare = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.trim() == text && !looks_encoded;
    HeaderValue::try_from(if is_bare { text } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) }).ok()
}

pub(super) fn of_request(params: &Value, mirrors: &[Mirror]) -> HeaderMap {
    let name = params.get("name").or(params.get("uri")).and_then(encode);
    let mirrored = mirrors.iter().filter_map(|Mirror { path, header }| {
        Some((header.clone(), encode(path.iter().fold(&params["arguments"], |value, key| &value[key]))?))
    });
    name.map(|name| (HeaderName::from_static("mcp-name"), name)).into_iter().chain(mirrored).collect()
}
