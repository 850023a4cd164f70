//! What a command hook starts first, as far as its text tells. Whatever comes later may depend on it.

use std::path::{Path, PathBuf};

use super::CommandHandler;
use crate::bundle::{self, Bundle};
use agentcore_policy::Anchors;
use agentcore_policy::shell::{HOLE, Programs, Script, Setting, UNPARSED, Word, base_name};

/// Past these a command is a program in itself, and parsing it would slow loading down.
const PLAIN_BYTES: usize = 2048;
const PLAIN_BRACKETS: usize = 16;
/// They set the stage, and decide nothing.
const PRELUDE: &[&str] = &["cat", "cd", "echo", "export", "printf", "set"];
pub(super) const SHELLS: &[&str] = &[".", "bash", "dash", "sh", "source", "zsh"];
/// Words before a script that need only read it.
#[rustfmt::skip]
const RUNNERS: &[&str] = &[
    "Rscript", "bun", "deno", "fish", "java", "lua", "node", "npx", "perl", "php", "powershell", "pwsh", "python", "ruby",
    "ts-node", "tsx", "uv",
];
/// They take no value, so the script may follow.
const RUNNER_WORDS: &[&str] =
    &["run", "-File", "-NoProfile", "-jar", "-u", "-y", "--no-warnings", "--quiet", "--script", "--yes"];
#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    ".R", ".awk", ".bash", ".cjs", ".exs", ".fish", ".go", ".jar", ".jq", ".js", ".lua", ".mjs", ".mts", ".php", ".pl",
    ".ps1", ".py", ".rb", ".sh", ".swift", ".tcl", ".ts", ".zsh",
];

/// Where a word leads.
pub(super) enum Lead {
    File(PathBuf),
    /// It starts with this variable, whose value the shell cuts at a space.
    Split(String),
    /// It starts with this variable, which we do not supply.
    Variable(String),
}

pub(super) struct Named {
    pub lead: Lead,
    /// The interpreter that is given it. Without one it is executed itself.
    pub reader: Option<String>,
}

#[derive(Default)]
pub(super) struct Opening {
    /// A name without a folder.
    pub program: Option<String>,
    pub files: Vec<Named>,
    pub is_unparsed: bool,
}

struct Surroundings<'a> {
    anchors: &'a Anchors,
    bundle: Option<&'a Bundle>,
    /// `None` after a `cd` that cannot be followed.
    directory: Option<PathBuf>,
}

/// The variable that `raw` starts with, and whether it has a default.
fn variable(raw: &str) -> Option<(&str, bool)> {
    let text = raw.trim_start_matches('"').strip_prefix('$')?;
    let inner = text.strip_prefix('{').unwrap_or(text);
    let (name, rest) = inner.split_at(inner.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(inner.len()));
    let has_default = inner != text && rest.starts_with(":-");
    (!name.is_empty() && (inner == text || has_default || rest.starts_with('}'))).then_some((name, has_default))
}

/// Without a shell, only `${..}` expands.
fn argument(raw: &str) -> Word {
    let mut word = Word::literal(raw);
    word.text = bundle::expand(raw, |_| Some(HOLE.into()));
    word
}

pub(super) fn has_script_extension(name: &str) -> bool {
    EXTENSIONS.iter().any(|end| name.ends_with(end))
}

/// `python` for `/usr/bin/python3.13`.
fn family(word: &Word) -> &str {
    let name = base_name(&word.text);
    if name.starts_with("python") { name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') } else { name }
}

/// The interpreter, and the script that it is given.
fn interpreted(words: &[Word]) -> Option<(&str, &Word)> {
    let mut reader = None;
    for word in words {
        let is_shell_flag = reader.is_some_and(|reader| SHELLS.contains(&reader))
            && word.text.strip_prefix('-').is_some_and(|flags| flags.chars().all(|flag| "eux".contains(flag)));
        if [SHELLS, RUNNERS].iter().any(|names| names.contains(&family(word))) && (reader.is_none() || word.text != ".")
        {
            reader = Some(family(word));
        } else if reader.is_none() || !(is_shell_flag || RUNNER_WORDS.contains(&&*word.text)) {
            let is_file = match reader? {
                // Otherwise it is a package, or is sought on the PATH.
                "npx" => word.text.starts_with(['.', '/', HOLE]),
                "." | "source" => word.text.contains('/'),
                // These have no subcommands, so any word is a file.
                "Rscript" | "lua" | "node" | "perl" | "php" | "python" | "ruby" => true,
                _ => word.text.contains('/') || has_script_extension(&word.text),
            };
            return reader
                .zip(Some(word))
                .filter(|_| is_file && !word.text.starts_with('-') && !word.text.contains(':'));
        }
    }
    None
}

impl Surroundings<'_> {
    fn follow(&self, word: &Word) -> Option<Lead> {
        let rest = word.text.strip_prefix(HOLE).unwrap_or(&word.text);
        if word.is_glob() || rest.contains(HOLE) {
            return None;
        } else if !word.has_hole() {
            let is_anchored = word.in_home || Path::new(rest).is_absolute();
            let directory = if is_anchored { &self.anchors.start } else { self.directory.as_ref()? };
            return Some(Lead::File(word.path(directory, &self.anchors.home)));
        }
        // A plugin's data folder may be filled by another of its hooks.
        let (name, has_default) = variable(&word.raw).filter(|(name, _)| *name != "CLAUDE_PLUGIN_DATA")?;
        match bundle::placeholder(name, &self.anchors.start, self.bundle) {
            Some(value) if word.splits && value.contains([' ', '\t', '\n']) => Some(Lead::Split(name.into())),
            Some(value) => Some(Lead::File((value + rest).into())),
            None => (!has_default).then(|| Lead::Variable(name.into())),
        }
    }

    fn opening(&self, words: &[Word]) -> Opening {
        let executed = Some((None, &words[0])).filter(|_| words[0].text.contains('/'));
        let read = interpreted(words).map(|(reader, script)| (Some(reader.to_owned()), script));
        let files = executed.into_iter().chain(read);
        Opening {
            program: words[0].fixed().filter(|name| !name.contains('/')).map(str::to_owned),
            files: files.filter_map(|(reader, word)| Some(Named { lead: self.follow(word)?, reader })).collect(),
            is_unparsed: false,
        }
    }

    fn shell_opening(&mut self, command: &str) -> Opening {
        let setting = Setting { cwd: &self.anchors.start, anchors: self.anchors, programs: &Programs::default() };
        let mut script = Script::bash(command, setting);
        script.parts.retain(|part| !part.is_guess);
        if script.parts.is_empty() {
            return Opening { is_unparsed: script.unknown == Some(UNPARSED), ..Opening::default() };
        }
        // A substitution's parts come before the part that it stands in.
        let first = script.parts.iter().find(|part| command.trim_start().starts_with(&part.written(0)));
        let first = first.and_then(|part| part.words.get(*part.programs.last()?..));
        if let Some(words) = first.filter(|words| !PRELUDE.contains(&&*words[0].text)) {
            return self.opening(words);
        }
        // The test of a `case` is no part, so what it guards would seem to run in any case.
        if command.contains("esac") {
            return Opening::default();
        }
        for words in script.parts.iter().filter_map(|part| part.words.get(*part.programs.last()?..)) {
            if !PRELUDE.contains(&&*words[0].text) {
                return self.opening(words);
            } else if words[0].text == "cd" {
                let folder = words.get(1).filter(|word| !word.text.starts_with('-'));
                self.directory = match folder.and_then(|word| self.follow(word)) {
                    Some(Lead::File(folder)) => Some(folder),
                    _ => None,
                };
            }
        }
        Opening::default()
    }
}

impl CommandHandler {
    /// Returns what the command starts first when it runs in `cwd`.
    pub(super) fn opening(&self, bundle: Option<&Bundle>, anchors: &Anchors, cwd: &Path) -> Opening {
        let mut surroundings = Surroundings { anchors, bundle, directory: Some(cwd.to_owned()) };
        let is_plain = self.command.len() <= PLAIN_BYTES && self.command.matches(['(', '{']).count() <= PLAIN_BRACKETS;
        match &self.args {
            Some(args) => {
                let words: Vec<_> = [&self.command].into_iter().chain(args).map(|raw| argument(raw)).collect();
                surroundings.opening(&words)
            }
            None if is_plain && !self.uses_powershell => surroundings.shell_opening(&self.command),
            None => Opening::default(),
        }
    }
}
