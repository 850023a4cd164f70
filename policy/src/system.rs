//! How each system reads the name of a file or a program. It is all text, so any system can test the others' rules.

use std::borrow::Cow;

use crate::paths::fold_text;

/// A family of operating systems.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum System {
    Linux,
    MacOs,
    Windows,
}

/// The one that this build is for.
pub const SYSTEM: System = match (cfg!(windows), cfg!(target_os = "macos")) {
    (true, _) => System::Windows,
    (_, true) => System::MacOs,
    _ => System::Linux,
};

const DEVICES: &[&str] = &["aux", "con", "conin$", "conout$", "nul", "prn"];
const PROGRAM_ENDINGS: &[&str] = &[".exe", ".com", ".cmd", ".bat", ".ps1"];
/// Through these macOS reaches any file under a second name.
const MAC_DOORS: &[&str] = &["/.file/", "/.nofollow/", "/.resolve/", "/.vol/", "/system/volumes/"];

/// The letter of `C:\a` or `C:/a`, and what follows the colon.
fn split_drive(path: &str) -> Option<(char, &str)> {
    let letter = path.chars().next().filter(char::is_ascii_alphabetic)?;
    path[1..].strip_prefix(':').filter(|rest| rest.starts_with(['/', '\\'])).map(|rest| (letter, rest))
}

/// Windows may take it for another file's name, a stream or a device.
fn is_odd_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_lowercase();
    let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
    let is_device = DEVICES.contains(&&*stem)
        || port.is_some_and(|port| port.chars().count() == 1 && port.contains(char::is_numeric));
    let is_short = name.split('~').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    // Git Bash stores the characters that Windows forbids as those from U+F000 on.
    let is_odd = |c: char| c.is_control() || ":<>\"|".contains(c) || ('\u{f000}'..='\u{f0ff}').contains(&c);
    is_device || is_short || name.contains(is_odd) || (name.ends_with(['.', ' ']) && !matches!(name, "." | ".."))
}

impl System {
    /// Returns whether two names that differ in case are usually one file.
    pub fn ignores_case(self) -> bool {
        self != Self::Linux
    }

    /// Whether the text does not show which file it means. On Windows, even a look at it may contact another machine.
    pub fn is_uncertain(self, path: &str) -> bool {
        match self {
            Self::Linux => false,
            Self::MacOs => {
                let path = fold_text(path);
                MAC_DOORS.iter().any(|door| path.starts_with(door)) || path.contains("/..namedfork")
            }
            // Without a drive, a leading slash is a share, a device, or a root that each program puts elsewhere.
            Self::Windows => {
                path.starts_with(['/', '\\'])
                    || split_drive(path).map_or(path, |(_, rest)| rest).split(['/', '\\']).any(is_odd_name)
            }
        }
    }

    /// Returns whether a word of a git command is uncertain as a path, but is harmless if no file has its name.
    /// To Windows, `HEAD~1` looks like a short name and `HEAD:a` like a stream.
    pub fn may_be_revision(self, word: &str) -> bool {
        let is_rooted = word.starts_with(['/', '\\', '~']) || word.find(':') == Some(1);
        self == Self::Windows && !is_rooted && self.is_uncertain(word)
    }

    /// Whether a word of a command, or its value after `=`, may name a share on another machine.
    pub fn names_a_share(self, word: &str) -> bool {
        let is_share = |text: &str| {
            let rest = text.strip_prefix(['/', '\\']).and_then(|rest| rest.strip_prefix(['/', '\\']));
            rest.is_some_and(|rest| rest.contains(['/', '\\']))
        };
        self == Self::Windows && word.split('=').any(is_share)
    }

    /// As rules and Git Bash write it: `C:\a` is `/c/a`.
    pub fn to_posix(self, path: &str) -> Cow<'_, str> {
        if self != Self::Windows {
            return path.into();
        }
        let path = path.replace('\\', "/");
        split_drive(&path)
            .map(|(letter, rest)| format!("/{}{rest}", letter.to_ascii_lowercase()))
            .unwrap_or(path)
            .into()
    }

    /// The reverse, for a path that starts with a drive.
    pub fn to_native(self, path: &str) -> Cow<'_, str> {
        match path.as_bytes() {
            [b'/' | b'\\', letter] | [b'/' | b'\\', letter, b'/' | b'\\', ..]
                if self == Self::Windows && letter.is_ascii_alphabetic() =>
            {
                format!("{}:/{}", char::from(letter.to_ascii_uppercase()), path.get(3..).unwrap_or_default()).into()
            }
            _ => path.into(),
        }
    }

    /// A rule's pattern in the form that all systems share. On Windows a backslash parts folders, unless it escapes a
    /// closing bracket or the one that opens it.
    pub fn rule_pattern(self, pattern: &str) -> Cow<'_, str> {
        if self != Self::Windows {
            return pattern.into();
        }
        let pattern = pattern.strip_prefix(r"\\?\").unwrap_or(pattern);
        let mut pieces = pattern.split('\\').peekable();
        let mut plain = pieces.next().unwrap_or_default().to_owned();
        while let Some(piece) = pieces.next() {
            let opens = piece.starts_with(['[', '(']) && pieces.peek().is_some_and(|next| next.starts_with([']', ')']));
            let is_escape = opens || piece.starts_with([']', ')']);
            plain.extend([if is_escape { "\\" } else { "/" }, piece]);
        }
        split_drive(&plain).map(|(letter, rest)| format!("//{letter}{rest}")).unwrap_or(plain).into()
    }

    /// The one name for all the spellings that may start the same program.
    pub fn program(self, word: &str) -> Cow<'_, str> {
        let name = word.rsplit('/').next().unwrap_or(word);
        match self {
            Self::Linux => name.into(),
            Self::MacOs => fold_text(name).into(),
            Self::Windows => {
                let name = name.rsplit('\\').next().unwrap_or(name).to_lowercase();
                PROGRAM_ENDINGS.iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name).to_owned().into()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::System::{Linux, MacOs, Windows};

    #[test]
    fn a_windows_path_that_may_mean_another_is_uncertain() {
        let shares = [r"\\server\share\a", "//server/share", r"\\?\C:\a", r"\\.\pipe\a", r"\??\C:\a", r"\a", "/c/a"];
        let names = ["C:a", "C:", r"C:\PROGRA~1\a", "ENV~1", ".env::$DATA", "a:b", ".env.", ".env ", ".git./config"];
        let devices = ["NUL", r"a\con.txt", "aux .c", "COM1", "lpt²", "CONIN$", ".en<", "a\u{f03a}b", "..."];
        for path in shares.iter().chain(&names).chain(&devices) {
            assert!(Windows.is_uncertain(path) && !Linux.is_uncertain(path), "{path}");
        }
        for path in
            ["", ".", r"..\a", r"C:\Program Files\a.b", "c:/a/", "~/a", "a~", "console", "com10", "*.rs", "日本"]
        {
            assert!(!Windows.is_uncertain(path), "{path}");
        }
    }

    #[test]
    fn a_revision_is_told_from_a_path_that_has_a_root() {
        for word in ["HEAD~1", "origin/main~2..HEAD", "HEAD:src/a", "main..."] {
            assert!(Windows.may_be_revision(word) && !Linux.may_be_revision(word), "{word}");
        }
        for word in ["HEAD", "src/a", r"C:\PROGRA~1", "C:a", "/PROGRA~1", r"\\server\a", "~/SSH~1"] {
            assert!(!Windows.may_be_revision(word), "{word}");
        }
    }

    #[test]
    fn a_second_way_into_a_mac_disk_is_uncertain() {
        for path in ["/System/Volumes/Data/Users/a/.ssh", "/.vol/1/2", "/a/.env/..namedfork/data"] {
            assert!(MacOs.is_uncertain(path), "{path}");
        }
        assert!(!MacOs.is_uncertain("/Users/a/System/Volumes/b."));
    }

    #[test]
    fn a_share_is_found_in_a_word() {
        for (word, is_share) in [(r"\\a\b", true), ("--from=//a/b", true), ("https://a/b", false), ("//c", false)] {
            assert_eq!(Windows.names_a_share(word), is_share, "{word}");
            assert!(!Linux.names_a_share(word));
        }
    }

    #[test]
    fn a_drive_is_a_folder_of_the_root() {
        assert_eq!(Windows.to_posix(r"C:\Users/a\b"), "/c/Users/a/b");
        assert_eq!(Linux.to_posix(r"C:\a"), r"C:\a");
        for (posix, native) in
            [("/c/a", "C:/a"), ("/d", "D:/"), (r"\c\日", "C:/日"), ("/tmp/a", "/tmp/a"), ("c/a", "c/a")]
        {
            assert_eq!(Windows.to_native(posix), native);
            assert_eq!(MacOs.to_native(posix), posix);
        }
    }

    #[test]
    fn a_rule_may_be_written_as_windows_writes_paths() {
        for (written, read) in [
            (r"C:\Users\a\**", "//C/Users/a/**"),
            (r"\\?\C:\a", "//C/a"),
            ("d:/a/*.key", "//d/a/*.key"),
            (r"~\.ssh\*", "~/.ssh/*"),
            (r"app\[ab]\c", "app/[ab]/c"),
            (r"app/\[id\]\c", r"app/\[id\]/c"),
            (r"a \(x86\)\b", r"a \(x86\)/b"),
            ("//c/a", "//c/a"),
        ] {
            assert_eq!(Windows.rule_pattern(written), read);
            assert_eq!(Linux.rule_pattern(written), written);
        }
    }

    #[test]
    fn a_program_has_one_name() {
        for word in ["rm", "RM", "rm.exe", "/usr/bin/Rm.CMD", r"C:\bin\RM.EXE"] {
            assert_eq!(Windows.program(word), "rm");
        }
        assert_eq!([MacOs.program("/bin/RM"), MacOs.program("rm.exe"), Linux.program("RM")], ["rm", "rm.exe", "RM"]);
    }
}
