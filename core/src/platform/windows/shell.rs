//! Git Bash, or else PowerShell. Both are found through the host's environment, which no settings file changes.

use std::io;
use std::path::PathBuf;
use std::sync::LazyLock;

/// Never the `bash` on `PATH`, which may be that of WSL.
static GIT_BASH: LazyLock<Option<String>> = LazyLock::new(|| {
    let git = which::which_global("git").ok();
    let beside_git = git.iter().flat_map(|git| git.ancestors().skip(2).take(2));
    // Any user can make a folder at the top of a drive.
    let beside_git = beside_git.filter(|folder| folder.parent().is_some()).map(|folder| folder.join(r"bin\bash.exe"));
    let named = std::env::var_os("CLAUDE_CODE_GIT_BASH_PATH").map(PathBuf::from);
    let found = named.into_iter().chain(beside_git).find(|path| path.is_absolute() && path.is_file());
    found?.into_os_string().into_string().ok()
});

static POWERSHELL: LazyLock<String> = LazyLock::new(|| {
    let found = which::which_global("pwsh").or_else(|_| which::which_global("powershell"));
    found.map_or("pwsh".into(), |path| path.to_string_lossy().into_owned())
});

pub(crate) fn bash(text: &str) -> io::Result<Vec<String>> {
    let missing = || io::Error::other("Git Bash was not found; install it, or set CLAUDE_CODE_GIT_BASH_PATH");
    // The blank gets the argument quoted. Git Bash expands stars and drops quotes in one that is not.
    Ok(vec![GIT_BASH.clone().ok_or_else(missing)?, "-c".into(), format!(" {text}")])
}

pub(crate) fn powershell_program() -> &'static str {
    &POWERSHELL
}

pub(crate) fn posix_shell(text: &str) -> Option<Vec<String>> {
    bash(text).ok()
}

pub(crate) fn has_posix_shell() -> bool {
    GIT_BASH.is_some()
}
