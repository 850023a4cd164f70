//! The real disk, as a decision sees it.

use std::fs;
use std::path::{Path, PathBuf};

use agentcore_policy::paths::{IgnoreFiles, Reach, Ripgrep};
use agentcore_policy::{FileKind, Files};
use ignore::overrides::OverrideBuilder;
use ignore::types::TypesBuilder;
use ignore::{Walk, WalkBuilder};

use crate::files::{self, Step};
use crate::git_index;

#[derive(Debug)]
pub(crate) struct LocalFiles;

fn kind_of(kind: fs::FileType) -> FileKind {
    let kinds =
        [(kind.is_file(), FileKind::File), (kind.is_dir(), FileKind::Folder), (kind.is_symlink(), FileKind::Link)];
    kinds.into_iter().find_map(|(is_it, kind)| is_it.then_some(kind)).unwrap_or(FileKind::Other)
}

fn entries(folder: &Path, reach: &Reach) -> Walk {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false);
    match reach {
        Reach::Ripgrep(search) => filter_as_ripgrep(&mut walk, folder, search),
        Reach::Selected(selection) => {
            let (selection, folder) = (selection.clone(), folder.to_owned());
            walk.filter_entry(move |entry| {
                let kind = entry.file_type().map_or(FileKind::Other, kind_of);
                entry.path().strip_prefix(&folder).ok().is_none_or(|below| selection.comes_to(below, kind))
            });
        }
        _ => {}
    }
    walk.build()
}

/// A glob or a type that is not understood filters nothing.
fn filter_as_ripgrep(walk: &mut WalkBuilder, folder: &Path, search: &Ripgrep) {
    let mut globs = OverrideBuilder::new(folder);
    let are_valid = search.globs.iter().all(|glob| globs.add(glob).is_ok());
    let Some(globs) = globs.build().ok().filter(|_| are_valid) else { return };
    walk.overrides(globs).parents(true).git_ignore(search.ignore_files != IgnoreFiles::None);
    if search.ignore_files == IgnoreFiles::All {
        walk.ignore(true).add_custom_ignore_filename(".rgignore");
    }
    if !search.types.is_empty() {
        let mut types = TypesBuilder::new();
        search.types.iter().fold(types.add_defaults(), |types, name| types.select(name));
        if let Ok(types) = types.build() {
            walk.types(types);
        }
    }
}

/// Tells what to do at the names below `/proc` and `/dev/fd`, which mean something else in the process that opens them.
fn per_process(path: &Path, is_last: bool) -> Step {
    if !path.starts_with("/proc") && !path.starts_with("/dev/fd") {
        return Step::Follow;
    }
    let names: Vec<_> = path.iter().skip(1).map(|name| name.to_str().unwrap_or_default()).collect();
    let within = match &names[..] {
        ["proc", "self" | "thread-self"] => return Step::Keep,
        ["proc", _, "task", _, within @ ..] | ["proc", _, within @ ..] | ["dev", within @ ..] => within,
        _ => &[],
    };
    match within {
        ["fd", "0" | "1" | "2"] if is_last && matches!(names[1], "self" | "fd") => Step::Keep,
        ["cwd" | "root"] | ["fd" | "map_files", _] => Step::GiveUp,
        _ => Step::Follow,
    }
}

impl Files for LocalFiles {
    fn resolve(&self, path: &Path) -> PathBuf {
        files::resolve_with(path, per_process)
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        Some(kind_of(path.metadata().ok()?.file_type()))
    }

    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        files::list(folder).map_or_else(|error| files::is_out_of_reach(&error).then(Vec::new), Some)
    }

    fn tracked(&self, root: &Path, visit: &mut dyn FnMut(&Path, &[u8])) -> bool {
        git_index::visit(root, visit)
    }

    fn walk(&self, folder: &Path, reach: &Reach, visit: &mut dyn FnMut(&Path, FileKind) -> bool) -> bool {
        entries(folder, reach).all(|entry| match entry {
            Ok(entry) => visit(entry.path(), entry.file_type().map_or(FileKind::Other, kind_of)),
            Err(error) => error.io_error().is_none_or(files::is_out_of_reach),
        })
    }
}
