//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{Reply, call_block, data_url, is_blank_text, list, of_type, split_result, usage, without_nulls};
use crate::wire::text_block;

pub(super) fn read(reply: &Value) -> Result<Reply, String> {
    let items = match reply.get("output").unwrap_or(reply) {
        Value::String(text) => vec![json!({"type": "message", "role": "assistant", "content": text})],
        Value::Array(items) if items.iter().all(|item| item["type"].is_string()) => items.clone(),
        _ => return Err("it has no output items".into()),
    };
    // The host would have to run these, and no rule or hook would have seen them.
    let hosts = ["apply_patch_call", "computer_call", "custom_tool_call", "local_shell_call", "shell_call"];
    let has_unknown_calls = items.iter().any(|item| hosts.iter().any(|kind| item["type"] == *kind));
    let mut blocks = Vec::new();
    for item in &items {
        if item["type"] == "function_call" {
            blocks.push(call_block(&item["call_id"], &item["name"], &item["arguments"]));
        } else if item["type"] == "message" {
            let parts =
                list(&item["content"]).iter().filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()));
            blocks.extend(parts.chain(item["content"].as_str()).map(|text| Value::from(text_block(text))));
        }
    }
    blocks.retain(|block| !is_blank_text(block));
    let counts = &reply["usage"];
    Ok(Reply {
        blocks,
        history: items.into_iter().map(without_nulls).collect(),
        model: None,
        has_unknown_calls,
        usage: usage(
            &counts["input_tokens"],
            &counts["input_tokens_details"]["cached_tokens"],
            &counts["output_tokens"],
        ),
    })
}

fn part(block: &Value) -> Option<Value> {
    match block["type"].as_str()? {
        "text" => Some(json!({"type": "input_text", "text": block["text"]})),
        "image" => Some(json!({"type": "input_image", "image_url": data_url(block), "detail": "auto"})),
        _ => None,
    }
}

pub(super) fn user_messages(blocks: &[Value]) -> Vec<Value> {
    let result = |result: &Value| {
        let (text, images) = split_result(result);
        let mut parts: Vec<_> = images.filter_map(part).collect();
        let output = if parts.is_empty() {
            Value::from(text)
        } else {
            parts.splice(..0, (!text.is_empty()).then(|| json!({"type": "input_text", "text": text})));
            parts.into()
        };
        json!({"type": "function_call_output", "call_id": result["tool_use_id"], "output": output})
    };
    let parts: Vec<_> = blocks.iter().filter_map(part).collect();
    let said = (!parts.is_empty()).then(|| json!({"role": "user", "content": parts}));
    of_type(blocks, "tool_result").map(result).chain(said).collect()
}
