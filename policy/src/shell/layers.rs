//! Sees through programs that run other programs: wrappers, shells and `find -exec`.

use super::arguments::{Arguments, Syntax};
use super::part::base_name;
use super::programs::{Names, Programs};
use super::{HOLE, SimpleCommand, Word, find, variables};
use crate::limits;

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh", "ash", "mksh", "posh", "yash", "rbash", "rksh", "rzsh"];
/// They run text in a language that is not analysed.
const EVALUATORS: &[&str] = &["csh", "fish", "parallel", "powershell", "pwsh", "runuser", "script", "sg", "su", "tcsh"];

/// What the innermost program starts in turn.
pub(super) enum Inner {
    Script(String),
    /// Words, and whether they run in a directory that we do not know.
    Command(Vec<Word>, bool),
    Unknown(&'static str),
}

const RUN_TIME_SCRIPT: Inner = Inner::Unknown("shell text that is known only at run time");

/// Returns whether a word of the form `NAME=value` changes how a shell would work.
fn is_special_assignment(word: &Word) -> bool {
    word.text.split_once('=').is_some_and(|(name, value)| variables::is_special(name, word.fixed().and(Some(value))))
}

/// Finds the programs in `part.words`, which start with `assignments` assignments.
pub(super) fn peel(part: &mut SimpleCommand, assignments: usize, programs: &Programs) -> Vec<Inner> {
    let mut is_harmless = part.words[..assignments].iter().all(|word| programs.is_harmless_assignment(&word.text));
    let mut start = assignments;
    if start == part.words.len() {
        part.harmless = if is_harmless { start } else { 0 };
        return Vec::new();
    }
    while part.programs.len() < limits::SHELL_NESTING {
        part.programs.push(start);
        if is_harmless {
            part.harmless = start;
        }
        let program = &part.words[start];
        let name = base_name(&program.text).to_owned();
        if program.splits || program.is_glob() || name.contains(HOLE) {
            return vec![Inner::Unknown("a program name that is known only at run time")];
        }
        let Some(wrapper) = programs.wrapper(&name) else { return inner(part, start, &name, programs) };
        part.needs_exact_rule |= wrapper.needs_exact_rule;
        let (flags, valued) = (&[&wrapper.flags], &[&wrapper.options]);
        let syntax = Syntax { flags, valued, stops_at_operand: true, ..Syntax::default() };
        let arguments = Arguments::read(&part.words[start + 1..], &syntax);
        if arguments.has_any(&wrapper.inert) {
            return Vec::new();
        }
        let is_assignment =
            |word: &&&Word| wrapper.assigns && word.text.split_once('=').is_some_and(|(name, _)| !name.contains(HOLE));
        let own = wrapper.operands + arguments.operands.iter().take_while(is_assignment).count();
        let (own, command) = arguments.operands.split_at(own.min(arguments.operands.len()));
        let is_unclear = |word: &&Word| {
            word.splits
                || word.is_glob()
                || word.text.starts_with(HOLE)
                || (wrapper.assigns && is_special_assignment(word))
        };
        if !arguments.are_understood
            || own.iter().any(is_unclear)
            || command.first().is_some_and(|word| word.text.starts_with('-'))
        {
            return vec![Inner::Unknown("a wrapper with options that are not known")];
        }
        if command.is_empty() {
            return Vec::new();
        }
        if name == "watch" {
            return vec![script_of(command.iter().copied())];
        }
        is_harmless &= wrapper.harmless && program.text == name && (name != "xargs" || arguments.options.is_empty());
        let placeholder =
            arguments.options.iter().find(|(option, _)| option == "-I").and_then(|(_, value)| value.clone());
        start = part.words.len() - command.len();
        match placeholder {
            _ if name != "xargs" => {}
            Some(placeholder) if placeholder.fixed().is_none_or(str::is_empty) => return vec![RUN_TIME_SCRIPT],
            Some(placeholder) => {
                part.words[start..].iter_mut().for_each(|word| *word = word.with_placeholder(&placeholder.text))
            }
            None => part.words.push(Word::supplied()),
        }
    }
    vec![Inner::Unknown("too many wrappers")]
}

pub(super) fn script_of<'a>(words: impl Iterator<Item = &'a Word>) -> Inner {
    let texts: Option<Vec<_>> = words.map(|word| word.fixed().filter(|_| !word.in_home)).collect();
    texts.map_or(RUN_TIME_SCRIPT, |texts| Inner::Script(texts.join(" ")))
}

fn inner(part: &mut SimpleCommand, start: usize, name: &str, programs: &Programs) -> Vec<Inner> {
    let words = &part.words[start + 1..];
    let found = match name {
        _ if name.starts_with('-') => Some(Inner::Unknown("an option where a program should be")),
        "find" => {
            part.needs_exact_rule |= find::may_act(words);
            return find::commands(words);
        }
        _ if SHELLS.contains(&name) => shell_script(words),
        _ if EVALUATORS.contains(&name) => Some(Inner::Unknown("a program that runs its arguments")),
        _ => programs.global_options_of(name).and_then(|valued| {
            let index = count_global_options(words, valued);
            part.subcommand = (index > 0 && index < words.len()).then_some(start + 1 + index);
            let is_unclear = |word: &Word| word.splits || word.is_glob() || word.text.to_lowercase().contains("alias.");
            words.iter().take(index).any(is_unclear).then_some(Inner::Unknown("options that may change the subcommand"))
        }),
    };
    found.into_iter().chain(super::runners::started(name, words, programs)).collect()
}

fn shell_script(words: &[Word]) -> Option<Inner> {
    let mut words = words.iter();
    let mut takes_text = false;
    while let Some(word) = words.next() {
        match word.fixed() {
            Some("--version" | "--help") => return None,
            Some("--login" | "--noprofile" | "--norc") => {}
            Some("--") => break,
            Some(flags) if flags != "-" && flags.starts_with(['-', '+']) => {
                takes_text |= flags.contains('c');
                let is_known = flags[1..].chars().all(|flag| "celnouvx".contains(flag));
                let mut settings = flags.matches('o').map(|_| words.next().and_then(Word::fixed));
                if !is_known || !settings.all(|name| matches!(name, Some("errexit" | "nounset" | "pipefail"))) {
                    return Some(Inner::Unknown("a shell with options that are not known"));
                }
            }
            _ => return shell_operand(Some(word), takes_text),
        }
    }
    shell_operand(words.next(), takes_text)
}

fn shell_operand(operand: Option<&Word>, is_text: bool) -> Option<Inner> {
    match operand {
        Some(text) if is_text && text.text != "-" => Some(script_of([text].into_iter())),
        Some(file) if !file.may_be_stream() => None,
        _ => Some(Inner::Unknown("a shell that reads its commands from a stream")),
    }
}

/// How many of `words` come before a subcommand. `valued` are the options there that take a value.
pub(super) fn count_global_options(words: &[Word], valued: &Names) -> usize {
    let mut count = 0;
    while let Some(word) = words.get(count).filter(|word| word.text.starts_with(['-', '+'])) {
        count += 1 + usize::from(valued.has(&word.text));
    }
    count
}
