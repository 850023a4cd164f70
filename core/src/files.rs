//! Reading the user's files, and resolving paths as the system would.

use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use crate::limits;

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// A UTF-8 file without its byte order mark, or `None` if there is no such file.
pub(crate) fn read_text(path: &Path, limit: usize) -> io::Result<Option<String>> {
    // Looked at before it is opened, since opening a pipe waits for a writer.
    let metadata = match fs::metadata(path) {
        Err(error) if is_absent(&error) && path.is_symlink() => return Err(io::Error::other("it is a broken link")),
        Err(error) if is_absent(&error) => return Ok(None),
        other => other?,
    };
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit as u64 {
        return Err(io::Error::other(format!("it is larger than {} MiB", limit >> 20)));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    fs::File::open(path)?.take(limit as u64).read_to_end(&mut bytes)?;
    let mut text = String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8; save it as UTF-8"))?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(Some(text))
}

/// A folder's entries in bytewise order. A folder that does not exist has none.
pub(crate) fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        other => other?,
    };
    let mut names = entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.sort_unstable();
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}

/// Removes `.` and `..` without looking at the disk.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            Component::CurDir => {}
            other => normal.push(other),
        }
    }
    normal
}

/// Where an absolute path leads. Unlike `canonicalize`, this follows links to files that do not exist yet,
/// which a write would create.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let reversed = |path: &Path| -> Vec<OsString> { path.iter().rev().map(OsString::from).collect() };
    let mut pending = reversed(path);
    let mut real = PathBuf::with_capacity(path.as_os_str().len());
    let mut hops = 0;
    while let Some(name) = pending.pop() {
        if name == ".." {
            real.pop();
        } else if name != "." {
            real.push(name);
            if hops < limits::SYMLINK_HOPS
                && real.parent().is_some()
                && let Ok(target) = fs::read_link(&real)
            {
                hops += 1;
                real.pop();
                pending.extend(reversed(&target));
            }
        }
    }
    real
}

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether nobody but the owner of `reference` could have put files in `path`.
#[cfg(unix)]
pub(crate) fn has_same_owner(path: &Path, reference: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let (Ok(own), Ok(other)) = (fs::metadata(path), fs::metadata(reference)) else { return !path.exists() };
    own.uid() == other.uid() && own.mode() & 0o002 == 0
}
