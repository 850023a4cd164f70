//! Files, without reading access control lists: what would need them takes the careful answer.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

pub(crate) fn open_plain(path: &Path) -> Option<(File, u64)> {
    let metadata = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((File::open(path).ok()?, metadata.len()))
}

/// Only the user's profile is known to be closed to others.
pub(crate) fn has_same_owner(path: &Path, _: &Path) -> bool {
    std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok()).is_some_and(|home| path.starts_with(home))
}

pub(crate) fn is_executable(metadata: &fs::Metadata) -> bool {
    metadata.is_file()
}

/// It takes the rights of the folder above it, as does the file below.
pub(crate) fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

pub(crate) fn open_lock_file(path: &Path) -> io::Result<File> {
    File::options().create(true).truncate(false).read(true).write(true).open(path)
}

/// A folder cannot be locked, so a file in it is.
pub(crate) fn open_folder_lock(folder: &Path) -> io::Result<File> {
    open_lock_file(&folder.join(".settings-lock"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    /// When it was made.
    pub identity: u64,
    size: u64,
    written: u64,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self { identity: metadata.creation_time(), size: metadata.len(), written: metadata.last_write_time() })
    }

    /// Any program can set each of a file's times.
    pub fn is_unchanged_since(&self, _: SystemTime) -> bool {
        false
    }
}
