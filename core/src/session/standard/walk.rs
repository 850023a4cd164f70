//! The walk under Glob and Grep. It stays in the folder that was judged, and leaves out the files that rules restrict.

use std::cell::Cell;
use std::cmp::Reverse;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use agentcore_policy::JudgedPath;
use ignore::{DirEntry, WalkBuilder};

use super::read::describe;
use crate::runtime::Cancellation;
use crate::{files, limits};

/// The folders of version control systems, which are searched only if a call starts inside one.
const REPOSITORY_FOLDERS: &[&str] = &[".bzr", ".git", ".hg", ".jj", ".sl", ".svn"];

/// One call of Glob or Grep.
pub(super) struct Search<'a> {
    pub root: &'a JudgedPath,
    pub cwd: &'a Path,
    pub stop: &'a Cancellation,
    may_read: &'a dyn Fn(&Path) -> bool,
    deadline: Instant,
    has_left_out: Cell<bool>,
    is_unfinished: Cell<bool>,
}

/// A regular file that a search may show.
pub(super) struct Found {
    entry: DirEntry,
    /// Its path as the model should see it, which is relative if the file is below the current directory.
    pub name: String,
}

impl Found {
    pub fn real(&self) -> &Path {
        self.entry.path()
    }
}

impl<'a> Search<'a> {
    pub fn new(
        root: &'a JudgedPath,
        cwd: &'a Path,
        may_read: &'a dyn Fn(&Path) -> bool,
        stop: &'a Cancellation,
    ) -> Self {
        let deadline = Instant::now() + limits::SEARCH_TIME;
        Self { root, cwd, stop, may_read, deadline, has_left_out: false.into(), is_unfinished: false.into() }
    }

    /// Returns a walk of everything below the root. It follows no link, since a link's target was not judged.
    pub fn walk(&self) -> Result<WalkBuilder, String> {
        let real = &self.root.real;
        if files::resolve(real) != *real {
            return Err(describe(self.root, &io::Error::other(files::SWAPPED_LINK)));
        }
        let mut walk = WalkBuilder::new(real);
        walk.standard_filters(false).sort_by_file_name(Ord::cmp);
        walk.filter_entry(|entry| !REPOSITORY_FOLDERS.iter().any(|name| entry.file_name() == *name));
        Ok(walk)
    }

    /// Returns the files of `walk` that `selects` takes, by their paths below the root, and that no rule restricts.
    pub fn files(&self, walk: &WalkBuilder, selects: impl Fn(&Path) -> bool) -> impl Iterator<Item = Found> {
        let entries = walk.build().take_while(|_| {
            self.is_unfinished.set(self.stop.check().is_err() || Instant::now() > self.deadline);
            !self.is_unfinished.get()
        });
        entries.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file())).filter_map(
            move |entry| {
                let below = entry.path().strip_prefix(&self.root.real).ok().filter(|below| selects(below))?;
                let named: PathBuf = self.root.named.components().chain(below.components()).collect();
                // The root itself was judged with the call, and a person may have approved it.
                let is_root = entry.depth() == 0;
                if !is_root && !((self.may_read)(&named) && (named == entry.path() || (self.may_read)(entry.path()))) {
                    self.has_left_out.set(true);
                    return None;
                }
                Some(Found {
                    name: named.strip_prefix(self.cwd).unwrap_or(&named).to_string_lossy().into_owned(),
                    entry,
                })
            },
        )
    }

    pub fn is_complete(&self) -> bool {
        !self.is_unfinished.get()
    }

    /// Returns the text for the model: the results or else `nothing`, and what the search did not cover.
    pub fn report(&self, results: &str, nothing: &str, remarks: impl IntoIterator<Item = String>) -> String {
        let mut lines = vec![if results.is_empty() { nothing } else { results }.to_owned()];
        lines.extend(remarks);
        lines.extend(self.has_left_out.get().then(|| "[Files that a permission rule restricts were left out.]".into()));
        let seconds = limits::SEARCH_TIME.as_secs();
        let gave_up = || format!("[The search was stopped after {seconds} seconds. Search a smaller folder.]");
        lines.extend(self.is_unfinished.get().then(gave_up));
        lines.join("\n")
    }
}

/// Returns the names of the `limit` files that were changed last, newest first, and the number of all files.
pub(super) fn newest(files: impl Iterator<Item = Found>, limit: usize) -> (Vec<String>, usize) {
    let (mut kept, mut total) = (std::collections::BinaryHeap::new(), 0);
    for Found { entry, name } in files {
        let changed = entry.metadata().ok().and_then(|metadata| metadata.modified().ok());
        kept.push((Reverse(changed.unwrap_or(SystemTime::UNIX_EPOCH)), name));
        total += 1;
        if total > limit {
            kept.pop();
        }
    }
    (kept.into_sorted_vec().into_iter().map(|(_, name)| name).collect(), total)
}
