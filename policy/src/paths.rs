//! Paths: the forms in which rules see one, and the only door to the disk.

use std::borrow::Cow;
use std::fmt::Debug;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use icu_normalizer::ComposingNormalizerBorrowed;
use unicase::UniCase;

pub use crate::reach::{IgnoreFiles, Reach, Ripgrep, Selection, Tracked};
use crate::{SYSTEM, System};

/// What [`Files::resolve`] returns if it cannot tell. It lies in no folder, and no call of the system takes it.
pub const UNRESOLVED: &str = "/\0";

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// A regular file.
    File,
    /// A directory.
    Folder,
    /// A symbolic link. Only [`Files::walk`] reports these.
    Link,
    /// A device, a pipe or a socket.
    Other,
}

/// The questions that a decision asks of the machine. No method changes anything.
pub trait Files: Debug + Send + Sync {
    /// Returns where an absolute path leads. It follows links even to files that do not exist yet. It returns
    /// [`UNRESOLVED`] for a path that leads elsewhere in each process, such as `/proc/self/cwd`.
    fn resolve(&self, path: &Path) -> PathBuf;

    /// Returns what is at the end of a path's links, or `None` if nothing is.
    fn kind(&self, path: &Path) -> Option<FileKind>;

    /// Returns a folder's entries. A folder that a command could not read either has none. `None` means that the
    /// entries cannot be told.
    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>>;

    /// Visits `folder` and what `reach` covers below it, for as long as `visit` returns true. Returns whether it came
    /// to the end.
    fn walk(&self, folder: &Path, reach: &Reach, visit: &mut dyn FnMut(&Path, FileKind) -> bool) -> bool;

    /// Visits the path and the hash of each file in git's index for the work tree at `root`. Returns false if there is
    /// an index and it cannot be read.
    fn tracked(&self, root: &Path, visit: &mut dyn FnMut(&Path, &[u8])) -> bool;
}

/// What is done with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Its content or its entry is looked at.
    Read,
    /// It is made, changed or removed.
    Write,
}

/// The directories that paths and rules start from.
#[derive(Clone, Debug)]
pub struct Anchors {
    /// The real path of the start directory.
    pub start: PathBuf,
    /// The real path of the user's home.
    pub home: PathBuf,
    /// The disk that they are on.
    pub files: Arc<dyn Files>,
    /// Those of the two that the host named through a link, and where they lead.
    aliases: Vec<(PathBuf, PathBuf)>,
}

/// One path, in every form that a rule might mean.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    /// The path as it was named. There is always at least one.
    pub named: Vec<PathBuf>,
    /// Where it leads. A tool may remove `..` before or after links are followed, so there can be two.
    pub real: Vec<PathBuf>,
}

impl Location {
    pub fn forms(&self) -> impl Iterator<Item = &Path> {
        self.named.iter().chain(self.real.iter().filter(|real| !self.named.contains(real))).map(PathBuf::as_path)
    }

    /// Returns whether it may be any file. Writing to the standard input opens again whatever that was read from.
    pub fn is_unknown(&self, access: Access) -> bool {
        let is_input =
            |real: &PathBuf| real.ends_with("fd/0") && (real.starts_with("/proc") || real.starts_with("/dev"));
        self.real.iter().any(|real| real == Path::new(UNRESOLVED) || (access == Access::Write && is_input(real)))
    }

    pub fn name(&self) -> String {
        self.named[0].to_string_lossy().into_owned()
    }
}

impl Anchors {
    /// Resolves the two directories, which must be absolute.
    pub fn new(start: &Path, home: &Path, files: Arc<dyn Files>) -> Self {
        let [start, home] = [start, home].map(|given| (normalize(given), files.resolve(given)));
        let aliases = [&start, &home].into_iter().filter(|(given, real)| given != real).cloned().collect();
        Self { start: start.1, home: home.1, files, aliases }
    }

    /// Makes a path from a file or a tool absolute, expanding `~`.
    pub fn absolute(&self, path: &str, from: &Path) -> PathBuf {
        Path::new(path).strip_prefix("~").map_or_else(|_| from.join(path), |below| self.home.join(below))
    }

    pub(crate) fn is_folder(&self, path: &Path) -> bool {
        self.files.kind(path) == Some(FileKind::Folder)
    }

    pub(crate) fn is_file(&self, path: &Path) -> bool {
        self.files.kind(path) == Some(FileKind::File)
    }

    pub(crate) fn locate(&self, absolute: &Path) -> Location {
        let normal = normalize(absolute);
        if is_uncertain(absolute) || is_uncertain(&normal) {
            return Location { named: vec![normal], real: vec![UNRESOLVED.into()] };
        }
        let mut real = vec![self.files.resolve(&normal)];
        if absolute.iter().any(|name| name == "..") {
            real.push(self.files.resolve(absolute));
            real.dedup();
        }
        if real.iter().any(|real| is_uncertain(real)) {
            real.push(UNRESOLVED.into());
        }
        let rebased = self.aliases.iter().find_map(|(given, real)| Some(real.join(normal.strip_prefix(given).ok()?)));
        Location { named: [normal].into_iter().chain(rebased).collect(), real }
    }
}

/// Removes `.` and `..` without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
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

/// Returns whether this system may take the path for another file than its text shows.
pub fn is_uncertain(path: &Path) -> bool {
    SYSTEM != System::Linux && SYSTEM.is_uncertain(&path.to_string_lossy())
}

/// Returns one text for all the spellings that a file system may take for the same name. They differ in case (`ſ` is
/// an `s`), in how accents are encoded, and in the invisible characters that HFS+ skips.
pub(crate) fn fold_text(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_skipped =
        |c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    compose(&UniCase::unicode(text.replace(is_skipped, "")).to_folded_case()).into_owned()
}

/// Joins each accent to its letter. Editors and keyboards differ in which of the two encodings they write.
pub(crate) fn compose(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { ComposingNormalizerBorrowed::new_nfc().normalize(text) }
}

/// Folds a path as [`fold_text`] does, and makes its drive a folder of the root.
pub(crate) fn fold(path: &Path) -> PathBuf {
    fold_text(&SYSTEM.to_posix(&path.to_string_lossy())).into()
}

/// Returns whether `path` is in `folder`, counting a folder that is yet to be made in another case.
pub(crate) fn may_lie_in(path: &Path, folder: &Path) -> bool {
    if SYSTEM.ignores_case() { fold(path).starts_with(fold(folder)) } else { path.starts_with(folder) }
}

/// Returns the last name in a path, or empty text if it has none.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Returns the pattern that matches only this path in a rule.
pub fn escape(path: &str) -> String {
    path.chars().flat_map(|c| "\\*?[]".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
