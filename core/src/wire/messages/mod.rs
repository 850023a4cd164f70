//! Messages in each provider's shape. Inside the library, a message is a list of the Messages API's blocks.

mod chat;
mod responses;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Object, Tool, text_block};

/// Providers refuse empty text, so this stands for a result that has none.
const NO_OUTPUT: &str = "(no output)";

/// The API whose shapes a conversation's tools, replies and history have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// Anthropic's Messages API.
    #[default]
    Anthropic,
    /// OpenAI's Chat Completions API.
    #[serde(rename = "openai-chat")]
    OpenAiChat,
    /// OpenAI's Responses API.
    #[serde(rename = "openai-responses")]
    OpenAiResponses,
}

/// A model's reply.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reply {
    /// Its text, its reasoning and its calls, as the Messages API's blocks.
    pub blocks: Vec<Value>,
    /// The same in the provider's shape, as it must be sent back.
    pub history: Vec<Value>,
    pub model: Option<String>,
    /// Its token counts, under the Messages API's names.
    pub usage: Option<Object>,
    /// It calls a kind of tool that has no `tool_use` block, so that call would get no result.
    pub has_unknown_calls: bool,
}

/// One of a reply's calls. An `input` that is not an object is what the model wrote in place of one.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub input: &'a Value,
}

impl Reply {
    pub fn text(&self) -> String {
        text_of(&self.blocks)
    }

    pub fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        of_type(&self.blocks, "tool_use").filter_map(|block| {
            Some(Call { id: block["id"].as_str()?, name: block["name"].as_str()?, input: &block["input"] })
        })
    }

    /// Gives each call for which `rename` returns a new id that id, in the history too.
    pub fn rename_calls(&mut self, mut rename: impl FnMut(&str) -> Option<String>) {
        let mut sent_back = Vec::new();
        for message in &mut self.history {
            if message["type"] == "function_call" {
                sent_back.extend(message.get_mut("call_id"));
                continue;
            }
            let list = if message["tool_calls"].is_array() { "tool_calls" } else { "content" };
            let parts = message.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
            let calls = parts.filter(|part| list == "tool_calls" || part["type"] == "tool_use");
            sent_back.extend(calls.filter_map(|call| call.get_mut("id")));
        }
        for (block, id) in self.blocks.iter_mut().filter(|block| block["type"] == "tool_use").zip(sent_back) {
            if let Some(new) = rename(id.as_str().unwrap_or_default()) {
                (block["id"], *id) = (new.as_str().into(), new.into());
            }
        }
    }

    fn of_anthropic(reply: &Value) -> Result<Self, String> {
        let blocks = match reply.get("content").unwrap_or(reply) {
            Value::String(text) => vec![text_block(text).into()],
            Value::Array(blocks) if blocks.iter().all(|block| block["type"].is_string()) => blocks.clone(),
            _ => return Err("it is neither text nor a message with content blocks".into()),
        };
        let blocks: Vec<_> = blocks.into_iter().filter(|block| !is_blank_text(block)).map(without_nulls).collect();
        let mut sent_back = blocks.clone();
        let is_misshapen = |block: &&mut Value| block["type"] == "tool_use" && !block["input"].is_object();
        sent_back.iter_mut().filter(is_misshapen).for_each(|block| block["input"] = json!({}));
        let history = Vec::from_iter((!blocks.is_empty()).then(|| json!({"role": "assistant", "content": sent_back})));
        Ok(Self { blocks, history, usage: reply["usage"].as_object().cloned(), ..Self::default() })
    }
}

impl Format {
    /// Reads the answer to one of the library's own requests. A host may pass on a Chat Completions reply as it is.
    pub(crate) fn of_reply(reply: &Value) -> Result<Reply, String> {
        if reply["choices"].is_null() {
            return Self::Anthropic.read(reply);
        }
        let Reply { blocks, model, usage, .. } = Self::OpenAiChat.read(reply)?;
        Ok(Reply { model, usage, ..Reply::of_anthropic(&blocks.into())? })
    }

    /// Reads a whole reply, its message alone, or its text.
    pub(crate) fn read(self, reply: &Value) -> Result<Reply, String> {
        let has_chat_calls = reply["choices"].is_array() || reply["tool_calls"].is_array();
        let has_anthropic_calls = of_type(list(&reply["content"]), "tool_use").next().is_some();
        // Read in the wrong format, a reply would seem to have no calls.
        let read = match self {
            _ if has_chat_calls && self != Self::OpenAiChat => {
                Err("it needs the session option format=\"openai-chat\"".into())
            }
            _ if has_anthropic_calls && self != Self::Anthropic => {
                Err("it needs the session option format=\"anthropic\"".into())
            }
            Self::Anthropic | Self::OpenAiChat if reply["output"].is_array() => {
                Err("it needs the session option format=\"openai-responses\"".into())
            }
            Self::Anthropic => Reply::of_anthropic(reply),
            Self::OpenAiChat => chat::read(reply),
            Self::OpenAiResponses => responses::read(reply),
        }?;
        if read.calls().count() < of_type(&read.blocks, "tool_use").count() {
            return Err("one of its tool calls has no id or no name".into());
        }
        Ok(Reply { model: reply["model"].as_str().map(str::to_owned), ..read })
    }

    pub(crate) fn tool(self, Tool { name, description, schema, .. }: &Tool) -> Value {
        match self {
            Self::Anthropic => json!({"name": name, "description": description, "input_schema": schema}),
            Self::OpenAiChat => {
                json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}})
            }
            // By default this API makes every field required.
            Self::OpenAiResponses => {
                json!({"type": "function", "name": name, "description": description, "parameters": schema, "strict": false})
            }
        }
    }

    /// Returns the messages that give the model `blocks`, of which the tool results come first.
    pub(crate) fn user_messages(self, mut blocks: Vec<Value>) -> Vec<Value> {
        blocks.retain(|block| !is_blank_text(block));
        match self {
            _ if blocks.is_empty() => Vec::new(),
            Self::Anthropic => vec![json!({"role": "user", "content": blocks})],
            Self::OpenAiChat => chat::user_messages(&blocks),
            Self::OpenAiResponses => responses::user_messages(&blocks),
        }
    }
}

pub(crate) use chat::request as chat_request;

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn of_type<'a>(blocks: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    blocks.iter().filter(move |block| block["type"] == kind)
}

fn is_blank_text(block: &Value) -> bool {
    block["type"] == "text" && block["text"].as_str().is_none_or(|text| text.trim().is_empty())
}

pub(crate) fn text_of(blocks: &[Value]) -> String {
    of_type(blocks, "text").filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
}

/// SDKs give `null` for fields that a provider left out, and providers refuse those when they come back.
fn without_nulls(mut value: Value) -> Value {
    value.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
    value
}

/// Returns an image block's picture as a URL.
fn data_url(image: &Value) -> String {
    let field = |name| image["source"][name].as_str().unwrap_or_default();
    format!("data:{};base64,{}", field("media_type"), field("data"))
}

/// Returns a call whose arguments are JSON text, as OpenAI's APIs give them.
fn call_block(id: &Value, name: &Value, arguments: &Value) -> Value {
    let input = match arguments.as_str() {
        Some(text) if text.trim().is_empty() => json!({}),
        Some(text) => super::parse_lossy(text).unwrap_or_else(|_| arguments.clone()),
        None => arguments.clone(),
    };
    json!({"type": "tool_use", "id": id, "name": name, "input": input})
}

/// OpenAI counts cached tokens as input, and the Messages API counts them apart.
fn usage(input: &Value, cached: &Value, output: &Value) -> Option<Object> {
    let (input, cached) = (input.as_u64()?, cached.as_u64().unwrap_or(0));
    Some(super::object([
        ("input_tokens", input.saturating_sub(cached).into()),
        ("cache_read_input_tokens", cached.into()),
        ("output_tokens", output.as_u64().unwrap_or(0).into()),
    ]))
}

/// Returns an MCP content block as the Messages API takes it.
pub(crate) fn from_mcp_block(block: &Object) -> Value {
    let field = |name| block.get(name).and_then(Value::as_str);
    let text = field("text").or_else(|| block.get("resource")?["text"].as_str());
    match (field("type"), text) {
        (_, Some(text)) => text_block(text).into(),
        (Some("image"), _) => {
            json!({"type": "image", "source": {"type": "base64", "media_type": field("mimeType"), "data": field("data")}})
        }
        (Some("resource_link"), _) => {
            let [name, uri] = ["name", "uri"].map(|name| field(name).unwrap_or_default());
            text_block(format!("[Resource link: {name}] {uri}")).into()
        }
        _ => text_block(json!(block).to_string()).into(),
    }
}

/// The reverse of [`from_mcp_block`]. Any value that is no image stays as it is.
pub(crate) fn to_mcp_block(block: &Value) -> Value {
    match &block["source"] {
        source if block["type"] == "image" && source["data"].is_string() => {
            json!({"type": "image", "data": source["data"], "mimeType": source["media_type"]})
        }
        _ => block.clone(),
    }
}

/// Returns the block that answers the call `id` with MCP content.
pub(crate) fn tool_result(id: &str, content: &[Object], is_error: bool) -> Value {
    let blocks: Vec<_> = content.iter().map(from_mcp_block).filter(|block| !is_blank_text(block)).collect();
    let mut result = json!({"type": "tool_result", "tool_use_id": id, "content": NO_OUTPUT, "is_error": is_error});
    // Anthropic takes only text for an error.
    if !is_error && blocks.iter().any(|block| block["type"] != "text") {
        result["content"] = blocks.into();
    } else if of_type(&blocks, "text").next().is_some() {
        result["content"] = text_of(&blocks).into();
    }
    result
}

/// Returns the text of a `tool_result` block, and its images. OpenAI's APIs have no flag for an error, so the text says it.
fn split_result(result: &Value) -> (String, impl Iterator<Item = &Value>) {
    let text = result["content"].as_str().map_or_else(|| text_of(list(&result["content"])), str::to_owned);
    let text = if result["is_error"] == true { format!("Error: {text}") } else { text };
    (text, of_type(list(&result["content"]), "image"))
}
