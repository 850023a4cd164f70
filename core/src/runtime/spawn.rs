//! The one way in which hooks, inline shell and MCP servers are started.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{self, Path, PathBuf};

use super::Child;
use super::leftovers::delay_exit;
use crate::platform::{self, Pipes, Program};

pub(crate) struct Command<'a> {
    /// The program, then its arguments.
    pub argv: Vec<String>,
    pub cwd: &'a Path,
    pub inherited: Vec<(&'a OsStr, &'a OsStr)>,
    /// These replace inherited variables, and earlier ones, of the same name.
    pub variables: Vec<(String, OsString)>,
    /// Send stderr down the stdout pipe.
    pub merges_output: bool,
}

impl Command<'_> {
    fn environment(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        let is_set_after =
            |name: &OsStr, start: usize| self.variables[start..].iter().any(|(own, _)| name == own.as_str());
        let own = self.variables.iter().map(|(name, value)| (OsStr::new(name), &**value)).enumerate();
        let own = own.filter(move |(index, (name, _))| !is_set_after(name, index + 1)).map(|(_, variable)| variable);
        self.inherited.iter().copied().filter(move |(name, _)| !is_set_after(name, 0)).chain(own)
    }

    fn program(&self) -> io::Result<PathBuf> {
        let name = &self.argv[0];
        if name.contains(path::is_separator) {
            return Ok(self.cwd.join(name));
        }
        let path = self
            .environment()
            .find(|(variable, _)| *variable == "PATH")
            .map_or(OsStr::new(platform::DEFAULT_PATH), |(_, path)| path);
        which::which_in(name, Some(path), self.cwd)
            .map_err(|_| io::Error::new(io::ErrorKind::NotFound, "it is not on PATH"))
    }

    pub fn spawn(&self) -> io::Result<(Child, Pipes)> {
        // Without the background thread, nothing would wait for it.
        super::runtime()?;
        let (file, _exit) = (&self.program()?, delay_exit()?);
        let Self { argv, cwd, merges_output, .. } = self;
        let program = Program { file, argv, cwd, environment: self.environment(), merges_output: *merges_output };
        platform::spawn(program).map(|(process, pipes)| (Child::new(process), pipes))
    }
}
