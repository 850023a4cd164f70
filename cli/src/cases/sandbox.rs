//! The fresh folders of a case that brings its own files.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use agentcore::{Trust, WorkspaceOptions};
use tempfile::TempDir;

use super::case::Case;
use crate::arguments::Options;
use crate::platform::{set_executable, symlink};

/// It is removed when it is dropped.
pub struct Sandbox {
    pub root: PathBuf,
    _folder: TempDir,
}

impl Sandbox {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let root = dunce::canonicalize(folder.path())?;
        ["home", "project", "managed"].iter().try_for_each(|name| fs::create_dir(root.join(name)))?;
        Ok(Self { root, _folder: folder })
    }

    /// Makes the folders above `name`, and gives its path.
    fn place(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.root.join(name);
        let has_no_way_up = path.components().all(|part| part != Component::ParentDir);
        let existing = path.ancestors().find_map(|above| dunce::canonicalize(above).ok());
        if !has_no_way_up || !existing.is_some_and(|real| real.starts_with(&self.root)) {
            return Err(io::Error::other(format!("{name} lies outside the case's folder")));
        }
        fs::create_dir_all(path.parent().unwrap_or(Path::new("/"))).map(|()| path)
    }

    pub fn lay_out(&self, case: &Case) -> io::Result<()> {
        for (name, content) in case.files.iter().flatten() {
            let (path, text) = (self.place(name)?, content.as_str().map_or_else(|| content.to_string(), str::to_owned));
            fs::write(&path, &text)?;
            set_executable(&path, text.starts_with("#!"))?;
        }
        case.symlinks.iter().flatten().try_for_each(|(name, target)| symlink(target, self.place(name)?))
    }

    /// Nothing of the user's own configuration reaches it, except the plugins that the command line names.
    pub fn options(&self, options: &Options) -> WorkspaceOptions {
        let folder = |name| Some(self.root.join(name));
        let variables = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        WorkspaceOptions {
            cwd: folder("project"),
            home: folder("home"),
            managed_dir: folder("managed"),
            withhold_env: variables.filter(|name| name.starts_with("CLAUDE")).collect(),
            plugin_dirs: options.plugin_dir.clone(),
            trust: options.trust.unwrap_or(Trust::Trusted),
            ..WorkspaceOptions::default()
        }
    }
}
