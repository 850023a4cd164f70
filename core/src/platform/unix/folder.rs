//! A folder that is held open, so that no link can be slipped into a path between judging it and using it.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, mkdirat, openat, renameat, statat, unlinkat};
use rustix::io::Errno;

use crate::files::{NOT_REGULAR, SWAPPED_LINK};

/// This opens a folder that may be entered but not listed, where the system can.
#[cfg(target_os = "linux")]
const ENTER: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const ENTER: OFlags = OFlags::RDONLY;
const PLAIN: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);

pub(crate) struct Folder(OwnedFd);

impl Folder {
    /// Opens an absolute path one name at a time, and fails if any is a link. `creates` makes the missing folders.
    pub fn open(path: &Path, creates: bool) -> io::Result<Self> {
        let flags = ENTER | PLAIN | OFlags::DIRECTORY;
        let mut folder = Self(openat(CWD, "/", flags, Mode::empty())?);
        for name in path.strip_prefix("/").map_err(io::Error::other)? {
            let mut next = openat(&folder.0, name, flags, Mode::empty());
            if creates && next.as_ref().is_err_and(|error| *error == Errno::NOENT) {
                next = match mkdirat(&folder.0, name, Mode::from_raw_mode(0o777)) {
                    Ok(()) | Err(Errno::EXIST) => openat(&folder.0, name, flags, Mode::empty()),
                    Err(error) => Err(error),
                };
            }
            folder = Self(next.map_err(|error| match folder.kind_of(name) {
                Ok(FileType::Symlink) => io::Error::other(SWAPPED_LINK),
                _ => error.into(),
            })?);
        }
        Ok(folder)
    }

    fn kind_of(&self, name: &OsStr) -> io::Result<FileType> {
        Ok(FileType::from_raw_mode(statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode))
    }

    /// Opens a regular file for reading. Anything else is refused unopened, since opening a device can act on it.
    pub fn open_file(&self, name: &OsStr) -> io::Result<File> {
        match self.kind_of(name)? {
            FileType::RegularFile => {}
            FileType::Directory => return Err(io::ErrorKind::IsADirectory.into()),
            FileType::Symlink => return Err(io::Error::other(SWAPPED_LINK)),
            _ => return Err(io::Error::other(NOT_REGULAR)),
        }
        let flags = OFlags::RDONLY | PLAIN | OFlags::NONBLOCK | OFlags::NOCTTY;
        let file = File::from(openat(&self.0, name, flags, Mode::empty())?);
        if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other(NOT_REGULAR)) }
    }

    /// Puts a file in place in one step. It gets the mode of `old`, and its owner and group where that is permitted.
    pub fn replace_file(&self, name: &OsStr, bytes: &[u8], old: Option<&Metadata>) -> io::Result<()> {
        if old.is_some() {
            // A rename needs only the right to write to the folder.
            openat(&self.0, name, OFlags::WRONLY | PLAIN | OFlags::NONBLOCK | OFlags::NOCTTY, Mode::empty())?;
        }
        let draft = format!(".agentcore-{}", uuid::Uuid::new_v4().simple());
        let mode = Mode::from_raw_mode(if old.is_some() { 0o600 } else { 0o666 });
        let mut file =
            File::from(openat(&self.0, &draft, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | PLAIN, mode)?);
        let mut finish = || {
            file.write_all(bytes)?;
            if let Some(old) = old {
                drop(fchown(&file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&file, None, Some(old.gid()))));
                file.set_permissions(old.permissions())?;
            }
            file.sync_all()?;
            Ok(renameat(&self.0, &draft, &self.0, name)?)
        };
        finish().inspect_err(|_| _ = unlinkat(&self.0, &draft, AtFlags::empty()))
    }
}
