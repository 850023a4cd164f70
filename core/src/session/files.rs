//! The files that hold output which is too long for the conversation.

use std::path::PathBuf;
use std::sync::Mutex;
use std::{fs, io, mem};

use serde_json::Value;

use super::Session;
use crate::runtime::{ScratchFile, lock};
use crate::wire::{Event, Outcome};
use crate::{files, limits};

const PREVIEW_CHARS: usize = 2000;

#[derive(Default)]
pub(super) struct Files {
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
        lock(&self.spilled).clear();
    }
}

impl Session {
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
}
