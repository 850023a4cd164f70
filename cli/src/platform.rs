//! What the command line does differently on Windows.

pub use system::*;

#[cfg(unix)]
mod system {
    use std::ffi::c_int;
    use std::os::unix::fs::PermissionsExt;
    pub use std::os::unix::fs::symlink;
    use std::path::Path;
    use std::{fs, io};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    pub const INTERRUPTS: &[c_int] = &[SIGHUP, SIGINT, SIGTERM];
    /// The program that opens a URL, and the arguments before that.
    pub const BROWSER: (&str, &[&str]) = (if cfg!(target_os = "macos") { "open" } else { "xdg-open" }, &[]);

    pub fn set_executable(path: &Path, is_executable: bool) -> io::Result<()> {
        fs::set_permissions(path, fs::Permissions::from_mode(if is_executable { 0o755 } else { 0o644 }))
    }
}

#[cfg(windows)]
mod system {
    use std::ffi::c_int;
    use std::io;
    use std::os::windows::fs::{symlink_dir, symlink_file};
    use std::path::{Path, PathBuf};

    use signal_hook::consts::{SIGBREAK, SIGINT, SIGTERM};

    pub const INTERRUPTS: &[c_int] = &[SIGBREAK, SIGINT, SIGTERM];
    /// Not `start`, since `cmd.exe` would read the URL's `&`.
    pub const BROWSER: (&str, &[&str]) = ("rundll32", &["url.dll,FileProtocolHandler"]);

    pub fn set_executable(_: &Path, _: bool) -> io::Result<()> {
        Ok(())
    }

    pub fn symlink(target: &str, link: PathBuf) -> io::Result<()> {
        let target = target.replace('/', r"\");
        if link.with_file_name(&target).is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
    }
}
