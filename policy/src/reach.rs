//! How much of a folder a use of it covers.

use std::path::Path;
use std::sync::Arc;

use glob::{MatchOptions, Pattern};

use crate::paths::FileKind;

/// How much of a folder a use of it covers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The folder's own entry.
    Itself,
    /// Everything below it.
    Tree,
    /// The tree, and wherever its links lead.
    Linked,
    /// What ripgrep would search.
    Ripgrep(Arc<Ripgrep>),
    /// What passes the tests of `find`, or the filters of `grep`.
    Selected(Arc<Selection>),
    /// What git prints of the repository that the folder is in.
    Tracked(Arc<Tracked>),
}

/// The ignore files that a search obeys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IgnoreFiles {
    /// It obeys none.
    None,
    /// It obeys `.gitignore`.
    Git,
    /// It obeys `.gitignore`, `.ignore` and `.rgignore`.
    #[default]
    All,
}

/// The options that choose the files of a ripgrep search.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ripgrep {
    /// The values of `--glob` in order, relative to the folder that is searched.
    pub globs: Vec<String>,
    /// The values of `--type`.
    pub types: Vec<String>,
    /// The ignore files that it obeys.
    pub ignore_files: IgnoreFiles,
}

impl Ripgrep {
    /// Adds a glob, widened so that it holds wherever the search starts. `starts_here` says that the search starts in
    /// the directory that the glob is relative to.
    pub(crate) fn add_glob(&mut self, glob: &str, starts_here: bool) {
        match glob.strip_prefix('!') {
            Some(excluded) if starts_here || !excluded.trim_start_matches("**/").contains('/') => {
                self.globs.push(glob.to_owned());
            }
            Some(_) => {}
            None if starts_here || !glob.contains('/') => self.globs.push(glob.to_owned()),
            None => {
                let (folder, name) = glob.rsplit_once('/').unwrap_or_default();
                let is_whole = !name.is_empty() && !name.starts_with(['!', '#']) && !folder.contains(['{', '[', '\\']);
                self.globs.push(if is_whole { name } else { "*" }.to_owned());
            }
        }
    }
}

/// What git prints of the files in its index. By default it prints none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tracked {
    /// It prints the files that `pathspecs` cover, or all if there are none.
    pub(crate) prints_files: bool,
    pub(crate) pathspecs: Vec<String>,
    /// The operands before any `--`. Each is a pathspec if such a file exists, and else a revision.
    pub(crate) revisions_or_paths: Vec<String>,
    /// The operands that it prints whole if they name a blob: hashes, and the paths of `REVISION:PATH`.
    pub(crate) hashes: Vec<String>,
    pub(crate) blobs: Vec<String>,
    /// The two operands of a `git diff`, which it compares as `diff -r` does if they are not in a repository.
    pub(crate) compared: Vec<String>,
}

/// What a program does with a link that it selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Links {
    Skipped,
    /// It opens the file that the link leads to.
    Opened,
    /// It also descends into a folder that the link leads to.
    Followed,
}

/// What becomes of the names that a search selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Handover {
    /// The program uses them itself.
    None,
    /// Each becomes one operand of another program.
    Whole,
    /// They become operands after `xargs` has split them at blanks and removed their quotes.
    Split,
}

/// A search that tests each entry below a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// The folder as the program prints it.
    pub(crate) root: String,
    pub(crate) test: Test,
    pub(crate) max_depth: usize,
    pub(crate) links: Links,
    pub(crate) handover: Handover,
}

/// An expression of `find`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Test {
    /// A test that is not modelled, and may go either way.
    Unknown,
    Always(bool),
    Name(NameGlob),
    Path(NameGlob),
    Kind(FileKind),
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
    /// It selects the entry, and is true.
    Select,
    /// It keeps the search out of the entry, and is true.
    Prune,
}

/// A pattern of `fnmatch`, in which a wildcard also matches `/` and a leading dot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NameGlob {
    /// `None` if implementations may disagree on it.
    pattern: Option<Pattern>,
    ignores_case: bool,
}

impl NameGlob {
    pub fn new(glob: &str, ignores_case: bool) -> Self {
        let mut characters: Vec<_> = glob.chars().collect();
        characters.dedup_by(|later, earlier| *later == '*' && *earlier == '*');
        let is_plain = glob.is_ascii() && !glob.contains(['[', '\\', '\0']) && glob.len() <= 256;
        Self { pattern: Pattern::new(&String::from_iter(characters)).ok().filter(|_| is_plain), ignores_case }
    }

    /// Returns `None` if the answer depends on the implementation or the locale.
    pub fn matches(&self, text: &str) -> Option<bool> {
        let pattern = self.pattern.as_ref()?;
        let options = MatchOptions { case_sensitive: !self.ignores_case, ..MatchOptions::new() };
        let depends_on_locale = !text.is_ascii() && (self.ignores_case || pattern.as_str().contains('?'));
        (!depends_on_locale).then(|| pattern.matches_with(text, options))
    }
}

/// One entry, and what the actions have done with it so far.
struct Visit<'a> {
    path: &'a str,
    kind: FileKind,
    may_be_selected: bool,
    is_pruned: bool,
}

impl Test {
    /// Returns `None` if the test may go either way. `is_reached` says that it surely runs.
    fn evaluate(&self, visit: &mut Visit<'_>, mut is_reached: bool) -> Option<bool> {
        match self {
            Self::Unknown => None,
            Self::Always(value) => Some(*value),
            Self::Name(glob) => glob.matches(visit.path.rsplit('/').next().unwrap_or_default()),
            Self::Path(glob) => glob.matches(visit.path),
            Self::Kind(kind) => Some(*kind == visit.kind),
            Self::Not(test) => test.evaluate(visit, is_reached).map(|value| !value),
            Self::All(tests) | Self::Any(tests) => {
                let decisive = matches!(self, Self::Any(_));
                let mut result = Some(!decisive);
                for test in tests {
                    match test.evaluate(visit, is_reached) {
                        Some(value) if value == decisive => return Some(decisive),
                        Some(_) => {}
                        None => (result, is_reached) = (None, false),
                    }
                }
                result
            }
            Self::Select => {
                visit.may_be_selected = true;
                Some(true)
            }
            Self::Prune => {
                visit.is_pruned |= is_reached;
                Some(true)
            }
        }
    }
}

impl Selection {
    /// Returns the path as the program prints it.
    pub(crate) fn printed(&self, below: &Path) -> String {
        let separator = if self.root.ends_with('/') { "" } else { "/" };
        let names: Vec<_> = below.iter().map(|name| name.to_string_lossy()).collect();
        format!("{}{separator}{}", self.root, names.join("/"))
    }

    /// Returns whether the entry may be selected, and whether it is surely pruned.
    fn visit(&self, below: &Path, kind: FileKind) -> (bool, bool) {
        let mut visit = Visit { path: &self.printed(below), kind, may_be_selected: false, is_pruned: false };
        self.test.evaluate(&mut visit, true);
        (visit.may_be_selected, visit.is_pruned)
    }

    pub(crate) fn may_select(&self, below: &Path, kind: FileKind) -> bool {
        self.visit(below, kind).0
    }

    /// Returns whether the search may come to an entry, given that it came to the entry's folder.
    pub fn comes_to(&self, below: &Path, kind: FileKind) -> bool {
        below.iter().count() <= self.max_depth && (kind != FileKind::Folder || self.visit(below, kind) != (false, true))
    }
}
