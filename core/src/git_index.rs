//! Reads the list of files that git tracks from its index, without starting git.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::files;

const INDEX_BYTES: u64 = 256 << 20;
const POINTER_BYTES: usize = 8192;
/// The times, device, inode, mode, owner, group and size that start an entry.
const STAT_BYTES: usize = 40;
/// The lengths of SHA-1 and SHA-256. Only the repository's configuration says which one is in use.
const HASH_BYTES: [usize; 2] = [20, 32];
const EXTENDED_FLAG: u16 = 0x4000;
const NAME_LENGTH_MASK: u16 = 0xfff;

/// Visits the path and the hash of each file in the index of the work tree at `root`. Returns whether that was all.
pub(crate) fn visit(root: &Path, visit: &mut dyn FnMut(&Path, &[u8])) -> bool {
    let bytes = match read(root) {
        Ok(bytes) => bytes,
        Err(error) => return error.kind() == ErrorKind::NotFound,
    };
    let fits = |length: &usize| parse(&bytes, *length, &mut |_, _| {}).is_some();
    let mut visit = |name: &[u8], hash: &[u8]| visit(&root.join(&*String::from_utf8_lossy(name)), hash);
    HASH_BYTES.into_iter().find(fits).and_then(|length| parse(&bytes, length, &mut visit)).is_some()
}

/// In a linked work tree or a submodule, `.git` is a file that names the directory.
fn git_dir(root: &Path) -> io::Result<PathBuf> {
    let path = root.join(".git");
    if path.is_dir() {
        // Git passes over a folder that is no repository, and may then find one above it.
        let is_skipped = !path.join("HEAD").exists() && root.ancestors().skip(1).any(|own| own.join(".git").exists());
        return if is_skipped { Err(ErrorKind::InvalidData.into()) } else { Ok(path) };
    }
    let text = files::read_text(&path, POINTER_BYTES)?.unwrap_or_default();
    Ok(root.join(text.strip_prefix("gitdir: ").ok_or(ErrorKind::InvalidData)?.trim_end_matches(['\r', '\n'])))
}

fn read(root: &Path) -> io::Result<Vec<u8>> {
    let path = git_dir(root)?.join("index");
    // Opening a pipe would wait for a writer.
    let metadata = fs::metadata(&path)?;
    if !metadata.is_file() || metadata.len() > INDEX_BYTES {
        return Err(ErrorKind::InvalidData.into());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    fs::File::open(path)?.take(INDEX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

/// Reads git's variable-length integer, in which each further byte also adds one.
fn take_varint(bytes: &mut &[u8]) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let [byte] = take(bytes)?;
        value |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}

/// Returns `None` unless `bytes` is an index of version 2, 3 or 4 that lists every file itself.
fn parse(mut bytes: &[u8], hash_length: usize, visit: &mut dyn FnMut(&[u8], &[u8])) -> Option<()> {
    let bytes = &mut bytes;
    let (signature, version) = (take(bytes)?, u32::from_be_bytes(take(bytes)?));
    (signature == *b"DIRC" && (2..=4).contains(&version)).then_some(())?;
    let mut name = Vec::new();
    for _ in 0..u32::from_be_bytes(take(bytes)?) {
        let before = bytes.len();
        let hash = &bytes.split_off(..STAT_BYTES + hash_length)?[STAT_BYTES..];
        let flags = u16::from_be_bytes(take(bytes)?);
        if flags & EXTENDED_FLAG != 0 {
            take::<2>(bytes)?;
        }
        // Version 4 stores how much of the previous name to drop, and has no padding.
        name.truncate(if version == 4 { name.len().checked_sub(take_varint(bytes)?)? } else { 0 });
        name.extend(bytes.split_off(..bytes.iter().position(|byte| *byte == 0)?)?);
        bytes.split_off(..if version == 4 { 1 } else { 8 - (before - bytes.len()) % 8 })?;
        (name.len() == usize::from(flags & NAME_LENGTH_MASK)).then_some(())?;
        visit(&name, hash);
    }
    while bytes.len() > hash_length {
        // An extension in lower case changes the meaning of the entries, as those of a split or a sparse index do.
        take::<4>(bytes)?[0].is_ascii_uppercase().then_some(())?;
        let length = u32::from_be_bytes(take(bytes)?);
        bytes.split_off(..length as usize)?;
    }
    (bytes.len() == hash_length).then_some(())
}
