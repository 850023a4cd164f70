//! The commands that a shell runs itself. They can change its state, and many evaluate their arguments.
//!
//! Bash and zsh run the code in a subscript, as in `a[$(code)]`, wherever they take a variable's name. Zsh also does so
//! wherever a builtin takes a number.

use super::Walker;
use super::simple::{Evaluated, SPECIAL_ASSIGNMENT, When};
use super::state::Value;
use crate::limits;
use crate::paths::{self, Access};
use crate::shell::syntax::Token;
use crate::shell::{
    Directories, FileUse, HOLE, Impact, Mention, SimpleCommand, Word, base_name, conditions, printf, variables,
};

const EVALUATES: &str = "a builtin that may evaluate its arguments";
const RUN_TIME_SCRIPT: &str = "shell text that is known only at run time";
/// These run text that cannot be followed, or change what later words mean.
const UNREAD: &str = "- alias autoload bind bindkey compgen complete disable emulate enable fc float functions getln getopts \
    hash history integer let limit logout mapfile print private pushln r readarray sched setopt shopt unalias unfunction \
    unhash unsetopt vared zcompile zformat zle zmodload zparseopts zregexparse zstyle bye";
const SHELL_OPTIONS: &[&str] = &["errexit", "nounset", "pipefail", "verbose", "xtrace"];

impl Walker<'_> {
    /// Returns what a builtin does, or `None` if `words` do not start with one. `eval` and `trap` fill in `script`.
    pub(super) fn builtin(&mut self, words: &[Word], script: &mut Option<Evaluated>) -> Option<(Impact, Vec<FileUse>)> {
        let (name, arguments) = (base_name(&words[0].text), &words[1..]);
        let mut files = Vec::new();
        let is_harmless = match name {
            _ if self.scope.is_outside_shell => return None,
            "cd" | "chdir" | "pushd" | "popd" => self.change_directory(name, arguments, &mut files),
            "test" | "[" => self.test(arguments, &mut files),
            "printf" => {
                files.extend(arguments.iter().filter(|word| word.is_glob()).map(|word| self.read_of(word)));
                self.require(printf::is_harmless(arguments), EVALUATES)
            }
            "exit" | "return" | "break" | "continue" | "shift" => self.jump(name, arguments),
            "wait" => {
                self.require(arguments.iter().all(|word| word.is_numeric() || word.text.starts_with('%')), EVALUATES)
            }
            // With `-x`, bash expands the words a second time and runs them.
            "jobs" => self.require(arguments.iter().all(|word| matches!(word.fixed(), Some("-l" | "-p"))), EVALUATES),
            "set" => self.set(arguments),
            "read" => self.read(arguments),
            "export" | "unset" | "declare" | "typeset" | "local" | "readonly" => self.declare(&words[0], arguments),
            "eval" | "trap" => {
                *script = self.script_of(name, arguments);
                false
            }
            "source" | "." => {
                let file = arguments.iter().find(|word| word.text != "--");
                self.require(!file.is_some_and(Word::may_be_stream), RUN_TIME_SCRIPT);
                self.state.forget_variables();
                files.extend(file.map(|word| match word.has_hole() {
                    true => self.read_of(word),
                    false => FileUse::mentioned(word.clone(), Access::Read, Mention::Path, &self.state.directories),
                }));
                false
            }
            _ if UNREAD.split(' ').any(|listed| listed == name) => self.require(false, EVALUATES),
            _ => return None,
        };
        if !is_harmless {
            self.may_abort();
        }
        Some((if is_harmless { Impact::ReadOnly } else { Impact::Other }, files))
    }

    /// Gives up on the line unless `holds`, and returns `holds`.
    fn require(&mut self, holds: bool, cause: &'static str) -> bool {
        if !holds {
            self.script.mark_unknown(cause);
        }
        holds
    }

    fn read_of(&self, word: &Word) -> FileUse {
        FileUse::new(word.clone(), Access::Read, &self.state.directories)
    }

    fn change_directory(&mut self, name: &str, arguments: &[Word], files: &mut Vec<FileUse>) -> bool {
        let (anchors, before) = (self.setting.anchors, self.state.clone());
        let target = match arguments {
            [target] if name == "cd" && !target.text.starts_with(['-', '+']) => Some(target),
            _ => None,
        };
        files.extend(arguments.iter().filter(|word| !word.text.starts_with('-')).map(|word| self.read_of(word)));
        self.state.directories = target.and_then(|word| self.destinations(word));
        self.state.blur_globs();
        // Looking at `folder/.` takes the same permission as entering the folder does.
        let can_enter = |word: &Word, from: &std::path::Path| {
            let path = word.path(from, &anchors.home);
            !paths::is_uncertain(&path)
                && [paths::normalize(&path), path].iter().all(|own| anchors.is_folder(&own.join(".")))
        };
        let is_certain = !self.may_have_changed_files
            && !self.scope.is_unordered
            && self.state.directories.is_some()
            && target
                .zip(before.directories.as_ref())
                .is_some_and(|(word, all)| all.iter().all(|from| can_enter(word, from)));
        self.failed = (!is_certain).then_some(before);
        target.is_some()
    }

    /// Returns where the shell may be once `cd target` has succeeded.
    fn destinations(&self, target: &Word) -> Directories {
        let (anchors, anywhere) = (self.setting.anchors, [self.setting.cwd.to_owned()]);
        let is_absolute = target.fixed()?.starts_with('/') || target.in_home;
        let mut all = Vec::new();
        for from in if is_absolute { &anywhere[..] } else { self.state.directories.as_deref()? } {
            let physical = target.path(from, &anchors.home);
            let logical = paths::normalize(&physical);
            // A shell first lets `..` cancel the name before it. If that leads nowhere, it follows the links instead.
            let may_fall_back = logical != physical && !paths::is_uncertain(&logical) && !anchors.is_folder(&logical);
            all.push(logical);
            all.extend(may_fall_back.then_some(physical));
        }
        let is_short = all.iter().all(|path| path.as_os_str().len() <= limits::SHELL_DIRECTORY_BYTES);
        (is_short && all.len() <= limits::SHELL_DIRECTORIES).then(|| all.into())
    }

    fn test(&mut self, arguments: &[Word], files: &mut Vec<FileUse>) -> bool {
        let is_path = |word: &&Word| word.is_glob() || (!word.has_hole() && word.text.contains(['/', '~']));
        files.extend(conditions::file_operands(arguments).filter(is_path).map(|word| self.read_of(word)));
        self.require(conditions::is_harmless(arguments), EVALUATES)
    }

    /// Within `[[ ]]` no word is split, but both sides of a comparison of numbers are evaluated.
    pub(super) fn double_brackets(&mut self, tokens: &[Token<'_>]) {
        let mut part = SimpleCommand { programs: vec![0], is_single_spaced: true, ..SimpleCommand::default() };
        part.words = tokens.iter().map(|token| self.text(token)).collect();
        (part.is_indirect, part.is_guess) = (self.scope.is_indirect, self.scope.is_guess);
        self.may_abort();
        if self.test(&part.words[1..], &mut part.files)
            && self.require(conditions::compares_numbers(&part.words), EVALUATES)
        {
            part.impact = Impact::ReadOnly;
        }
        self.script.parts.push(part);
    }

    fn jump(&mut self, name: &str, arguments: &[Word]) -> bool {
        match name {
            "break" | "continue" => self.state.add_to(&mut self.jumped),
            // Given anything else, `exit` may fail and let the shell go on.
            "exit" if arguments.len() < 2 && arguments.iter().all(|code| code.text.parse::<u8>().is_ok()) => {
                self.state.has_exited = true;
            }
            _ => {}
        }
        self.require(arguments.iter().all(Word::is_numeric), EVALUATES)
    }

    /// Most options of `set` change how the shell reads words. With no arguments, it prints every variable.
    fn set(&mut self, arguments: &[Word]) -> bool {
        let (mut words, mut is_harmless) = (arguments.iter(), !arguments.is_empty());
        while let Some(word) = words.next() {
            let flags = word.fixed().and_then(|text| text.strip_prefix(['-', '+']));
            if word.text == "--" || word.fixed().is_some_and(|_| flags.is_none()) {
                return false;
            }
            let mut is_known = |flag| match flag {
                'o' => words.next().is_some_and(|name| SHELL_OPTIONS.contains(&&*name.text)),
                _ => "aeuvx".contains(flag),
            };
            let are_known = flags.is_some_and(|flags| {
                flags.find('o').is_none_or(|at| at + 1 == flags.len()) && flags.chars().all(&mut is_known)
            });
            // With `-a`, every later assignment reaches the environment.
            is_harmless &= self.require(are_known, EVALUATES) && !word.text.contains('a');
        }
        is_harmless
    }

    fn read(&mut self, arguments: &[Word]) -> bool {
        let texts: Vec<_> = arguments.iter().map(|word| word.fixed().unwrap_or("*")).collect();
        let names = match &texts[..] {
            ["-r", "-d", "", names @ ..] | ["-d", "", "-r", names @ ..] | ["-r", names @ ..] | names => names,
        };
        let mut is_harmless = true;
        for name in names.iter().chain(names.is_empty().then_some(&"REPLY")) {
            is_harmless &= self.require(!variables::is_special(name, None), EVALUATES) && variables::is_private(name);
            self.set_variable(name, Value::Unknown);
        }
        is_harmless
    }

    fn declare(&mut self, program: &Word, arguments: &[Word]) -> bool {
        let (is_export, mut is_harmless) = (program.text == "export", !arguments.is_empty());
        for word in arguments {
            if matches!(&*word.text, "-f" | "-p" | "-v" | "-x") {
                is_harmless = false;
                continue;
            }
            let (name, value) =
                word.text.split_once('=').map_or((&*word.text, None), |(name, value)| (name, Some(value)));
            // `declare` reads a value in brackets as an array, and expands it again.
            let may_be_array =
                value.is_some_and(|text| text.starts_with('(') || (!is_export && text.starts_with(HOLE)));
            self.require(!word.splits && !word.is_glob() && !may_be_array, EVALUATES);
            let known =
                value.filter(|_| word.fixed().is_some() && !word.text.contains(['~', '{']) && !word.raw.contains("=="));
            self.require(!variables::is_special(name, known), SPECIAL_ASSIGNMENT);
            is_harmless &= is_export && self.setting.programs.is_harmless_assignment(&word.text);
            match (known, value) {
                (Some(text), _) if is_export && arguments.len() == 1 => {
                    self.set_variable(name, Value::of(Word::literal(text)))
                }
                (_, Some(_)) if is_export => self.set_variable(name, Value::Unknown),
                _ => self.state.blur(name),
            }
        }
        // Later assignments to such a variable fail.
        if program.text == "readonly" {
            self.go_blind();
        }
        is_harmless
    }

    fn script_of(&mut self, name: &str, arguments: &[Word]) -> Option<Evaluated> {
        let arguments = &arguments[usize::from(arguments.first().is_some_and(|word| word.text == "--"))..];
        let (words, signals) =
            arguments.split_at(if name == "eval" { arguments.len() } else { arguments.len().min(1) });
        let texts = words.iter().map(|word| word.fixed().filter(|_| !word.in_home)).collect::<Option<Vec<_>>>();
        self.require(texts.is_some(), RUN_TIME_SCRIPT);
        let text = texts?.join(" ");
        let when = match name {
            "eval" => When::Now,
            _ if text == "-" => return None,
            _ if signals.iter().all(|signal| matches!(&*signal.text, "EXIT" | "0")) => When::AtExit,
            _ => When::AnyTime,
        };
        Some(Evaluated { text, when })
    }
}
