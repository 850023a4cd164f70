//! Everything that a call is judged by.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::paths::{self, Access, Location};
use crate::shell::Programs;
use crate::{Anchors, HostTool, Mode, Object, RuleSet, Sandbox, ToolList};

/// The settings that change a decision, other than rules.
#[derive(Clone, Debug, Default)]
pub struct Switches {
    /// Folders within the working directories that count as outside.
    pub excluded_directories: Vec<PathBuf>,
    /// `blockReadsOutsideWorkingDirectories`.
    pub blocks_outside_reads: bool,
    /// `blockWritesOutsideWorkingDirectories`.
    pub blocks_outside_writes: bool,
    /// A managed domain allow beats a managed bare `WebFetch` ask.
    pub managed_domains_skip_ask: bool,
    /// Only policy's rules count, so no rule is suggested.
    pub managed_rules_only: bool,
    /// A call that would be put to a person is denied.
    pub denies_instead_of_prompting: bool,
    /// In `auto` mode, no allow rule counts for a shell command.
    pub classifies_all_shell: bool,
    /// The sandbox that the settings enable, if they enable one.
    pub sandbox: Option<Sandbox>,
}

/// What is known of a call that its input does not say.
#[derive(Clone, Default)]
pub struct ToolInfo {
    /// The MCP server that the tool belongs to, as it is spelt in the tool's name.
    pub server: Option<String>,
    /// The server marks the tool as one that a person must approve.
    pub needs_person: bool,
    /// The name may stand for several servers' tools, and none of them has claimed it.
    pub is_unresolved: bool,
    /// For `Skill`: the skill's own name, and whether it brings grants or hooks.
    pub skill: Option<(String, bool)>,
    /// The skill's other names, which restrictions may use.
    pub aliases: Vec<String>,
}

/// The tools of a session.
pub trait Tools {
    /// Returns what the host has declared of its tool `name`.
    fn declared(&self, name: &str) -> Option<&HostTool>;

    /// Returns what is known of a call, which is given in the terms that rules use.
    fn describe(&self, tool: &str, input: &Object) -> ToolInfo;
}

/// The rules, the mode and the surroundings of one session at one moment.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    /// The rules of all sets are pooled.
    pub rules: &'a [Arc<RuleSet>],
    /// A call must be within each of these.
    pub tool_lists: &'a [Arc<ToolList>],
    /// What happens to a call that no rule covers.
    pub mode: Mode,
    /// The start directory, the home and the disk.
    pub anchors: &'a Anchors,
    /// The working directories, as real paths.
    pub directories: &'a [PathBuf],
    /// Other files and folders that a file tool may read, as real paths.
    pub readable: &'a [PathBuf],
    /// Files and folders that configuration is loaded from, besides those known by name.
    pub configuration: &'a [PathBuf],
    /// The settings other than rules.
    pub switches: &'a Switches,
    /// The host's additions to the tables of shell programs.
    pub programs: &'a Programs,
    /// The host's tools, the skills and the servers.
    pub tools: &'a dyn Tools,
    /// The project is trusted. Even `git status` runs programs that a repository configures.
    pub is_trusted: bool,
    /// The session has PermissionRequest hooks, which may answer before a person is asked.
    pub has_approvers: bool,
}

impl Policy<'_> {
    pub(crate) fn is_inside(&self, location: &Location) -> bool {
        location.real.iter().all(|real| self.is_in_working_directories(real))
    }

    /// Returns whether a real path lies in the working directories.
    pub fn is_in_working_directories(&self, real: &Path) -> bool {
        self.directories.iter().any(|folder| real.starts_with(folder))
            && !self.switches.excluded_directories.iter().any(|folder| paths::may_lie_in(real, folder))
    }

    pub(crate) fn accepts_edits(&self) -> bool {
        matches!(self.mode, Mode::AcceptEdits | Mode::Auto)
    }

    pub(crate) fn blocks_outside(&self, access: Access) -> bool {
        if access == Access::Read { self.switches.blocks_outside_reads } else { self.switches.blocks_outside_writes }
    }

    /// Returns whether every call of a tool is denied, so that the model need not see it. `own` is the host's name.
    pub fn hides(&self, own: &str) -> bool {
        let known = self.tools.declared(own).and_then(HostTool::known_name).unwrap_or(own);
        let server = || self.tools.describe(known, &Object::new()).server;
        self.rules.iter().any(|set| set.denies_whole(own) || set.denies_whole(known))
            || self.tool_lists.iter().any(|list| !list.names(known, server().as_deref()))
    }

    /// Returns whether any call of `tool` might be denied. The tool must take neither a command nor a path.
    pub fn may_deny(&self, tool: &str) -> bool {
        !self.tool_lists.is_empty() || self.rules.iter().any(|set| set.restricts(tool))
    }
}
