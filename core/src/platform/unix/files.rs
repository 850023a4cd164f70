//! The owners, modes and identities of files.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::{FileType, Mode, OFlags};

/// A regular file that is no link, and its size. It takes one look-up of the path, where looking first takes two.
pub(crate) fn open_plain(path: &Path) -> Option<(File, u64)> {
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
    let file = rustix::fs::open(path, flags, Mode::empty()).ok()?;
    let status = rustix::fs::fstat(&file).ok()?;
    FileType::from_raw_mode(status.st_mode).is_file().then(|| (file.into(), status.st_size as u64))
}

/// Whether nobody but the owner of `reference` could have put files in `path`.
pub(crate) fn has_same_owner(path: &Path, reference: &Path) -> bool {
    let (Ok(own), Ok(other)) = (fs::metadata(path), fs::metadata(reference)) else { return !path.exists() };
    own.uid() == other.uid() && own.mode() & 0o002 == 0
}

pub(crate) fn is_executable(metadata: &fs::Metadata) -> bool {
    metadata.is_file() && metadata.mode() & 0o111 != 0
}

/// Makes it, and the folders above it, for the user alone.
pub(crate) fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

pub(crate) fn open_lock_file(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).mode(0o600).open(path)
}

/// What to lock while a file in `folder` is replaced, and to sync afterwards.
pub(crate) fn open_folder_lock(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Tells one state of a file from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub identity: u64,
    size: u64,
    /// Unlike the time of the last write, no program can set this.
    changed: SystemTime,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let since_epoch = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec() as u32);
        Some(Self { identity: metadata.ino(), size: metadata.len(), changed: SystemTime::UNIX_EPOCH + since_epoch })
    }

    pub fn is_unchanged_since(&self, time: SystemTime) -> bool {
        self.changed <= time
    }
}
