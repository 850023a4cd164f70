//! The rules for a shell command: a prefix, one exact command, or the exact line.

use super::{Grant, Remedy, prefix, rule};
use crate::findings::SHOWN_BYTES;
use crate::rules::{CommandPattern, runs_any_code};
use crate::shell::{HOLE, SimpleCommand, Word};
use crate::subject::Subject;
use crate::{Lowered, Mode};

/// Returns the specifier that matches `text` with no wildcard.
///
/// A specifier also matches its own text, backslashes included. So each escape keeps an odd run of backslashes odd and
/// an even one even, which leaves that second text with the same operators as the first.
fn escape(text: &str) -> String {
    let (mut escaped, mut characters) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(character) = characters.next() {
        match (character, characters.next_if(|next| character == '\\' && "*()\\".contains(*next))) {
            (_, Some(next)) => escaped.extend(['\\', '\\', '\\', next]),
            ('*', None) => escaped.push_str("\\*"),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Returns a rule for `text`, or for whatever starts with its words, if the rule would count in this mode.
fn command_rule(call: &Lowered<'_>, text: &str, is_prefix: bool) -> Remedy {
    let (shell, _) = call.line().filter(|_| text.len() <= SHOWN_BYTES)?;
    let specifier = escape(text) + if is_prefix { " *" } else { "" };
    let pattern = CommandPattern::new(shell, &specifier);
    let is_suspended = call.policy.mode == Mode::Auto && call.policy.switches.classifies_all_shell;
    let is_apt = pattern.is_exact != is_prefix && pattern.matches(text) && !pattern.allows_any_code() && !is_suspended;
    let tool = if call.tool == "Monitor" { "Bash" } else { call.tool };
    Some(vec![Grant::LastingRule(rule(tool, Some(specifier)).filter(|_| is_apt)?)])
}

/// Returns whether the same text may stand for another word in another line. No line changes `PATH` or `HOME` unless
/// a rule allows that too.
fn varies(word: &Word) -> bool {
    let marks = |text: &str| text.matches(['$', '`']).count();
    let uses = |name: &str| {
        let ends_there = |rest: &&str| !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_');
        word.raw.split(name).skip(1).filter(ends_there).count()
    };
    word.text.matches(HOLE).count() > uses("$PATH")
        || marks(&word.raw) > marks(&word.text) + uses("$PATH") + uses("$HOME")
}

/// Returns the remedy for one command of a line.
pub(crate) fn for_command(call: &Lowered<'_>, command: &SimpleCommand) -> Remedy {
    let words = &command.words[command.harmless..];
    let by_prefix = || {
        let named = &words[..prefix::length(command)?.checked_sub(command.harmless)?];
        let is_fixed = !named.iter().any(|word| varies(word) || word.is_glob());
        let text = named.iter().map(|word| &*word.raw).collect::<Vec<_>>().join(" ");
        is_fixed.then(|| command_rule(call, &text, true))?
    };
    by_prefix().or_else(|| {
        let text = command.written(command.harmless);
        // A rule for one command does not name its input, which may be what tells it what to do.
        let has_heredoc = matches!(call.subject, Subject::Command(_, script) if script.has_inline_input);
        let is_open = has_heredoc || runs_any_code(&text) || prefix::takes_program_from_input(&text);
        (command.is_single_spaced && !is_open && !words.iter().any(varies)).then(|| command_rule(call, &text, false))?
    })
}

/// Returns the rule for exactly this line.
pub(super) fn for_line(call: &Lowered<'_>) -> Remedy {
    command_rule(call, call.line()?.1, false)
}

/// Returns whether the line seems to run what another command prints, as `curl … | sh` does. No rule could name that
/// program. This reads only the text, since the line may have no analysis.
pub(super) fn runs_its_input(call: &Lowered<'_>) -> bool {
    let Some((_, line)) = call.line() else { return false };
    let is_piped_to_interpreter = line.split("||").flat_map(|list| list.split('|').skip(1)).any(|stage| {
        let stage = stage.trim_start_matches(['&', '(', '{', ' ', '\t', '\n', '\\']);
        prefix::takes_program_from_input(stage.split([';', '&', '\n', ')', '>']).next().unwrap_or_default())
    });
    let runs_substitution = |command: &str| {
        let start = ["$(", "<(", "`"].iter().filter_map(|opener| command.find(opener)).min();
        start.is_some_and(|start| prefix::awaits_program(command[..start].trim_end_matches(['"', '<', ' '])))
    };
    is_piped_to_interpreter || line.split([';', '&', '|', '\n']).any(runs_substitution)
}
