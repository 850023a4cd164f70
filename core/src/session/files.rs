//! A session's own files: the transcript that hooks read, and output that is too long for the conversation.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;
use std::{fs, io, mem};

use serde_json::{Value, json};

use super::Session;
use crate::runtime::{ScratchFile, lock};
use crate::wire::{Event, Outcome};
use crate::{Error, ErrorKind, Result, files, limits};

const PREVIEW_CHARS: usize = 2000;

#[derive(Default)]
pub(super) struct Files {
    transcript: Mutex<Option<ScratchFile>>,
    spilled: Mutex<Vec<ScratchFile>>,
}

impl Files {
    /// The conversation names them, so they must last as long as it can be resumed.
    pub fn keep_spilled(&self) {
        lock(&self.spilled).iter().for_each(ScratchFile::keep);
    }

    pub fn spilled(&self) -> Vec<PathBuf> {
        lock(&self.spilled).iter().map(|file| file.path().to_owned()).collect()
    }

    pub fn remove(&self) {
        lock(&self.transcript).take();
        lock(&self.spilled).clear();
    }
}

impl Session {
    fn transcript(&self) -> io::Result<PathBuf> {
        if let Some(path) = self.options().transcript_path.as_ref().filter(|_| self.agent_id().is_none()) {
            return Ok(path.clone());
        }
        let mut transcript = lock(&self.0.files.transcript);
        let file = transcript.take().map_or_else(|| ScratchFile::new(".jsonl"), Ok)?;
        Ok(transcript.insert(file).path().to_owned())
    }

    /// Hooks run even if there is no room for one.
    pub(super) fn transcript_path(&self) -> PathBuf {
        self.transcript().unwrap_or_else(|_| crate::platform::NULL_DEVICE.into())
    }

    /// Writes a file that only the user can read. `extension` has no dot.
    pub(super) fn spill(&self, bytes: &[u8], extension: &str) -> io::Result<PathBuf> {
        let folder = self.options().output_dir.as_ref();
        folder.map(fs::create_dir_all).transpose()?;
        let file =
            ScratchFile::new_in(&files::resolve(folder.unwrap_or(&std::env::temp_dir())), &format!(".{extension}"))?;
        fs::write(file.path(), bytes)?;
        let path = file.path().to_owned();
        folder.inspect(|_| file.keep());
        lock(&self.root().0.files.spilled).push(file);
        // The next view lets the model read it.
        self.root().change(|_| {});
        Ok(path)
    }

    /// Text over `limit` characters goes to a file, and its start stands in for it.
    pub(super) fn shorten(&self, text: String, limit: usize) -> String {
        let Some(count) = (text.len() > limit).then(|| text.chars().count()).filter(|&count| count > limit) else {
            return text;
        };
        match self.spill(text.as_bytes(), "txt") {
            Ok(path) => format!(
                "This has {count} characters, so it is in {}. It starts:\n{text:.PREVIEW_CHARS$}",
                path.display()
            ),
            Err(error) => {
                format!("This has {count} characters, and cannot be saved ({error}). It starts:\n{text:.limit$}")
            }
        }
    }

    pub(super) fn shorten_outcome(&self, event: Event, outcome: &mut Outcome) {
        let first_message = outcome
            .values
            .get_mut("initialUserMessage")
            .and_then(|value| if let Value::String(text) = value { Some(text) } else { None });
        for text in
            outcome.context.iter_mut().chain(&mut outcome.messages).chain(&mut outcome.reason).chain(first_message)
        {
            *text = match event {
                // The model that summarises has no tool to read a file with.
                Event::PreCompact => text.chars().take(limits::CONTEXT_CHARS).collect(),
                _ => self.shorten(mem::take(text), limits::CONTEXT_CHARS),
            };
        }
    }

    /// Adds a message to the transcript, in the shape that hooks parse. `role` is `user` or `assistant`, and `content` is
    /// text or a list of the Messages API's blocks.
    pub fn record(&self, role: &str, content: Value) -> Result<()> {
        if !matches!(role, "user" | "assistant") {
            return Err(Error::invalid_input(format!("role: {role:?} is neither user nor assistant")));
        }
        let content = if role == "assistant" && content.is_string() {
            json!([{"type": "text", "text": content}])
        } else {
            content
        };
        let entry = json!({
            "type": role,
            "message": {"role": role, "content": content},
            "uuid": uuid::Uuid::new_v4().to_string(),
            "sessionId": self.id(),
            "isSidechain": self.agent_id().is_some(),
            "cwd": self.view()?.cwd().to_string_lossy(),
            "timestamp": humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        });
        let path =
            self.transcript().map_err(|error| Error::new(ErrorKind::Internal, format!("the transcript: {error}")))?;
        let file = fs::OpenOptions::new().create(true).append(true).open(&path);
        let written = file.and_then(|mut file| {
            // Half a line would spoil the next one too.
            let length = file.metadata()?.len();
            file.write_all(format!("{entry}\n").as_bytes()).inspect_err(|_| drop(file.set_len(length)))
        });
        written.map_err(|error| Error::new(ErrorKind::Internal, format!("{}: {error}", path.display())))
    }
}
