//! A skill's `paths`: lines as in `.gitignore`, from the start directory.

use std::path::Path;
use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::header::Header;
use crate::diagnostic::Code;
use crate::limits;

#[derive(Debug)]
pub(crate) struct PathFilter {
    patterns: Vec<String>,
    /// Made at the first touch, since that takes longer than loading the skill.
    compiled: OnceLock<Gitignore>,
}

impl PathFilter {
    /// `None` if the skill waits for no file.
    pub(super) fn read(header: &Header<'_>) -> Option<Self> {
        let mut patterns = header.patterns("paths");
        if patterns.len() > limits::SKILL_PATHS {
            header
                .0
                .get("paths")?
                .error(Code::InvalidValue, format!("only the first {} patterns count", limits::SKILL_PATHS));
            patterns.truncate(limits::SKILL_PATHS);
        }
        patterns.iter().any(|pattern| pattern != "**").then(|| Self { patterns, compiled: OnceLock::new() })
    }

    /// A malformed pattern matches nothing.
    pub fn matches(&self, relative: &Path) -> bool {
        let compiled = self.compiled.get_or_init(|| {
            let mut builder = GitignoreBuilder::new(".");
            for pattern in &self.patterns {
                drop(builder.add_line(
                    None,
                    &pattern.strip_prefix("./").map_or_else(|| pattern.clone(), |rest| format!("/{rest}")),
                ));
            }
            builder.build().unwrap_or_else(|_| Gitignore::empty())
        });
        compiled.matched_path_or_any_parents(relative, false).is_ignore()
    }
}
