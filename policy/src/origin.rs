//! Where a rule, hook or other entry comes from.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Who supplied an entry. Declared in the order in which hooks are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names are those of the settings files")]
pub enum Source {
    User,
    Project,
    Local,
    Host,
    Managed,
    Plugin,
    /// A skill that the host ships.
    Bundled,
    Skill,
    Agent,
    Session,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Who answers for an entry. Unlike [`Source`], this tells a plugin that policy forces from one a repository enables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The program that embeds the library.
    Host,
    /// An administrator, through managed settings.
    Policy,
    /// The person, through the files in their home.
    User,
    /// The project's own files.
    Workspace,
}

impl From<Source> for Owner {
    fn from(source: Source) -> Self {
        match source {
            Source::Host | Source::Bundled | Source::Session => Self::Host,
            Source::Managed => Self::Policy,
            Source::User => Self::User,
            Source::Project | Source::Local | Source::Plugin | Source::Skill | Source::Agent => Self::Workspace,
        }
    }
}

/// Where something was written. What the host gives in code has no place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    /// The file's path.
    pub file: Option<Arc<str>>,
    /// The line, counted from 1.
    pub line: Option<u32>,
}

impl Place {
    /// Returns the place of a whole file.
    pub fn of(file: &Path) -> Self {
        Self { file: Some(file.to_string_lossy().into()), line: None }
    }

    /// Returns the place of one line in the same file.
    pub fn at(&self, line: u32) -> Self {
        Self { file: self.file.clone(), line: Some(line) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.file.as_deref().unwrap_or("the host's options"))?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// The provenance that every rule, hook, skill and server carries.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The kind of file that it is in.
    pub source: Source,
    /// Who answers for it.
    pub owner: Owner,
    /// Its file and line.
    pub place: Place,
}

impl Origin {
    /// Returns an origin with the usual owner of `source`.
    pub fn new(source: Source, place: Place) -> Self {
        Self { source, owner: source.into(), place }
    }

    /// Returns the same origin at another place.
    pub fn at(&self, place: Place) -> Self {
        Self { source: self.source, owner: self.owner, place }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.place.file, self.source) {
            (None, Source::Session) => f.write_str("this session"),
            _ => self.place.fmt(f),
        }
    }
}
