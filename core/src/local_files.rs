//! The real disk, as a decision sees it.

use std::fs;
use std::path::{Path, PathBuf};

use agentcore_policy::paths::Reach;
use agentcore_policy::{FileKind, Files};
use ignore::overrides::OverrideBuilder;
use ignore::{Walk, WalkBuilder};

use crate::files;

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
    if let Reach::Unignored(glob) = reach {
        let mut only = OverrideBuilder::new(folder);
        // A list of globs is the host's own syntax, and one with a folder depends on where the tool stands.
        let is_single = |glob: &str| !glob.contains([' ', '/']) && (glob.contains('{') || !glob.contains(','));
        let glob = glob.as_deref().map(|glob| glob.trim_start_matches("**/"));
        if glob.is_none_or(|glob| is_single(glob) && only.add(glob).is_ok())
            && let Ok(only) = only.build()
        {
            walk.overrides(only).parents(true).git_ignore(true).ignore(true).add_custom_ignore_filename(".rgignore");
        }
    }
    walk.build()
}

impl Files for LocalFiles {
    fn resolve(&self, path: &Path) -> PathBuf {
        files::resolve(path)
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        Some(kind_of(path.metadata().ok()?.file_type()))
    }

    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        files::list(folder).map_or_else(|error| files::is_out_of_reach(&error).then(Vec::new), Some)
    }

    fn walk(&self, folder: &Path, reach: &Reach, visit: &mut dyn FnMut(&Path, FileKind) -> bool) -> bool {
        entries(folder, reach).all(|entry| match entry {
            Ok(entry) => visit(entry.path(), entry.file_type().map_or(FileKind::Other, kind_of)),
            Err(error) => error.io_error().is_none_or(files::is_out_of_reach),
        })
    }
}
