//! Long texts cross beside the JSON, which would copy them five to ten times more slowly.

use agentcore::{Decision, Object, ToolResult};
use serde_json::{Value, json};

/// The same as in `json.js`.
const LONG: usize = 4096;

/// What was taken out of a result: each text, and the keys that lead to its place.
#[derive(Default)]
pub struct LongTexts {
    pub texts: Vec<String>,
    pub paths: Vec<Value>,
}

impl LongTexts {
    fn take_from(&mut self, object: &mut Object, path_of: impl Fn(&str) -> Value) {
        for (key, value) in object {
            if let Value::String(text) = value
                && text.len() > LONG
            {
                self.texts.push(std::mem::take(text));
                self.paths.push(path_of(key));
            }
        }
    }

    pub fn of_decision(&mut self, decision: &mut Decision) {
        self.take_from(&mut decision.input, |key| json!(["input", key]));
    }

    pub fn of_tool_result(&mut self, result: &mut ToolResult) {
        self.take_from(&mut result.decision.input, |key| json!(["decision", "input", key]));
        for (index, block) in result.content.iter_mut().enumerate() {
            self.take_from(block, |key| json!(["content", index, key]));
        }
    }
}

/// Puts each pair of a key and its text back into a call's input.
pub fn restore(input: &mut Object, pairs: Option<Vec<(String, String)>>) {
    input.extend(pairs.into_iter().flatten().map(|(key, text)| (key, text.into())));
}
