//! One simple command, and the texts that rules are tested against.

use super::{Directories, Word};
use crate::paths::{Access, Reach};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Impact {
    /// Reads its operands and nothing else.
    ReadOnly,
    /// Changes its operands and nothing else, so that `acceptEdits` can judge it by them.
    Edits,
    /// Changes files in ways that its operands do not tell.
    ChangesFiles,
    #[default]
    Other,
}

/// What a word must be to count as a path, when the program's use of it is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mention {
    /// The evidence is weak. It counts only if it is restricted or protected, and a folder is never read by it.
    Name,
    /// It may name a file or a folder.
    Path,
    /// It is a revision of git, unless this system takes it for another name of a file.
    Revision,
}

/// A path that a command names.
#[derive(Clone, Debug)]
pub struct FileUse {
    pub word: Word,
    pub access: Access,
    pub directories: Directories,
    pub reach: Reach,
    pub is_removal: bool,
    /// Deny and ask rules apply to it, but it needs no approval of its own.
    pub is_a_guess: bool,
    /// The word may be no path at all. It is read only if it exists, and it is ignored if its value is unknown.
    pub mention: Option<Mention>,
    /// What is copied or moved here. If this is a folder, they land in it under their own names.
    pub sources: Vec<Word>,
}

impl FileUse {
    pub fn new(word: Word, access: Access, directories: &Directories) -> Self {
        let directories = directories.clone();
        Self {
            word,
            access,
            directories,
            reach: Reach::Itself,
            is_removal: false,
            is_a_guess: false,
            mention: None,
            sources: Vec::new(),
        }
    }

    /// Gives up the path of a write to `"$match.bak"`. Its glob would find only the files that exist already.
    pub(super) fn narrowed(mut self) -> Self {
        if self.access == Access::Write && self.word.extends_match {
            self.word = Word { text: self.word.outline(), wildcards: Vec::new(), ..self.word };
        }
        self
    }

    pub(super) fn mentioned(word: Word, access: Access, mention: Mention, directories: &Directories) -> Self {
        Self { is_a_guess: true, mention: Some(mention), ..Self::new(word, access, directories) }
    }
}

#[derive(Clone, Debug, Default)]
pub struct SimpleCommand {
    /// Assignments, wrappers, the program and its arguments.
    pub words: Vec<Word>,
    /// Where each program stands in `words`: `nice rm x` has two.
    pub programs: Vec<usize>,
    /// Where the subcommand stands, if options come between it and the last program.
    pub subcommand: Option<usize>,
    /// How many leading words are harmless, so that an allow rule need not name them.
    pub harmless: usize,
    /// It is started by another part, as with `sh -c`. Approving that one approves this.
    pub is_indirect: bool,
    /// The loose reader found it, so it may be no command at all.
    pub is_guess: bool,
    /// It runs or deletes whatever its arguments say, so a wildcard must not approve it.
    pub needs_exact_rule: bool,
    pub is_single_spaced: bool,
    pub impact: Impact,
    /// It runs what the repository configures, as even `git status` does.
    pub uses_git: bool,
    pub files: Vec<FileUse>,
    pub directories: Directories,
    /// The later commands before this position may run first, because they share a loop or a pipeline with it.
    pub overlaps_until: usize,
}

fn join<'a, T: AsRef<str>>(words: impl IntoIterator<Item = &'a Word>, spell: impl Fn(&'a Word) -> T) -> String {
    let mut joined = String::with_capacity(64);
    for (index, word) in words.into_iter().enumerate() {
        joined.push_str(if index == 0 { "" } else { " " });
        joined.push_str(spell(word).as_ref());
    }
    joined
}

pub fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

impl SimpleCommand {
    /// The words from `start` on, as written.
    pub fn written(&self, start: usize) -> String {
        let words = &self.words[start..];
        let mut text = String::with_capacity(words.iter().map(|word| word.raw.len() + 1).sum());
        words.iter().for_each(|word| text.extend([&word.raw, " "]));
        text.pop();
        text
    }

    /// Returns where the word at `position` starts in the text of the whole command.
    pub fn offset_of(&self, position: usize) -> usize {
        self.words[..position].iter().map(|word| word.raw.len() + 1).sum()
    }

    /// Returns the command without the quotes around its programs' names, if it has any that make no difference.
    pub fn with_plain_names(&self) -> Option<Self> {
        let is_quoted = |at: &&usize| self.words[**at].raw != self.words[**at].text && self.words[**at].is_plain();
        let mut quoted = self.programs.iter().filter(is_quoted).peekable();
        quoted.peek()?;
        let mut plain = self.clone();
        quoted.for_each(|&at| plain.words[at].raw.clone_from(&self.words[at].text));
        Some(plain)
    }

    /// Every text that a deny or ask rule is tested against: with and without wrappers, quotes, the program's
    /// directory and global options. They hold a hole wherever a word is known only at run time.
    pub fn readings(&self) -> Vec<String> {
        let mut readings = vec![self.written(0)];
        let mut add = |reading: String| {
            if !readings.contains(&reading) {
                readings.push(reading);
            }
        };
        for &start in &self.programs {
            let words = &self.words[start..];
            let is_plain = |word: &Word| word.raw == word.text && !word.is_glob();
            if start > 0 {
                add(self.written(start));
            }
            let name = base_name(&words[0].text);
            if name.len() < words[0].text.len() || !words.iter().all(is_plain) {
                let (has_folder, name) = (name.len() < words[0].text.len(), Word::literal(name));
                if !words[0].has_hole() && (has_folder || words[0].is_glob()) {
                    add(join(words, Word::outline));
                }
                add(join([&name].into_iter().chain(&words[1..]), Word::outline));
                add(join([&name].into_iter().chain(&words[1..]), |word| &word.text));
            }
        }
        if let (Some(&program), Some(subcommand)) = (self.programs.last(), self.subcommand) {
            let name = Word::literal(base_name(&self.words[program].text));
            add(join([&name].into_iter().chain(&self.words[subcommand..]), Word::outline));
        }
        readings
    }
}
