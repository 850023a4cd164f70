//! From bytes to messages. `rmcp` drops an answer that it cannot parse, which leaves the call waiting for ever, so here
//! each is repaired, or fails the one request that it answers.

use serde_json::Value;

use super::Inbox;
use crate::mcp::fault::Fault;
use crate::wire;

/// How near to an end of a message its id is looked for, when it cannot be parsed.
pub(in crate::mcp) const EDGE_BYTES: usize = 96;

/// The id of an answer that cannot be parsed. Serializers put it before the result or at the very end.
pub(in crate::mcp) fn id_in(text: &str) -> Option<i64> {
    let number_after = |part: &str| {
        let value = part.rsplit_once("\"id\"")?.1.trim_start_matches([' ', ':', '"']);
        value.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    };
    let head = &text[..text.floor_char_boundary(EDGE_BYTES)];
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(EDGE_BYTES))..];
    let after_result = tail.trim_end().strip_suffix('}').and_then(|tail| tail.rsplit('}').next());
    head.split('{').nth(1).and_then(number_after).or_else(|| number_after(after_result?))
}

/// Our ids are numbers, which some servers give back as text.
pub(super) fn id_of(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

impl Inbox {
    /// `stream` is the request whose own response brought this, on a transport that has such.
    pub fn deliver(&self, bytes: &[u8], stream: Option<i64>) {
        if let Ok(message) = serde_json::from_slice(bytes) {
            return self.accept(message, stream);
        }
        let text = String::from_utf8_lossy(bytes);
        let error = match wire::parse_lossy(&text) {
            Ok(message) => return self.accept(message, stream),
            Err(error) => error,
        };
        // Noise without a line break of its own comes before the next message.
        let after_noise = text.find('{').and_then(|at| wire::parse_lossy::<Value>(&text[at..]).ok());
        match after_noise.filter(|message| message["jsonrpc"].is_string() && message["method"].is_null()) {
            Some(answer) => self.accept(answer, stream),
            None => self.reject(&text, stream, Fault::Unanswered(format!("its answer is not valid JSON: {error}"))),
        }
    }

    /// For a message that cannot be read. It fails nothing unless it looks like an answer.
    pub fn reject(&self, text: &str, stream: Option<i64>, fault: Fault) {
        let text = text.trim_start_matches(['\u{feff}', ' ']);
        let text = text.strip_prefix('[').map_or(text, str::trim_start);
        let is_protocol = text.contains("\"jsonrpc\"");
        let is_answer = text.contains("\"result\"") || is_protocol && !text.contains("\"method\"");
        let id = stream.or_else(|| id_in(text));
        // A log line may look like an answer, so it takes more to fail every call.
        if text.starts_with('{') && is_answer && (id.is_some() || is_protocol) {
            self.fail_any(id, fault);
        }
    }

    fn accept(&self, mut message: Value, stream: Option<i64>) {
        match &mut message {
            Value::Array(batch) => return batch.drain(..).for_each(|message| self.accept(message, stream)),
            Value::Object(_) => {}
            _ => return,
        }
        if message["method"].is_string() {
            return if message["id"].is_null() { self.notice(message) } else { self.serve(message, stream) };
        }
        if message.get("jsonrpc").or(message.get("result")).is_none() {
            return;
        }
        let id = id_of(&message["id"]);
        match (id.or(stream), message.get_mut("error").map(Value::take).unwrap_or_default()) {
            (Some(id), Value::Null) => self.answer(id, message["result"].take()),
            (Some(id), error) => self.fail(id, Fault::of_error(error)),
            // This is how a server says that it could not read a request, and so cannot say which.
            (None, error) if error.is_object() && message["id"].is_null() => {
                let cause = format!("its answer is an error for no call in particular: {}", Fault::of_error(error));
                self.fail_any(None, Fault::Unanswered(cause));
            }
            (None, _) => {}
        }
    }
}
