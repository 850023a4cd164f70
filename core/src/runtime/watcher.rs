//! Rings when something may have happened to a watched file or tree. Whoever hears it looks at the files themselves,
//! so a lost or doubled event, or an editor that saves by renaming, makes no difference.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use notify::event::ModifyKind;
use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::lock;
use crate::files::{self, Stamp};
use crate::limits;

/// By real path. Each has the last file in it that changed, until that is taken.
type Trees = Arc<Mutex<HashMap<PathBuf, Option<PathBuf>>>>;

pub(crate) struct Watcher {
    backend: RecommendedWatcher,
    files: HashSet<PathBuf>,
    trees: Trees,
    /// The folders that the system watches, each with its inode and whether its subfolders are included.
    armed: HashMap<PathBuf, (u64, bool)>,
    /// Events were lost, so new subfolders may not be watched.
    has_gaps: Arc<AtomicBool>,
}

/// For calls that may start a thread, which inherits the signal mask of the one that starts it.
fn without_signals<T: Send>(work: impl FnOnce() -> notify::Result<T> + Send) -> Result<T, String> {
    thread::scope(|scope| {
        let starter = thread::Builder::new().spawn_scoped(scope, || {
            crate::platform::block_signals();
            work().map_err(|error| error.to_string())
        });
        starter.map_err(|error| error.to_string())?.join().unwrap_or_else(|_| Err("it failed".into()))
    })
}

fn note(trees: &Trees, event: notify::Result<notify::Event>) {
    let is_move = event.as_ref().is_ok_and(|event| matches!(event.kind, EventKind::Modify(ModifyKind::Name(_))));
    let paths = event.ok().filter(|event| !event.need_rescan()).map(|event| event.paths);
    // Scripts keep their data beside a skill. What was moved away may have been a folder such as `pdf-1.2`.
    let matters = |path: &&PathBuf| {
        path.extension().is_none_or(|end| end == "md" || end == "json") || path.is_dir() || (is_move && !path.exists())
    };
    for (tree, changed) in lock(trees).iter_mut() {
        let within = |paths: &Vec<PathBuf>| paths.iter().filter(|path| path.starts_with(tree)).find(matters).cloned();
        *changed = paths.as_ref().map_or_else(|| Some(tree.clone()), within).or(changed.take());
    }
}

impl Watcher {
    /// `ring` is called on the watcher's own thread.
    pub fn new(ring: impl Fn() + Send + 'static) -> Result<Self, String> {
        let trees = Trees::default();
        let has_gaps = Arc::<AtomicBool>::default();
        let (noted, gaps) = (trees.clone(), has_gaps.clone());
        let handler = move |event: notify::Result<notify::Event>| {
            gaps.fetch_or(event.as_ref().ok().is_none_or(notify::Event::need_rescan), Ordering::Relaxed);
            note(&noted, event);
            ring();
        };
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let backend = without_signals(|| RecommendedWatcher::new(handler, config))?;
        Ok(Self { backend, files: HashSet::new(), trees, armed: HashMap::new(), has_gaps })
    }

    /// It need not exist yet.
    pub fn add_file(&mut self, file: &Path) -> Result<(), String> {
        if self.files.len() >= limits::WATCHED_FILES && !self.files.contains(file) {
            return Err(format!("{} is not watched, since {} files are", file.display(), limits::WATCHED_FILES));
        }
        self.files.insert(file.to_owned());
        self.arm_file(file)
    }

    /// `tree` is a real path, and need not exist yet.
    pub fn add_tree(&mut self, tree: &Path) -> Result<(), String> {
        lock(&self.trees).entry(tree.to_owned()).or_default();
        self.arm_tree(tree).map(drop)
    }

    pub fn take_change(&self, tree: &Path) -> Option<PathBuf> {
        lock(&self.trees).get_mut(tree)?.take()
    }

    /// Follows folders that have been made or replaced since they were added.
    pub fn rearm(&mut self) -> Result<(), String> {
        // An inode is soon used again, so a folder that was removed and made anew may look the same.
        let live = self.backend.watched_paths().unwrap_or_default();
        let live: HashSet<_> = live.iter().map(|watched| &*watched.path).collect();
        let has_gaps = self.has_gaps.swap(false, Ordering::Relaxed);
        self.armed.retain(|folder, _| !has_gaps && live.contains(&**folder));
        let trees: Vec<_> = lock(&self.trees).keys().cloned().collect();
        let mut result = Ok(());
        for tree in trees {
            let armed = self.arm_tree(&tree);
            if armed == Ok(true) {
                lock(&self.trees).entry(tree.clone()).or_default().get_or_insert(tree);
            }
            result = result.and(armed.map(drop));
        }
        self.files.clone().iter().fold(result, |result, file| result.and(self.arm_file(file)))
    }

    /// Through its folder, and through that of a link's target.
    fn arm_file(&mut self, file: &Path) -> Result<(), String> {
        let folders = [file.parent().map(files::resolve), files::resolve(file).parent().map(Path::to_owned)];
        let mut nearest =
            folders.iter().flatten().filter_map(|folder| folder.ancestors().find(|folder| folder.is_dir()));
        nearest.try_for_each(|folder| self.arm(folder, false).map(drop))
    }

    fn arm_tree(&mut self, tree: &Path) -> Result<bool, String> {
        self.arm_file(tree)?;
        if tree.is_dir() { self.arm(tree, true) } else { Ok(false) }
    }

    /// Gives whether it is newly watched.
    fn arm(&mut self, folder: &Path, is_recursive: bool) -> Result<bool, String> {
        let inode = Stamp::of(folder).map_or(0, |stamp| stamp.identity);
        if self.armed.get(folder).is_some_and(|&(own, is_deep)| own == inode && is_deep >= is_recursive) {
            return Ok(false);
        }
        let mode = if is_recursive { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        without_signals(|| self.backend.watch(folder, mode))
            .map_err(|error| format!("{} cannot be watched: {error}", folder.display()))?;
        self.armed.insert(folder.to_owned(), (inode, is_recursive));
        Ok(true)
    }
}
