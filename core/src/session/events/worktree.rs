//! Checks the path that a WorktreeCreate hook gives.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::files;
use crate::session::Context;
use crate::wire::Outcome;

impl Context {
    fn worktree(&self, printed: Option<Value>, cwd: &Path) -> Result<PathBuf, String> {
        let printed = printed.as_ref().and_then(Value::as_str).ok_or("no WorktreeCreate hook gave a path")?;
        if Path::new(printed).has_root()
            && printed.split(std::path::is_separator).any(|part| part == "." || part == "..")
        {
            return Err(format!("the worktree's path {printed} holds . or .."));
        }
        let (path, root) = (
            files::normalize(&cwd.join(printed)),
            self.view.workspace.layout.repository.as_deref().unwrap_or(self.view.start()),
        );
        // A repository could lead the agent anywhere by a link that it commits.
        let is_own_link = |part: &&Path| {
            part.is_symlink() && part.parent().is_some_and(|parent| files::resolve(parent).starts_with(root))
        };
        match path.ancestors().find(is_own_link) {
            Some(link) => Err(format!("the worktree's path leads through the link {}", link.display())),
            None => Ok(path),
        }
    }

    pub(in crate::session) fn after_worktree_create(&self, cwd: &Path, outcome: &mut Outcome) {
        match self.worktree(outcome.values.shift_remove("worktreePath"), cwd) {
            _ if outcome.blocked => {}
            Ok(path) => drop(outcome.values.insert("worktreePath".into(), path.to_string_lossy().into())),
            Err(cause) => (outcome.blocked, outcome.reason) = (true, Some(cause)),
        }
    }
}
