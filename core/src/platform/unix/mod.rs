//! Linux and macOS.

mod files;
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
pub(crate) use {pipe::*, process::*, spawn::*};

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

pub(crate) fn powershell(text: &str) -> Vec<String> {
    ["pwsh", "-NoProfile", "-NonInteractive", "-Command", text].map(String::from).into()
}

/// The shell of hooks and helpers.
pub(crate) fn default_shell(text: &str) -> Vec<String> {
    ["/bin/sh", "-c", text].map(String::from).into()
}

/// Whether that reads the syntax of `sh`.
pub(crate) fn has_posix_shell() -> bool {
    true
}
