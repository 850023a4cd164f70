//! Fills in what a handler sends: an http hook's headers, an MCP tool's input, a model hook's prompt. Each takes one
//! pass, so that no value is read as a placeholder.

use serde_json::Value;

use super::handler::{HttpHandler, ModelHandler, ToolHandler};
use crate::bundle;
use crate::wire::{self, Object};

const FRAMING_HEADERS: &[&str] = &["content-length", "transfer-encoding"];

/// Replaces `$NAME` and `${NAME}`.
fn expand_variables(text: &str, value_of: impl Fn(&str) -> String) -> String {
    let mut pieces = text.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let bare =
            || piece.split_at(piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len()));
        match piece.strip_prefix('{').and_then(|rest| rest.split_once('}')).unwrap_or_else(bare) {
            (name, rest) if name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') => {
                expanded.extend([&*value_of(name), rest])
            }
            _ => expanded.extend(["$", piece]),
        }
    }
    expanded
}

impl HttpHandler {
    /// `value_of` is asked only for variables that the hook lists; any other is empty.
    pub fn headers(&self, value_of: impl Fn(&str) -> Option<String>) -> impl Iterator<Item = (&str, String)> {
        let listed = move |name: &str| self.variables.iter().any(|own| own == name).then(|| value_of(name)).flatten();
        let sent = self.headers.iter().filter(|(name, _)| !FRAMING_HEADERS.contains(&&*name.to_lowercase()));
        sent.map(move |(name, value)| (&**name, expand_variables(value, |name| listed(name).unwrap_or_default())))
    }
}

fn fill(template: &Value, event: &Value) -> Value {
    let field = |path: &str| {
        let found = event.pointer(&format!("/{}", path.replace('.', "/")));
        Some(found.filter(|value| !value.is_null()).map(wire::spell).unwrap_or_default())
    };
    match template {
        Value::String(text) => bundle::expand(text, field).into(),
        Value::Array(items) => items.iter().map(|item| fill(item, event)).collect(),
        Value::Object(members) => members.iter().map(|(key, member)| (key.clone(), fill(member, event))).collect(),
        other => other.clone(),
    }
}

impl ToolHandler {
    /// With each `${tool_input.file_path}` and the like taken from `event`.
    pub fn input(&self, event: &Value) -> Object {
        self.input.iter().map(|(key, template)| (key.clone(), fill(template, event))).collect()
    }
}

impl ModelHandler {
    /// With the event's JSON in place of `$ARGUMENTS`, or else at the end.
    pub fn prompt(&self, event: &str) -> String {
        let pieces = || self.prompt.split(r"\$");
        let text = pieces().map(|piece| piece.replace("$ARGUMENTS", event)).collect::<Vec<_>>().join("$");
        if pieces().any(|piece| piece.contains("$ARGUMENTS")) { text } else { format!("{text}\n\nARGUMENTS: {event}") }
    }
}
