//! Linux and macOS.

mod files;
#[cfg(feature = "runtime")]
mod folder;
#[cfg(feature = "runtime")]
mod pipe;
#[cfg(feature = "runtime")]
mod process;
#[cfg(feature = "runtime")]
mod spawn;
mod wake;

use std::ffi::OsString;
use std::io;

pub(crate) use files::*;
pub use wake::*;
#[cfg(feature = "runtime")]
pub(crate) use {folder::*, pipe::*, process::*, spawn::*};

pub(crate) const MANAGED_DIR: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };
pub(crate) const NULL_DEVICE: &str = "/dev/null";
/// Where programs are looked for if there is no `PATH`.
pub(crate) const DEFAULT_PATH: &str = "/usr/bin:/bin";

/// The variables that name the home directory.
pub(crate) const HOME_VARIABLES: &[&str] = &["HOME"];
/// Those that name the system's other folders and its shell, which a project may not set.
pub(crate) const RESERVED_VARIABLES: &[&str] = &[];
/// Those that few programs run without.
pub(crate) const MINIMAL_VARIABLES: &[&str] = &["HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER"];
/// Those that children get unless they are set.
pub(crate) const DEFAULT_VARIABLES: &[(&str, &str)] = &[];

/// The one spelling of a variable's name.
pub(crate) fn variable_name(name: impl Into<OsString>) -> OsString {
    name.into()
}

/// The arguments that run `text` in bash.
pub(crate) fn bash(text: &str) -> io::Result<Vec<String>> {
    Ok(["bash", "-c", text].map(String::from).into())
}

pub(crate) fn powershell_program() -> &'static str {
    "pwsh"
}

/// Returns the arguments that run `text` in `sh`, if the system has such a shell.
pub(crate) fn posix_shell(text: &str) -> Option<Vec<String>> {
    Some(["/bin/sh", "-c", text].map(String::from).into())
}

pub(crate) fn has_posix_shell() -> bool {
    true
}
