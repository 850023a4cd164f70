//! What a shell command would run and which files it would touch, as far as its text tells.
//!
//! Nothing here looks at the disk or at a rule.

mod arguments;
mod effects;
mod find;
mod git;
mod heredoc;
mod languages;
mod layers;
mod mentions;
mod operands;
mod parse;
mod part;
mod powershell;
mod programs;
mod ps;
mod runners;
mod search;
mod special;
mod walk;
mod word;
mod writers;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use parse::UNPARSED;
pub use part::{FileUse, Impact, Mention, SimpleCommand, base_name};
pub(crate) use powershell::canonical_name as powershell_name;
pub use programs::{Names, Operands, Program, Programs, Runner, Wrapper, Writer, Written};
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

/// The stretches between operators and quotes, each of which might be a command: all that can be done with text
/// that has no analysis.
pub(crate) fn rough_parts(command: &str) -> impl Iterator<Item = &str> {
    let pieces = command.split([';', '&', '|', '\n', '(', ')', '{', '}', '`', '\'', '"']);
    pieces.map(str::trim).filter(|piece| !piece.is_empty())
}
