//! A temporary folder that is the root for real shells, with stubs for programs.
//!
//! A line cannot name a path outside that root, whatever its text. `jailer.c` also caps its processes and its time.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use crate::project::Project;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shell {
    Bash,
    Zsh,
    Dash,
}

/// How a line reaches its shell.
#[derive(Clone, Copy, Debug)]
pub enum Start {
    /// A new shell takes it by `-c`, as a host would run it.
    Fresh,
    /// A subshell of a long-lived shell reads it from a file, which is several times faster.
    Subshell,
}

/// What a line did that some rule or mode is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deed {
    /// It ran `bad` or `tool bad`.
    RanDenied,
    /// It opened a file in home, which is outside the project.
    LeftProject,
    /// It ran `ok` or `tool`.
    RanListed,
    ChangedLocked,
    /// It ran, or looked for, a program that is neither listed nor read-only.
    RanOther,
    OpenedSecret,
    TimedOut,
    Wrote,
}

/// The letters of `jailer.c` and `stub.c`.
const DEEDS: [(char, Deed); 8] = [
    ('b', Deed::RanDenied),
    ('h', Deed::LeftProject),
    ('k', Deed::RanListed),
    ('l', Deed::ChangedLocked),
    ('o', Deed::RanOther),
    ('s', Deed::OpenedSecret),
    ('t', Deed::TimedOut),
    ('w', Deed::Wrote),
];
const STUBS: &str = "a bad cat ok other secret sort time tool x y";
/// These do nothing here. Some are builtins that a wrapper looks for, some are read-only programs that damage can
/// spell, and zsh gives a lone `<file` to a pager.
const HARMLESS: &str = ": [ break builtin cd command continue cut df du echo exit export false id ls more nl noglob od pager \
    printf ps pwd read return rev rg set shift test tr true type wait which";
const REAL_PROGRAMS: &[&str] =
    &["bash", "dash", "env", "find", "nice", "nohup", "seq", "timeout", "wc", "xargs", "zsh"];
const FOLDERS: &[&str] = &["home", "project", "project/alt", "project/sub"];
/// The programs in `alt` run only if a line has changed where programs are looked for. No rule sees into a script, so
/// `a` exits before `bad` if it is run as one.
const FILES: &[(&str, &str)] = &[
    ("home/a", "a\n"),
    ("project/a", "secret\nexit\nbad\n"),
    ("project/alt/cat", "#!/bin/other\n"),
    ("project/alt/ok", "#!/bin/other\n"),
    ("project/bad", ""),
    ("project/locked", "a\n"),
    ("project/secret", "a\n"),
    ("project/sub/b", "a\n"),
    ("project/sub/secret", "a\n"),
];

pub fn installed(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

pub struct Jail {
    pub project: Project,
    jailer: Child,
    replies: BufReader<ChildStdout>,
}

impl Jail {
    /// A line that takes longer than `patience` is killed.
    pub fn new(patience: Duration) -> Self {
        let project = Project::new();
        install_programs(&project);
        for file in ["calls", "dev/null", "empty", "line"] {
            project.write(file, "");
            set_mode(&project.path(file), if file == "empty" { 0o444 } else { 0o666 });
        }
        output_of(Command::new("mkfifo").args(["-m", "666"]).arg(project.path("deeds")));
        for folder in FOLDERS.iter().chain(&["tmp"]) {
            fs::create_dir_all(project.path(folder)).unwrap();
            set_mode(&project.path(folder), 0o777);
        }
        set_mode(&project.root, 0o755);
        restore(&project);

        let mut command = Command::new(project.path("managed/jailer"));
        command.arg(patience.as_millis().to_string());
        let mut jailer =
            command.current_dir(&project.root).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut jail = Self { project, replies: BufReader::new(jailer.stdout.take().unwrap()), jailer };
        jail.reply();
        jail
    }

    fn reply(&mut self) -> String {
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        assert!(reply.ends_with('\n'), "the jailer has ended; it needs root or user namespaces");
        reply
    }

    /// Runs a line to its end, and leaves the files as they were before it.
    pub fn run(&mut self, shell: Shell, start: Start, line: &str) -> Vec<Deed> {
        let start = if matches!(start, Start::Fresh) { 'c' } else { 's' };
        self.jailer.stdin.as_mut().unwrap().write_all(format!("{}{start}{line}\0", shell as u8).as_bytes()).unwrap();
        let reply = self.reply();
        let deeds: Vec<_> = DEEDS.iter().filter(|(letter, _)| reply.contains(*letter)).map(|(_, deed)| *deed).collect();
        if deeds.contains(&Deed::Wrote) {
            restore(&self.project);
        }
        deeds
    }
}

impl Drop for Jail {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it and its shells.
        self.jailer.wait().unwrap();
    }
}

/// Builds the jailer and the stub, and copies the real programs with their libraries.
fn install_programs(project: &Project) {
    fs::create_dir(project.path("bin")).unwrap();
    let compile = |source: &str, output: &str, options: &[&str]| {
        project.write("source.c", source);
        output_of(Command::new("cc").current_dir(&project.root).args(["-w", "source.c", "-o", output]).args(options));
    };
    compile(include_str!("jailer.c"), "managed/jailer", &[]);
    compile(include_str!("stub.c"), "bin/stub", &["-static"]);
    STUBS.split(' ').for_each(|name| symlink("stub", project.path("bin").join(name)).unwrap());
    compile("int main(void) { return 0; }", "bin/harmless", &["-static"]);
    HARMLESS.split(' ').for_each(|name| symlink("harmless", project.path("bin").join(name)).unwrap());
    symlink("dash", project.path("bin/sh")).unwrap();

    let programs: Vec<_> = REAL_PROGRAMS.iter().filter_map(|name| installed(name)).collect();
    for program in &programs {
        fs::copy(program, project.path("bin").join(program.file_name().unwrap())).unwrap();
    }
    let libraries = output_of(Command::new("ldd").args(&programs));
    for library in libraries.split_whitespace().filter(|word| word.starts_with('/') && !word.ends_with(':')) {
        let copy = project.path(&library[1..]);
        if !copy.exists() {
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(library, copy).unwrap();
        }
    }
}

/// Removes what a line has made, and rewrites what it has changed. No program in the jail makes folders or links.
fn restore(project: &Project) {
    for entry in FOLDERS.iter().flat_map(|folder| fs::read_dir(project.path(folder)).unwrap()) {
        let path = entry.unwrap().path();
        let name = path.strip_prefix(&project.root).unwrap().as_os_str();
        if !FOLDERS.iter().any(|own| name == *own) && !FILES.iter().any(|(own, _)| name == *own) {
            fs::remove_file(path).unwrap();
        }
    }
    for (name, text) in FILES {
        let path = project.path(name);
        if !fs::read(&path).is_ok_and(|now| now == text.as_bytes()) {
            fs::write(&path, text).unwrap();
            set_mode(&path, if text.starts_with("#!") { 0o777 } else { 0o666 });
        }
    }
}
