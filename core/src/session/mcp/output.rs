//! A tool's output as content blocks, and what of them is too long or too binary for the conversation.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use serde_json::{Value, json};

use crate::mcp::limits;
use crate::session::Context;
use crate::wire::{self, Object};

const IMAGE_TYPES: &[&str] = &["image/gif", "image/jpeg", "image/png", "image/webp"];
const IMAGE_FIELDS: &[&str] = &["type", "data", "mimeType"];
/// Nothing that a file manager would run, or a browser run scripts from.
const EXTENSIONS: &[(&str, &str)] = &[
    ("application/gzip", "gz"),
    ("application/json", "json"),
    ("application/pdf", "pdf"),
    ("application/vnd.openxmlformats-officedocument.presentationml.presentation", "pptx"),
    ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx"),
    ("application/vnd.openxmlformats-officedocument.wordprocessingml.document", "docx"),
    ("application/zip", "zip"),
    ("audio/mpeg", "mp3"),
    ("audio/ogg", "ogg"),
    ("audio/wav", "wav"),
    ("image/bmp", "bmp"),
    ("image/gif", "gif"),
    ("image/jpeg", "jpg"),
    ("image/png", "png"),
    ("image/tiff", "tiff"),
    ("image/webp", "webp"),
    ("text/csv", "csv"),
    ("text/", "txt"),
    ("video/mp4", "mp4"),
];

fn are_blocks(value: &Value) -> bool {
    let is_block = |block: &Value| match block["type"].as_str() {
        Some("text") => block["text"].is_string(),
        Some("image" | "audio") => block["data"].is_string(),
        Some("resource") => block["resource"].is_object(),
        Some("resource_link") => block["uri"].is_string(),
        _ => false,
    };
    value.as_array().is_some_and(|blocks| !blocks.is_empty() && blocks.iter().all(is_block))
}

/// Whether it has the shape of an MCP tool's result, and nothing besides.
pub(in crate::session) fn is_mcp_result(value: &Value) -> bool {
    let is_known = |key: &String| matches!(&**key, "content" | "isError" | "structuredContent" | "_meta");
    are_blocks(&value["content"]) && value.as_object().is_some_and(|result| result.keys().all(is_known))
}

/// A tool's output as content blocks: they themselves, an MCP result that holds them, text, or any JSON as text.
pub(in crate::session) fn content(output: &Value) -> Vec<Object> {
    match output {
        Value::Null => Vec::new(),
        Value::Array(blocks) if are_blocks(output) => blocks.iter().filter_map(Value::as_object).cloned().collect(),
        _ if is_mcp_result(output) => content(&output["content"]),
        _ => vec![wire::text_block(wire::spell(output))],
    }
}

/// What a function of the host's returned, as a server would have.
pub(super) fn as_result(output: Value) -> Value {
    if is_mcp_result(&output) { output } else { json!({"content": content(&output)}) }
}

fn is_text(block: &Object) -> bool {
    block.get("type").is_some_and(|kind| kind == "text")
}

/// Takes out of a server's result the blocks that the model is to see: structured content stands in for the text.
pub(in crate::session) fn take_blocks(result: &mut Value) -> Vec<Object> {
    let content = result.get_mut("content").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default();
    let blocks =
        content.into_iter().filter_map(|block| if let Value::Object(block) = block { Some(block) } else { None });
    match result.get("structuredContent").filter(|structured| !structured.is_null()) {
        None => blocks.collect(),
        Some(structured) => {
            let others = blocks.filter(|block| !is_text(block) || result["isError"] == true);
            [wire::text_block(structured.to_string())].into_iter().chain(others).collect()
        }
    }
}

fn text_in(block: &Object) -> Option<&str> {
    block.get("text").or_else(|| block.get("resource")?.get("text"))?.as_str()
}

pub(in crate::session) fn text_of<'a>(blocks: impl IntoIterator<Item = &'a Object>) -> String {
    blocks.into_iter().filter_map(text_in).collect::<Vec<_>>().join("\n")
}

fn is_image(block: &Object) -> bool {
    block.get("type").is_some_and(|kind| kind == "image")
}

/// Whether a field says what a block is, or holds its picture, and so does not count as text.
fn is_uncounted(block: &Object, key: &str) -> bool {
    key == "type" || is_image(block) && IMAGE_FIELDS.contains(&key)
}

fn size_of_strings(value: &Value, measure: fn(&str) -> usize) -> usize {
    match value {
        Value::String(text) => measure(text),
        Value::Array(items) => items.iter().map(|item| size_of_strings(item, measure)).sum(),
        Value::Object(fields) => fields.values().map(|field| size_of_strings(field, measure)).sum(),
        _ => 0,
    }
}

/// A host may pass on a block whole, so every string in it counts.
fn size_of_text(blocks: &[Object], measure: fn(&str) -> usize) -> usize {
    let fields = blocks.iter().flat_map(|block| block.iter().filter(|(key, _)| !is_uncounted(block, key)));
    fields.map(|(_, value)| size_of_strings(value, measure)).sum()
}

/// Its text, or its JSON if it holds a link or a blob.
fn spell_out(block: &Object) -> Cow<'_, str> {
    let has_blob = block.get("resource").is_some_and(|resource| !resource["blob"].is_null());
    text_in(block).filter(|_| !has_blob).map_or_else(|| json!(block).to_string().into(), Cow::from)
}

pub(super) fn decode(data: &str) -> Option<Vec<u8>> {
    BASE64.decode(data.split_ascii_whitespace().collect::<String>()).ok()
}

impl Context {
    /// Gives the file's path. `saved` counts the files of one result.
    pub(super) fn save_binary(&self, data: &str, kind: &str, saved: &mut usize) -> Result<String, String> {
        *saved += 1;
        if *saved > limits::BINARY_FILES {
            return Err(format!("a result may hold {} files", limits::BINARY_FILES));
        }
        let extension =
            EXTENSIONS.iter().find(|(own, _)| kind.starts_with(own)).map_or("bin", |(_, extension)| extension);
        let path = self.session.spill(&decode(data).ok_or("it is not valid base64")?, extension);
        path.map(|path| path.to_string_lossy().into_owned()).map_err(|error| error.to_string())
    }

    /// What stands in for a block that a model cannot take.
    fn stand_in(&self, block: &Object, saved: &mut usize) -> Option<Object> {
        let text = |key| block.get(key).and_then(Value::as_str);
        let inner = |key| block.get("resource")?.get(key)?.as_str();
        let (data, kind) = match text("type").unwrap_or_default() {
            "text" | "resource" if text_in(block).is_some() => return None,
            "resource_link" => return None,
            "image" if text("data").and(text("mimeType")).is_some_and(|kind| IMAGE_TYPES.contains(&kind)) => {
                return None;
            }
            "image" | "audio" => (text("data"), text("mimeType")),
            "resource" => (inner("blob"), inner("mimeType")),
            other => return Some(wire::text_block(format!("[A block of the type \"{other:.40}\" cannot be shown.]"))),
        };
        let kind = kind.unwrap_or("application/octet-stream");
        Some(match data {
            Some(data) if IMAGE_TYPES.contains(&kind) => {
                wire::object([("type", "image".into()), ("data", data.into()), ("mimeType", kind.into())])
            }
            _ => wire::text_block(
                match data.ok_or("it holds no data".into()).and_then(|data| self.save_binary(data, kind, saved)) {
                    Ok(path) => format!("[Binary content ({kind:.100}) is in the file {path}]"),
                    Err(cause) => format!("[Binary content ({kind:.100}) is left out: {cause}]"),
                },
            ),
        })
    }

    /// Moves binary content, and text past the cap, to files. `declared` is a cap that the tool has asked for. Gives
    /// the blocks as they were, if any has changed.
    pub(in crate::session) fn fit(&self, blocks: &mut Vec<Object>, declared: Option<usize>) -> Option<Vec<Object>> {
        let (mut saved, mut original) = (0, None);
        for index in 0..blocks.len() {
            if let Some(stand_in) = self.stand_in(&blocks[index], &mut saved) {
                original.get_or_insert_with(|| blocks.clone());
                blocks[index] = stand_in;
            }
        }
        let cap =
            declared.unwrap_or_else(|| self.view.workspace.options.mcp.output_chars(&self.view.snapshot.environment));
        if size_of_text(blocks, str::len) <= cap || size_of_text(blocks, |text| text.chars().count()) <= cap {
            return original;
        }
        original.get_or_insert_with(|| blocks.clone());
        let text = blocks.iter().filter(|block| !is_image(block)).map(spell_out).collect::<Vec<_>>().join("\n");
        let whereabouts = match self.session.spill(text.as_bytes(), "txt") {
            Ok(path) => format!("All of it is in the file {}", path.display()),
            Err(error) => format!("It could not be saved: {error}"),
        };
        let (count, preview) = (text.chars().count(), &text[..text.floor_char_boundary(limits::PREVIEW_BYTES)]);
        blocks.retain(is_image);
        blocks.iter_mut().for_each(|image| image.retain(|key, _| IMAGE_FIELDS.contains(&&**key)));
        let note =
            format!("The output has {count} characters, too many to show. {whereabouts}\n\nIt begins:\n{preview}");
        blocks.insert(0, wire::text_block(note));
        original
    }
}
