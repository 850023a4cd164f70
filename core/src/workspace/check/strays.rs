//! Files that look like configuration, and lie where nothing reads them.

use std::path::Path;

use super::Survey;
use crate::diagnostic::{Code, Place};
use crate::files;

/// Each with where it belongs.
const IN_PROJECT: &[(&str, &str)] = &[
    (".claude/hooks.json", "under \"hooks\" in .claude/settings.json"),
    (".claude/hooks/hooks.json", "under \"hooks\" in .claude/settings.json"),
    (".claude/mcp.json", "in .mcp.json, beside .claude"),
    (".claude/.mcp.json", "in .mcp.json, beside .claude"),
    (".claude/setting.json", "in .claude/settings.json"),
    (".claude/settings.jsonc", "in .claude/settings.json"),
    (".claude/settings.yaml", "in .claude/settings.json"),
];
const IN_PLUGIN: &[(&str, &str)] = &[
    (".claude-plugin/hooks.json", "in hooks/hooks.json"),
    (".claude-plugin/hooks", "in hooks, beside .claude-plugin"),
    (".claude-plugin/agents", "in agents, beside .claude-plugin"),
    (".claude-plugin/commands", "in commands, beside .claude-plugin"),
    (".claude-plugin/skills", "in skills, beside .claude-plugin"),
    ("hooks.json", "in hooks/hooks.json"),
];

impl Survey {
    fn stray(&self, path: &Path, home: &str) {
        let name = path.to_string_lossy().into_owned();
        let mut within = self.files.range(name.clone()..).take_while(|file| file.starts_with(&name));
        if path.exists() && !within.any(|file| Path::new(file).starts_with(path)) {
            self.diagnostics.warn(Code::UnreadFile, &Place::of(path), format!("nothing reads this; it belongs {home}"));
        }
    }

    fn stray_skills(&self, folder: &Path) {
        for entry in files::list(folder).unwrap_or_default() {
            let name = files::file_name(&entry);
            match name.strip_suffix(".md") {
                Some(name) if name.contains(char::is_lowercase) => self.stray(&entry, &format!("in {name}/SKILL.md")),
                None if !entry.join("SKILL.md").exists() => self.stray(&entry.join("skill.md"), "in SKILL.md"),
                _ => {}
            }
        }
    }

    /// Call it once every file that was read has been noted.
    pub(super) fn strays<'a>(&self, project: &Path, plugins: impl Iterator<Item = &'a Path>) {
        IN_PROJECT.iter().for_each(|(name, home)| self.stray(&project.join(name), home));
        self.stray_skills(&project.join(".claude/skills"));
        for root in plugins {
            IN_PLUGIN.iter().for_each(|(name, home)| self.stray(&root.join(name), home));
            self.stray_skills(&root.join("skills"));
        }
    }
}
