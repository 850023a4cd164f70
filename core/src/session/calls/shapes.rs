//! The shapes in which hooks read a known tool's output, as `tool_response`, and in which they replace it.

use agentcore_policy::Action;
use agentcore_policy::tools::canonical_tool;
use serde_json::{Value, json};

use crate::session::mcp::output;
use crate::wire::{self, Object, messages};

/// An object with only these keys is a shell's output, and one with others has more for the model to see.
const SHELL_KEYS: &[&str] = &[
    "backgroundOutputPath",
    "backgroundTaskId",
    "exitMeaning",
    "interrupted",
    "isImage",
    "noOutputExpected",
    "persistedOutputPath",
    "persistedOutputSize",
    "returnCodeInterpretation",
    "stderr",
    "stdout",
    "timedOutAfterMs",
];

/// What a tool gave.
#[derive(Clone, Default)]
pub(in crate::session) struct Output {
    /// Text, MCP content blocks or any JSON, for the model.
    pub content: Value,
    /// What hooks read. Without it, that is built from the input and the content.
    pub response: Option<Value>,
}

impl Output {
    /// Reads what a host's function returned for a call of the known tool `tool`.
    pub fn of_host(tool: &str, mut value: Value) -> Self {
        let has_both = |pair: &Object| pair.len() == 2 && pair.contains_key("content") && pair.contains_key("response");
        if value.as_object().is_some_and(has_both) {
            return Self { content: value["content"].take(), response: Some(value["response"].take()) };
        }
        let has_shape = match canonical_tool(tool) {
            "Bash" | "PowerShell" => value["stdout"].is_string(),
            "Read" => value["file"].is_object(),
            "Glob" | "Grep" => value["filenames"].is_array(),
            "Write" | "Edit" | "MultiEdit" => value["filePath"].is_string(),
            _ => false,
        };
        match has_shape {
            true => Self { content: read_back(tool, value.clone()), response: Some(value) },
            false => Self { content: value, response: None },
        }
    }

    /// Returns what the hooks of `call` read, if the tool gave no shape of its own.
    pub fn build_response(&self, call: &Action, absolute_path: Option<&Value>) -> Value {
        let (input, blocks) = (call.input(), output::content(&self.content));
        let text = output::text_of(&blocks);
        let given = |pairs: &[(&str, &str)]| {
            let fields =
                pairs.iter().filter_map(|(name, field)| Some(((*name).to_owned(), input.get(*field)?.clone())));
            absolute_path
                .map(|path| ("filePath".to_owned(), path.clone()))
                .into_iter()
                .chain(fields)
                .collect::<Object>()
        };
        let with = |mut fields: Object, name: &str, value: Value| {
            fields.insert(name.to_owned(), value);
            Value::Object(fields)
        };
        let filenames = || Vec::from_iter(text.lines().filter(|line| !line.is_empty()));
        match (canonical_tool(call.tool()), blocks.iter().find(|block| block.contains_key("data"))) {
            ("Bash" | "PowerShell", _) => json!({"stdout": text, "stderr": "", "interrupted": false, "isImage": false}),
            ("Read", Some(image)) => {
                json!({"type": "image", "file": {"base64": image["data"], "type": image.get("mimeType")}})
            }
            ("Read", None) => {
                json!({"type": "text", "file": with(given(&[("startLine", "offset")]), "content", text.into())})
            }
            ("Write", _) => given(&[("content", "content")]).into(),
            ("Edit", _) => {
                given(&[("oldString", "old_string"), ("newString", "new_string"), ("replaceAll", "replace_all")]).into()
            }
            ("MultiEdit", _) => given(&[("edits", "edits")]).into(),
            ("NotebookEdit", _) => input.clone().into(),
            ("Glob", _) => json!({"filenames": filenames(), "numFiles": filenames().len()}),
            ("Grep", _) => match input.get("output_mode").and_then(Value::as_str).unwrap_or("files_with_matches") {
                mode @ "files_with_matches" => {
                    json!({"mode": mode, "filenames": filenames(), "numFiles": filenames().len()})
                }
                mode => json!({"mode": mode, "filenames": [], "content": text}),
            },
            ("WebFetch", _) => with(given(&[("url", "url")]), "result", text.into()),
            ("WebSearch", _) => with(given(&[("query", "query")]), "results", vec![text].into()),
            ("Agent", _) => json!({"status": "completed", "content": [wire::text_block(text)]}),
            _ => self.content.clone(),
        }
    }
}

/// Returns what the model sees of a response. A misshapen one is shown as it is, since the output that it replaces may
/// hold a secret.
pub(super) fn read_back(tool: &str, response: Value) -> Value {
    let lines = |texts: &mut dyn Iterator<Item = &Value>| {
        Value::from(texts.map(wire::spell).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n"))
    };
    let text = |value: &Value| value.is_string().then(|| value.clone());
    let shown = match (canonical_tool(tool), &response) {
        (_, Value::Array(blocks)) => Some(blocks.iter().map(messages::to_mcp_block).collect()),
        ("Bash" | "PowerShell", Value::Object(fields)) if fields.keys().all(|key| SHELL_KEYS.contains(&&**key)) => {
            let path = fields.get("backgroundOutputPath").and_then(Value::as_str);
            let note =
                path.map(|path| format!("The command runs in the background. Its output goes to {path}.").into());
            Some(lines(&mut ["stdout", "stderr"].into_iter().filter_map(|stream| fields.get(stream)).chain(&note)))
        }
        ("Read", _) if response["file"]["base64"].is_string() => {
            Some(json!([{"type": "image", "data": response["file"]["base64"], "mimeType": response["file"]["type"]}]))
        }
        ("Read", _) if response["file"]["numLines"].is_u64() => numbered(&response["file"]),
        ("Read", _) => text(&response["file"]["content"]),
        ("Write" | "Edit" | "MultiEdit" | "NotebookEdit", _) => {
            let path = response["filePath"].as_str().or(response["notebook_path"].as_str());
            path.map(|path| format!("The file {path} has been written.").into())
        }
        ("Glob" | "Grep", _) => {
            text(&response["content"]).or_else(|| Some(lines(&mut response["filenames"].as_array()?.iter())))
        }
        ("WebFetch" | "Skill", _) => text(&response["result"]),
        ("WebSearch", _) => response["results"].as_array().map(|results| lines(&mut results.iter())),
        ("Agent", _) => response.get("content").cloned(),
        _ => None,
    };
    shown.unwrap_or(response)
}

/// Returns a file's lines with their numbers, and says so if the file goes on after them.
fn numbered(file: &Value) -> Option<Value> {
    let first = file["startLine"].as_u64().unwrap_or(1);
    let lines = (0..).zip(file["content"].as_str()?.lines());
    let mut shown: Vec<_> = lines.map(|(at, line)| format!("{}\t{line}", first.saturating_add(at))).collect();
    let next = first.saturating_add(file["numLines"].as_u64()?);
    if file["totalLines"].as_u64().is_none_or(|total| next <= total) {
        shown.push(format!("[The file goes on. To read more, give offset {next}.]"));
    }
    Some(shown.join("\n").into())
}
