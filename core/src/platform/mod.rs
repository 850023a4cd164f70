//! What differs between Linux, macOS and Windows. `unix` and `windows` offer the same names.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io::{PipeReader, PipeWriter};
use std::path::Path;

pub(crate) use agentcore_policy::{SYSTEM, System};
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// What to start. `E` gives its whole environment.
pub(crate) struct Program<'a, E> {
    pub file: &'a Path,
    /// Its name, then its arguments.
    pub argv: &'a [String],
    pub cwd: &'a Path,
    pub environment: E,
    /// Send stderr down the stdout pipe.
    pub merges_output: bool,
}

/// Our ends of a child's standard streams.
pub(crate) struct Pipes {
    pub stdin: PipeWriter,
    pub stdout: PipeReader,
    pub stderr: PipeReader,
}
