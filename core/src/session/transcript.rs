//! The conversation as lines of JSON, in the file that hooks get as `transcript_path`.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, mem};

use agentcore_policy::Action;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Session;
use super::view::View;
use crate::runtime::{ScratchFile, lock};
use crate::wire::{Object, messages};
use crate::{Error, ErrorKind, Result, limits};

/// Lines wait in memory up to this size, so that a session whose hooks never run needs no file.
const BUFFER_BYTES: usize = 256 << 10;

/// What a provider says of a reply besides its content. Hooks add up costs from these.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReplyDetails {
    /// The model that wrote the reply.
    pub model: Option<String>,
    /// Its token counts, such as `input_tokens` and `output_tokens`.
    pub usage: Option<Object>,
}

#[derive(Default)]
pub(super) struct Transcript {
    /// It is made when a hook first needs it. From then on, no line waits.
    file: Option<ScratchFile>,
    unwritten: String,
    last_line: Option<Uuid>,
    /// The ids of the latest calls, each with whether its result has been written.
    calls: VecDeque<(String, bool)>,
    /// The library writes the whole conversation, even if the host has named the file.
    pub is_complete: bool,
}

/// Half a line would spoil the next one too, so a write that fails is undone.
fn append(path: &Path, lines: &str) -> io::Result<()> {
    let mut file = fs::OpenOptions::new().create(true).append(true).open(path)?;
    let length = file.metadata()?.len();
    file.write_all(lines.as_bytes()).inspect_err(|_| drop(file.set_len(length)))
}

impl Transcript {
    /// Takes the lines of a session that is resumed, and the ids of its calls that have no result yet.
    pub fn restored(lines: String, open_calls: impl Iterator<Item = String>) -> Self {
        Self { unwritten: lines, calls: open_calls.map(|id| (id, false)).collect(), ..Self::default() }
    }

    fn has_call(&self, id: &str) -> Option<bool> {
        self.calls.iter().find(|(own, _)| own == id).map(|(_, is_answered)| *is_answered)
    }

    /// Notes a block that is about to be written, and returns false if it has been written before.
    fn is_new(&mut self, block: &Value) -> bool {
        let (id, is_result) = match (block["type"].as_str(), block["id"].as_str(), block["tool_use_id"].as_str()) {
            (Some("tool_use"), Some(id), _) => (id, false),
            (Some("tool_result"), _, Some(id)) => (id, true),
            _ => return true,
        };
        let is_new = self.has_call(id).is_none_or(|is_answered| is_result && !is_answered);
        if is_new {
            self.calls.retain(|(own, _)| own != id);
            self.calls.truncate(limits::PENDING_CALLS - 1);
            self.calls.push_front((id.to_owned(), is_result));
        }
        is_new
    }

    /// Some providers number the calls of each reply from the start, so a finished id may come again.
    fn release(&mut self, id: &str) {
        self.calls.retain(|(own, is_answered)| own != id || !is_answered);
    }

    fn flush(&mut self, name: &str) -> io::Result<&Path> {
        let file = self.file.take().map_or_else(|| ScratchFile::named(name, ".jsonl"), Ok)?;
        let path = self.file.insert(file).path();
        if !self.unwritten.is_empty() {
            append(path, &mem::take(&mut self.unwritten))?;
        }
        Ok(path)
    }

    /// Returns all of its lines, unless they are in the host's own file.
    pub fn text(&self) -> io::Result<String> {
        let written = self.file.as_ref().map(|file| fs::read(file.path())).transpose()?.unwrap_or_default();
        Ok(String::from_utf8_lossy(&written).into_owned() + &self.unwritten)
    }
}

/// Puts a call into the names and fields that hooks know.
fn in_known_terms(view: &View, mut block: Value) -> Value {
    if let (Some(name), Some(input)) = (block["name"].as_str(), block["input"].as_object())
        && block["type"] == "tool_use"
    {
        let action = Action::new(&view.policy(), view.full_name(name.to_owned()), input.clone(), view.cwd().to_owned());
        (block["name"], block["input"]) = (action.tool().into(), action.input().clone().into());
    }
    block
}

impl Session {
    fn hosts_transcript(&self) -> Option<&Path> {
        self.options().transcript_path.as_deref().filter(|_| self.agent_id().is_none())
    }

    /// Hooks run even if there is no room for the file.
    pub(super) fn transcript_path(&self) -> PathBuf {
        let name = self.agent_id().unwrap_or(self.id());
        let own = || lock(&self.0.transcript).flush(name).map(Path::to_owned).ok();
        self.hosts_transcript().map(Path::to_owned).or_else(own).unwrap_or_else(|| crate::platform::NULL_DEVICE.into())
    }

    /// Adds a message to the transcript. `role` is `user` or `assistant`, and `content` is text or a list of the
    /// Messages API's blocks. A call or a result whose id is in the transcript already is left out.
    pub fn record(&self, role: &str, content: Value) -> Result<()> {
        self.record_with(role, content, ReplyDetails::default())
    }

    /// The same as [`record`](Self::record), with the model and the usage of a reply.
    pub fn record_with(&self, role: &str, content: Value, details: ReplyDetails) -> Result<()> {
        if !matches!(role, "user" | "assistant") {
            return Err(Error::invalid_input(format!("role: {role:?} is neither user nor assistant")));
        }
        let view = self.view()?;
        let content = match content {
            Value::Array(blocks) => blocks.into_iter().map(|block| in_known_terms(&view, block)).collect(),
            other => other,
        };
        self.write_message(&view, role, content, details)
            .map_err(|error| Error::new(ErrorKind::Internal, format!("the transcript cannot be written: {error}")))
    }

    /// Returns whether calls are recorded without being asked. They are not, if the host keeps the file itself.
    fn records_calls(&self) -> bool {
        self.hosts_transcript().is_none() || lock(&self.0.transcript).is_complete
    }

    /// A full disk must not keep a call from being decided, so this and the next two report no error.
    pub(super) fn record_call(&self, view: &View, id: &str, action: &Action) {
        if self.records_calls() && lock(&self.0.transcript).has_call(id) != Some(false) {
            lock(&self.0.transcript).release(id);
            let block = json!([{"type": "tool_use", "id": id, "name": action.tool(), "input": action.input()}]);
            drop(self.write_message(view, "assistant", block, ReplyDetails::default()));
        }
    }

    pub(super) fn record_result(&self, view: &View, id: &str, content: &[Object], is_error: bool) {
        if self.records_calls() {
            let block = messages::tool_result(id, content, is_error);
            drop(self.write_message(view, "user", vec![block].into(), ReplyDetails::default()));
        }
    }

    pub(super) fn record_reply(&self, view: &View, reply: &messages::Reply) {
        reply.calls().for_each(|call| lock(&self.0.transcript).release(call.id));
        let content = reply.blocks.iter().map(|block| in_known_terms(view, block.clone())).collect();
        let details = ReplyDetails { model: reply.model.clone(), usage: reply.usage.clone() };
        drop(self.write_message(view, "assistant", content, details));
    }

    /// Each block of the assistant's, and each result, has a line of its own.
    fn write_message(&self, view: &View, role: &str, content: Value, mut details: ReplyDetails) -> io::Result<()> {
        let mut transcript = lock(&self.0.transcript);
        let contents: Vec<Value> = match content {
            Value::String(text) if role == "assistant" => vec![json!([{"type": "text", "text": text}])],
            Value::Array(blocks)
                if role == "assistant" || blocks.iter().any(|block| block["type"] == "tool_result") =>
            {
                blocks.into_iter().filter(|block| transcript.is_new(block)).map(|block| vec![block].into()).collect()
            }
            other => vec![other],
        };
        let (mut lines, count) = (String::new(), contents.len());
        for (index, content) in contents.into_iter().enumerate() {
            let mut message = json!({"role": role});
            message["content"] = content;
            details.model.iter().for_each(|model| message["model"] = model.as_str().into());
            // Hooks add up the usage of every line, so only the last line of a reply has it.
            details.usage.take_if(|_| index + 1 == count).into_iter().for_each(|usage| message["usage"] = usage.into());
            let uuid = Uuid::new_v4();
            let mut line = json!({
                "type": role,
                "uuid": uuid.to_string(),
                "parentUuid": transcript.last_line.replace(uuid).map(|parent| parent.to_string()),
                "sessionId": self.id(),
                "isSidechain": self.agent_id().is_some(),
                "cwd": view.cwd().to_string_lossy(),
                "timestamp": humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            });
            line["message"] = message;
            lines += &(serde_json::to_string(&line)? + "\n");
        }
        if let Some(path) = self.hosts_transcript() {
            return append(path, &lines).map_err(|error| io::Error::other(format!("{}: {error}", path.display())));
        }
        transcript.unwritten += &lines;
        if transcript.file.is_some() || transcript.unwritten.len() > BUFFER_BYTES {
            transcript.flush(self.agent_id().unwrap_or(self.id()))?;
        }
        Ok(())
    }
}
