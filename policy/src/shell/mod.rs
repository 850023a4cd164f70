//! What a shell command would run and which files it would touch, as far as its text tells.
//!
//! The strict reader in `syntax` parses the line, and `walk` follows it. Only they can say what a line does. The reader in
//! `loose` looks for restrictions in the text that they refuse. Nothing here looks at a rule.

mod arguments;
mod conditions;
mod effects;
mod find;
mod find_expression;
mod git;
mod languages;
mod layers;
mod loose;
mod mentions;
mod operands;
mod part;
mod powershell;
mod printf;
mod programs;
mod ps;
mod runners;
mod search;
mod special;
mod syntax;
mod variables;
mod walk;
mod word;
mod writers;
mod xargs;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use loose::rough_parts;
pub use part::{FileUse, Impact, Mention, SimpleCommand, base_name};
pub(crate) use powershell::canonical_name as powershell_name;
pub use programs::{Names, Operands, Program, Programs, Runner, Wrapper, Writer, Written};
pub use syntax::UNPARSED;
pub use word::Word;

use crate::Anchors;
pub use crate::rules::HOLE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Bash,
    PowerShell,
}

/// What the analysis needs to know of the world.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub cwd: &'a Path,
    pub anchors: &'a Anchors,
    /// The host's additions to the built-in tables.
    pub programs: &'a Programs,
}

/// The directories that a command may run in, after the `cd`s before it. `None` if they cannot be told.
pub type Directories = Option<Arc<[PathBuf]>>;

/// Where a command runs.
struct Site<'a> {
    setting: Setting<'a>,
    directories: &'a Directories,
    /// Its input is a pipe.
    is_piped: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// Every simple command that may run, those inside substitutions and `sh -c` included.
    pub parts: Vec<SimpleCommand>,
    pub redirects: Vec<FileUse>,
    /// A construct that no rule for single commands can vouch for.
    pub opaque: Option<&'static str>,
    /// Why commands may run that are not among `parts`.
    pub unknown: Option<&'static str>,
    /// It holds a substitution or a variable.
    pub expands: bool,
    /// It holds a heredoc or a here-string.
    pub has_inline_input: bool,
}

impl Script {
    pub fn bash(command: &str, setting: Setting<'_>) -> Self {
        walk::analyse(command, setting)
    }

    pub fn powershell(command: &str, setting: Setting<'_>) -> Self {
        powershell::analyse(command, setting)
    }

    fn mark_opaque(&mut self, construct: &'static str) {
        self.opaque.get_or_insert(construct);
    }

    fn mark_unknown(&mut self, cause: &'static str) {
        self.unknown.get_or_insert(cause);
    }

    /// Why rules for single commands cannot approve it.
    pub fn obstacle(&self) -> Option<&'static str> {
        self.unknown.or(self.opaque)
    }
}
