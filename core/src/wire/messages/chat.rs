//! OpenAI's Chat Completions API.

use serde_json::{Value, json};

use super::{Reply, call_block, data_url, list, of_type, split_result, text_of, usage};
use crate::wire::text_block;

/// The fields of a reply's message that servers take back. Some compatible servers need their reasoning.
const SENT_BACK: &[&str] = &["content", "reasoning_content", "reasoning_details", "refusal", "tool_calls"];

pub(super) fn read(reply: &Value) -> Result<Reply, String> {
    let mut message = match reply.pointer("/choices/0/message").unwrap_or(reply) {
        Value::String(text) => crate::wire::object([("content", text.as_str().into())]),
        Value::Object(message) if SENT_BACK.iter().chain(&["role"]).any(|key| message.contains_key(*key)) => {
            message.clone()
        }
        _ => return Err("it has no message".into()),
    };
    message.retain(|key, value| SENT_BACK.contains(&&**key) && !value.is_null() && *value != json!([]));
    message.insert("role".into(), "assistant".into());
    let message = Value::Object(message);
    let said = message["content"].as_str().or(message["refusal"].as_str());
    let text = said.map_or_else(|| text_of(list(&message["content"])), str::to_owned);
    let call = |call: &Value| call_block(&call["id"], &call["function"]["name"], &call["function"]["arguments"]);
    let said = (!text.trim().is_empty()).then(|| text_block(text).into());
    let blocks: Vec<_> = said.into_iter().chain(list(&message["tool_calls"]).iter().map(call)).collect();
    let counts = &reply["usage"];
    Ok(Reply {
        history: Vec::from_iter((!blocks.is_empty()).then_some(message)),
        blocks,
        model: None,
        has_unknown_calls: false,
        usage: usage(
            &counts["prompt_tokens"],
            &counts["prompt_tokens_details"]["cached_tokens"],
            &counts["completion_tokens"],
        ),
    })
}

/// Each result is a message of its own, which can hold only text. Its images follow in the user's message.
pub(super) fn user_messages(blocks: &[Value]) -> Vec<Value> {
    let (mut messages, mut images) = (Vec::new(), Vec::new());
    for result in of_type(blocks, "tool_result") {
        let (text, own_images) = split_result(result);
        let text = if text.is_empty() { "The result is the image that follows.".into() } else { text };
        messages.push(json!({"role": "tool", "tool_call_id": result["tool_use_id"], "content": text}));
        images.extend(own_images);
    }
    images.extend(of_type(blocks, "image"));
    let text = text_of(blocks);
    if !images.is_empty() {
        let images =
            images.into_iter().map(|image| json!({"type": "image_url", "image_url": {"url": data_url(image)}}));
        let said = (!text.is_empty()).then(|| Value::from(text_block(text)));
        messages.push(json!({"role": "user", "content": Vec::from_iter(images.chain(said))}));
    } else if !text.is_empty() {
        messages.push(json!({"role": "user", "content": text}));
    }
    messages
}

fn messages(message: &Value) -> Vec<Value> {
    let blocks = list(&message["content"]);
    if message["role"] == "user" {
        return user_messages(blocks);
    }
    let call = |block: &Value| {
        let function = json!({"name": block["name"], "arguments": block["input"].to_string()});
        json!({"id": block["id"], "type": "function", "function": function})
    };
    let mut said = json!({"role": "assistant", "content": text_of(blocks)});
    if of_type(blocks, "tool_use").next().is_some() {
        said["tool_calls"] = of_type(blocks, "tool_use").map(call).collect();
    }
    vec![said]
}

/// Translates the body of a Messages API request. It leaves `max_tokens` out, since servers disagree on its name.
pub(crate) fn request(request: &Value) -> Value {
    let system = json!({"role": "system", "content": request["system"]});
    let all: Vec<_> = [system].into_iter().chain(list(&request["messages"]).iter().flat_map(messages)).collect();
    let mut body = json!({"model": request["model"], "messages": all});
    let function = |tool: &Value| {
        let function =
            json!({"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]});
        json!({"type": "function", "function": function})
    };
    if let Some(tools) = request["tools"].as_array() {
        body["tools"] = tools.iter().map(function).collect();
    }
    if let Some(name) = request["tool_choice"]["name"].as_str() {
        body["tool_choice"] = json!({"type": "function", "function": {"name": name}});
    }
    body
}
