//! A session's own files: the transcript that hooks read, and output that is too long for the conversation.

use std::path::PathBuf;
use std::sync::Mutex;
use std::{fs, io};

use super::Session;
use crate::runtime::{ScratchFile, lock};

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

    pub fn remove(&self) {
        lock(&self.transcript).take();
        lock(&self.spilled).clear();
    }
}

impl Session {
    pub(super) fn transcript_path(&self) -> PathBuf {
        self.0.options.transcript_path.clone().unwrap_or_else(|| {
            let mut transcript = lock(&self.0.files.transcript);
            *transcript = transcript.take().or_else(|| ScratchFile::new(".jsonl").ok());
            transcript.as_ref().map_or_else(|| "/dev/null".into(), |file| file.path().to_owned())
        })
    }

    /// Writes a file that only the user can read. `extension` has no dot.
    pub(super) fn spill(&self, bytes: &[u8], extension: &str) -> io::Result<PathBuf> {
        let folder = self.0.options.output_dir.as_ref();
        folder.map(fs::create_dir_all).transpose()?;
        let file = ScratchFile::new_in(folder.unwrap_or(&std::env::temp_dir()), &format!(".{extension}"))?;
        fs::write(file.path(), bytes)?;
        let path = file.path().to_owned();
        folder.inspect(|_| file.keep());
        lock(&self.0.files.spilled).push(file);
        Ok(path)
    }
}
