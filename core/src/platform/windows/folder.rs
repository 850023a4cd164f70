//! A folder whose path held no link when it was opened. Unlike on Unix, it is looked up again for each use.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::files::{self, NOT_REGULAR, SWAPPED_LINK};

pub(crate) struct Folder(PathBuf);

impl Folder {
    pub fn open(path: &Path, creates: bool) -> io::Result<Self> {
        if files::resolve(path) != path {
            return Err(io::Error::other(SWAPPED_LINK));
        }
        if creates {
            fs::create_dir_all(path)?;
        }
        Ok(Self(path.to_owned()))
    }

    pub fn open_file(&self, name: &OsStr) -> io::Result<File> {
        let path = self.0.join(name);
        match fs::symlink_metadata(&path)?.file_type() {
            kind if kind.is_file() => File::open(path),
            kind if kind.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            kind => Err(io::Error::other(if kind.is_symlink() { SWAPPED_LINK } else { NOT_REGULAR })),
        }
    }

    /// The new file takes the rights of its folder.
    pub fn replace_file(&self, name: &OsStr, bytes: &[u8], _old: Option<&Metadata>) -> io::Result<()> {
        let mut file = tempfile::Builder::new().prefix(".agentcore-").tempfile_in(&self.0)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(self.0.join(name))?;
        Ok(())
    }
}
