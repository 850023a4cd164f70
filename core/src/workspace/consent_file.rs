//! The file that holds a user's answer about one folder. `docs/trust.md` describes it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::settings::Layout;
use crate::{files, platform, wire};

const VERSION: u64 = 1;
const FILE_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ConsentAnswer {
    Yes,
    No,
    /// Nobody was asked, since the review holds nothing but what the user saved through this library.
    Unasked,
}

/// An answer, and the review that it is about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ConsentRecord {
    pub answer: ConsentAnswer,
    pub digest: String,
}

pub(super) struct ConsentFile {
    path: PathBuf,
    /// The real path of the start directory.
    project: String,
}

impl ConsentFile {
    /// Returns the folder that holds the files of all projects.
    pub fn folder(layout: &Layout) -> PathBuf {
        layout.config.join("agentcore/consent")
    }

    pub fn new(layout: &Layout) -> Self {
        let project = layout.anchors.start.to_string_lossy().into_owned();
        Self { path: Self::folder(layout).join(format!("{}.json", wire::digest(json!(project)))), project }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn read_json(&self) -> Value {
        let text = files::read_text(&self.path, FILE_BYTES).ok().flatten();
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    /// A file that is damaged, of another version or about another folder is no answer.
    pub fn read(&self) -> Option<ConsentRecord> {
        let stored = self.read_json();
        let is_ours = stored["version"] == VERSION && stored["folder"] == self.project;
        serde_json::from_value(stored).ok().filter(|_| is_ours)
    }

    /// A file of a newer version is left alone.
    pub fn write(&self, ConsentRecord { answer, digest }: &ConsentRecord) -> io::Result<()> {
        if let Some(version) = self.read_json()["version"].as_u64().filter(|&version| version > VERSION) {
            return Err(io::Error::other(format!("it has version {version}; this agentcore writes {VERSION}")));
        }
        let stored = json!({"version": VERSION, "folder": self.project, "answer": answer, "digest": digest});
        files::replace_private(&self.path, &format!("{stored:#}\n"))
    }

    pub fn remove(&self) -> io::Result<()> {
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            other => other,
        }
    }

    /// Runs `work` while no other process may change the file. If there can be no lock, there can be no file either.
    pub fn locked<T>(&self, work: impl FnOnce() -> T) -> T {
        let lock = platform::create_private_folder(&self.path.with_file_name(""))
            .and_then(|()| platform::open_lock_file(&self.path.with_extension("lock")))
            .and_then(|file| file.lock().map(|()| file));
        let result = work();
        // Unlocking by hand covers a child that inherited the lock.
        drop(lock.map(|file| file.unlock()));
        result
    }
}
