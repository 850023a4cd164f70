//! Process groups and temporary files that must not outlive the host, even if it exits without closing anything.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{MutexGuard, Once, PoisonError, RwLockReadGuard};

use super::{generation, lock};
use crate::platform;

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
    files.into_iter().for_each(|file| drop(std::fs::remove_file(file)));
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
            drop(std::fs::remove_file(&self.0));
        }
    }
}
