//! Reading the user's files, and resolving paths as the system would.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use agentcore_policy::paths::{UNRESOLVED, is_uncertain};
pub(crate) use agentcore_policy::paths::{file_name, normalize};

use crate::limits;
use crate::platform::{SYSTEM, System};
pub(crate) use crate::platform::{Stamp, has_same_owner, is_executable, open_plain};

const NAME_BYTES: usize = 255;
pub(crate) const NOT_REGULAR: &str = "it is not a regular file";
pub(crate) const SWAPPED_LINK: &str = "its path holds a link that was not followed when the call was approved";

/// Whether a command that we are asked about would fail in the same way. One that has descriptors to spare would not.
pub(crate) fn is_out_of_reach(error: &io::Error) -> bool {
    is_absent(error) || error.kind() == ErrorKind::PermissionDenied
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Returns the text of a file, as [`decode_text`] reads it, or `None` if there is no such file.
pub(crate) fn read_text(path: &Path, limit: usize) -> io::Result<Option<String>> {
    // Looked at before it is opened, since opening a pipe waits for a writer.
    let metadata = match fs::metadata(path) {
        Err(error) if is_absent(&error) && path.is_symlink() => return Err(io::Error::other("it is a broken link")),
        Err(error) if is_absent(&error) => return Ok(None),
        other => other?,
    };
    if !metadata.is_file() {
        return Err(io::Error::other(NOT_REGULAR));
    }
    read_opened(fs::File::open(path)?, metadata.len(), limit).map(Some)
}

/// As [`read_text`], for a regular file that says it has `size` bytes.
pub(crate) fn read_opened(file: fs::File, size: u64, limit: usize) -> io::Result<String> {
    if size > limit as u64 {
        return Err(io::Error::other(format!("it is larger than {} KiB", limit >> 10)));
    }
    let (mut file, mut bytes) = (file.take(limit as u64), vec![0; size as usize + 1]);
    // One system call where `read_to_end` makes three, unless the size was wrong.
    let count = file.read(&mut bytes)?;
    bytes.truncate(count);
    if count as u64 != size {
        file.read_to_end(&mut bytes)?;
    }
    decode_text(&bytes)
}

/// Decodes a file's bytes as UTF-8, or as UTF-16 if they start with its byte order mark. The mark is dropped.
pub fn decode_text(bytes: &[u8]) -> io::Result<String> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    // UTF-16 without its mark can be valid UTF-8, with a NUL in each character.
    if is_malformed || text.bytes().take(2).any(|byte| byte == 0) {
        return Err(io::Error::other(format!("it is not {}; save it as UTF-8", encoding.name())));
    }
    Ok(text.into_owned())
}

/// Puts a file that only the user can read in place, in one step. It makes the folders above it.
pub(crate) fn replace_private(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.with_file_name("");
    crate::platform::create_private_folder(&folder)?;
    let mut fresh = tempfile::NamedTempFile::new_in(folder)?;
    fresh.write_all(text.as_bytes())?;
    fresh.as_file().sync_all()?;
    fresh.persist(path).map(drop).map_err(Into::into)
}

/// A folder's entries in bytewise order, each with whether it is a link. A folder that does not exist has none.
pub(crate) fn entries(folder: &Path) -> io::Result<Vec<(OsString, bool)>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        other => other?,
    };
    let describe = |entry: fs::DirEntry| Ok((entry.file_name(), entry.file_type()?.is_symlink()));
    let mut entries = entries.map(|entry| describe(entry?)).collect::<io::Result<Vec<_>>>()?;
    entries.sort_unstable();
    Ok(entries)
}

/// `folder` with `names` below it, in one allocation.
pub(crate) fn join<const N: usize>(folder: &Path, names: [&OsStr; N]) -> PathBuf {
    let length = names.iter().fold(folder.as_os_str().len(), |length, name| length + name.len() + 1);
    let mut path = PathBuf::with_capacity(length);
    path.push(folder);
    path.extend(names);
    path
}

pub(crate) fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    Ok(entries(folder)?.into_iter().map(|(name, _)| folder.join(name)).collect())
}

/// Where an absolute path leads. Unlike `canonicalize`, this follows links to files that do not exist yet,
/// which a write would create.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    resolve_with(path, |_, _| Step::Follow)
}

/// What to do at one name of a path that is being resolved.
pub(crate) enum Step {
    /// Follow it if it is a link.
    Follow,
    /// Keep the name, even if it is a link.
    Keep,
    GiveUp,
}

/// As [`resolve`]. `step` is given each path on the way, and whether it is the last.
pub(crate) fn resolve_with(path: &Path, step: fn(&Path, bool) -> Step) -> PathBuf {
    let reversed = |path: &Path| -> Vec<OsString> { path.iter().rev().map(OsString::from).collect() };
    let mut pending = reversed(path);
    let mut real = PathBuf::with_capacity(path.as_os_str().len());
    let mut hops = 0;
    while let Some(name) = pending.pop() {
        if name == ".." {
            real.pop();
        } else if name != "." {
            real.push(&name);
            match step(&real, pending.is_empty()) {
                Step::Follow => {}
                Step::Keep => continue,
                Step::GiveUp => return UNRESOLVED.into(),
            }
            match (hops < limits::SYMLINK_HOPS && real.parent().is_some()).then(|| fs::read_link(&real)) {
                Some(Ok(target)) if SYSTEM == System::Windows && is_uncertain(&target) => return UNRESOLVED.into(),
                Some(Ok(target)) => {
                    hops += 1;
                    real.pop();
                    pending.extend(reversed(&target));
                }
                // The system follows links to paths that are longer than any that it lets us look at.
                Some(Err(error))
                    if SYSTEM != System::Windows
                        && error.kind() == ErrorKind::InvalidFilename
                        && name.len() <= NAME_BYTES =>
                {
                    return UNRESOLVED.into();
                }
                _ => {}
            }
        }
    }
    if SYSTEM.ignores_case() { as_stored(&real).unwrap_or(real) } else { real }
}

/// With the part that exists spelt as it is on the disk.
fn as_stored(path: &Path) -> Option<PathBuf> {
    let (above, mut stored) = path.ancestors().find_map(|above| Some((above, dunce::canonicalize(above).ok()?)))?;
    stored.extend(path.strip_prefix(above).ok()?);
    Some(stored)
}
