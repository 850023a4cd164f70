//! Translates between the Messages shape and Chat Completions.

use serde_json::{Value, json};

use crate::wire;

fn of_type<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    content.as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
}

fn text(content: &Value) -> String {
    of_type(content, "text").filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
}

/// Each tool result is a message of its own there, and comes before the user's text.
fn messages(message: &Value) -> Vec<Value> {
    let (content, text) = (&message["content"], text(&message["content"]));
    if message["role"] == "user" {
        let result = |block: &Value| json!({"role": "tool", "tool_call_id": block["tool_use_id"], "content": self::text(&block["content"])});
        let said = (!text.is_empty()).then(|| json!({"role": "user", "content": text}));
        return of_type(content, "tool_result").map(result).chain(said).collect();
    }
    let call = |block: &Value| json!({"id": block["id"], "type": "function", "function": {"name": block["name"], "arguments": block["input"].to_string()}});
    let mut said = json!({"role": "assistant", "content": text});
    if of_type(content, "tool_use").next().is_some() {
        said["tool_calls"] = of_type(content, "tool_use").map(call).collect();
    }
    vec![said]
}

/// It leaves `max_tokens` out, since servers disagree on its name.
pub(super) fn request(request: &Value) -> Value {
    let conversation = request["messages"].as_array().into_iter().flatten().flat_map(messages);
    let all: Vec<_> =
        [json!({"role": "system", "content": request["system"]})].into_iter().chain(conversation).collect();
    let mut body = json!({"model": request["model"], "messages": all});
    let function = |tool: &Value| json!({"type": "function", "function": {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}});
    if let Some(tools) = request["tools"].as_array() {
        body["tools"] = tools.iter().map(function).collect();
    }
    if let Some(name) = request["tool_choice"]["name"].as_str() {
        body["tool_choice"] = json!({"type": "function", "function": {"name": name}});
    }
    body
}

pub(super) fn answer(completion: &Value) -> Result<Value, String> {
    let message = completion.pointer("/choices/0/message").ok_or("the model's answer has no message")?;
    let said = message["content"].as_str().map(|text| json!({"type": "text", "text": text}));
    let calls = message["tool_calls"].as_array().into_iter().flatten().map(|call| {
        let input = wire::parse_lossy(&wire::spell(&call["function"]["arguments"])).unwrap_or(Value::Null);
        json!({"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": input})
    });
    Ok(json!({"content": said.into_iter().chain(calls).collect::<Vec<_>>()}))
}
