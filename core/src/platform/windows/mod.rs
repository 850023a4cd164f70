//! Windows. Each item is described beside its namesake in `unix`.

mod files;
#[cfg(feature = "runtime")]
mod folder;
#[cfg(feature = "runtime")]
mod pipe;
#[cfg(feature = "runtime")]
mod process;
mod shell;
mod wake;

use std::ffi::OsString;

pub(crate) use files::*;
pub(crate) use shell::*;
pub use wake::*;
#[cfg(feature = "runtime")]
pub(crate) use {folder::*, pipe::*, process::*};

pub(crate) const MANAGED_DIR: &str = r"C:\Program Files\ClaudeCode";
pub(crate) const NULL_DEVICE: &str = "NUL";
pub(crate) const DEFAULT_PATH: &str = r"C:\Windows\System32";

pub(crate) const HOME_VARIABLES: &[&str] = &["HOME", "USERPROFILE"];
pub(crate) const RESERVED_VARIABLES: &[&str] =
    &["APPDATA", "CLAUDE_CODE_GIT_BASH_PATH", "COMSPEC", "LOCALAPPDATA", "SYSTEMROOT", "TEMP", "TMP", "USERPROFILE"];
pub(crate) const MINIMAL_VARIABLES: &[&str] = &[
    "APPDATA",
    "COMSPEC",
    "HOME",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATH",
    "PATHEXT",
    "PROGRAMFILES",
    "PYTHONIOENCODING",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
];
/// Python would read its input in the system's code page.
pub(crate) const DEFAULT_VARIABLES: &[(&str, &str)] = &[("PYTHONIOENCODING", "utf-8")];

pub(crate) fn variable_name(name: impl Into<OsString>) -> OsString {
    name.into().to_ascii_uppercase()
}
