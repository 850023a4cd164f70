//! Process groups and temporary files that must not outlive the host, even if it exits without closing anything.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{MutexGuard, Once, PoisonError, RwLockReadGuard};

use super::{generation, lock};
use crate::platform;

const OWN_FOLDER: &str = "agentcore-named-";

#[derive(Default)]
pub(super) struct Leftovers {
    pub groups: HashSet<u32>,
    files: HashSet<PathBuf>,
}

pub(super) fn leftovers() -> MutexGuard<'static, Leftovers> {
    lock(&generation().leftovers)
}

/// Hold it from before a child or file is made until that is listed. Other threads run on while the host exits.
pub(super) fn delay_exit() -> io::Result<RwLockReadGuard<'static, bool>> {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| platform::at_exit(sweep));
    let is_exiting = generation().is_exiting.read().unwrap_or_else(PoisonError::into_inner);
    if *is_exiting { Err(io::Error::other("the host is exiting")) } else { Ok(is_exiting) }
}

extern "C" fn sweep() {
    *generation().is_exiting.write().unwrap_or_else(PoisonError::into_inner) = true;
    let Leftovers { groups, files } = std::mem::take(&mut *lock(&generation().leftovers));
    groups.into_iter().for_each(platform::kill_group);
    files.iter().for_each(|file| remove(file));
}

/// Removes a file, and the folder that [`ScratchFile::named`] made for it.
fn remove(file: &Path) {
    drop(std::fs::remove_file(file));
    let is_own = |folder: &&Path| {
        folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(OWN_FOLDER.as_bytes()))
    };
    file.parent().filter(is_own).into_iter().for_each(|folder| drop(std::fs::remove_dir(folder)));
}

/// An empty file that only the user can read. It holds no descriptor.
#[derive(Debug)]
pub(crate) struct ScratchFile(PathBuf);

impl ScratchFile {
    pub fn new(suffix: &str) -> io::Result<Self> {
        Self::new_in(&std::env::temp_dir(), suffix)
    }

    pub fn new_in(folder: &Path, suffix: &str) -> io::Result<Self> {
        let _exit = delay_exit()?;
        let file = tempfile::Builder::new().prefix("agentcore-").suffix(suffix).tempfile_in(folder)?;
        let path = file.into_temp_path().keep()?;
        leftovers().files.insert(path.clone());
        Ok(Self(path))
    }

    /// Makes a file called `name`, in a folder of its own. Characters that a file's name cannot hold become `_`.
    pub fn named(name: &str, suffix: &str) -> io::Result<Self> {
        let (_exit, mut builder) = (delay_exit()?, tempfile::Builder::new());
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(OWN_FOLDER).tempdir()?;
        let name = format!("{:.128}", name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"));
        let file = tempfile::Builder::new().prefix(&name).rand_bytes(0).suffix(suffix).tempfile_in(folder.path())?;
        let path = file.into_temp_path().keep()?;
        drop(folder.keep());
        leftovers().files.insert(path.clone());
        Ok(Self(path))
    }

    /// From now on it outlives this value and the host.
    pub fn keep(&self) {
        leftovers().files.remove(&self.0);
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for ScratchFile {
    fn drop(&mut self) {
        // In a forked child it is not listed, and stays the parent's.
        if leftovers().files.remove(&self.0) {
            remove(&self.0);
        }
    }
}
