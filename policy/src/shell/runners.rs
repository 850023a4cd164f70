//! Finds the command that a runner such as `npx` or `uv run` starts. Only deny and ask rules look at it.

use super::layers::{self, Inner};
use super::part::base_name;
use super::programs::{Programs, Runner};
use super::{SimpleCommand, Word};

/// So many guessed commands keep all of their words. Later ones are cut short, so that the work stays linear.
const WHOLE_GUESSES: usize = 4;
const WORDS_OF_A_LATER_GUESS: usize = 16;

/// Returns what the program `name` starts. `words` follow it.
pub(super) fn started(name: &str, words: &[Word], programs: &Programs) -> Vec<Inner> {
    if let Some(usual) = programs.usual_name(name) {
        return vec![Inner::Command([&[Word::literal(usual)], words].concat(), false)];
    }
    find(name, words, programs).map_or_else(Vec::new, |(runner, words)| commands(runner, words, programs))
}

pub(super) fn is_runner(name: &str, words: &[Word], programs: &Programs) -> bool {
    find(name, words, programs).is_some()
}

/// Returns the entry with the most subcommands that fits, and the words after them.
fn find<'a>(name: &str, words: &'a [Word], programs: &'a Programs) -> Option<(&'a Runner, &'a [Word])> {
    let at = programs.global_options_of(name).map_or(0, |valued| layers::count_global_options(words, valued));
    let mut key = name.to_owned();
    let mut found = programs.runner(name).map(|runner| (runner, words));
    for (index, word) in words.iter().enumerate().skip(at).take(2).take_while(|(_, word)| word.text.len() < 32) {
        key.extend([" ", &word.text]);
        found = programs.runner(&key).map(|runner| (runner, &words[index + 1..])).or(found);
    }
    found
}

fn commands(runner: &Runner, mut words: &[Word], programs: &Programs) -> Vec<Inner> {
    let (mut found, mut own_operands, mut is_sure) = (Vec::new(), runner.operands, true);
    let mut awaited = runner.after.as_ref();
    while let [word, rest @ ..] = words {
        let command = std::mem::replace(&mut words, rest);
        let (option, joined) = word.text.split_once('=').map_or((&*word.text, None), |(own, value)| (own, Some(value)));
        let is_option = word.text.starts_with('-');
        if is_option && runner.script_options.has(option) {
            let script = joined.map(Word::literal).or_else(|| words.split_off_first().cloned());
            found.extend(script.map(|script| layers::script_of([&script].into_iter())));
        } else if let Some(marks) = awaited {
            awaited = awaited.filter(|_| !marks.has(&word.text));
        } else if is_option {
            let is_complete = joined.is_some() || word.text == "--" || runner.flags.has(option);
            if !is_complete && runner.options.has(option) {
                words.split_off_first();
            } else {
                is_sure &= is_complete;
            }
        } else if runner.assigns && joined.is_some() {
        } else if is_sure && own_operands > 0 {
            own_operands -= 1;
        } else if is_sure {
            found.push(Inner::Command(without_version(command), false));
            break;
        } else {
            // An option that is not known may take any number of values, so each later word may be the program.
            let length = if found.len() < WHOLE_GUESSES { usize::MAX } else { WORDS_OF_A_LATER_GUESS };
            let guess = without_version(&command[..command.len().min(length)]);
            found.extend(is_worth_guessing(&guess, programs).then_some(Inner::Command(guess, false)));
        }
    }
    found
}

/// Turns `tool@latest` and `tool==1.0` into `tool`.
fn without_version(command: &[Word]) -> Vec<Word> {
    let mut command = command.to_vec();
    let name = command[0].fixed().map(base_name).and_then(|name| name.split_once(['@', '=']));
    if let Some((name, _)) = name.filter(|(name, _)| !name.is_empty()) {
        command[0] = Word::literal(name);
    }
    command
}

/// A guess must not make the line unreadable. Nor need it be a wrapper or a runner, whose words are each guessed too.
fn is_worth_guessing(command: &[Word], programs: &Programs) -> bool {
    let name = base_name(&command[0].text);
    programs.wrapper(name).is_none() && !is_runner(name, &command[1..], programs) && {
        let mut part = SimpleCommand { words: command.to_vec(), ..SimpleCommand::default() };
        !layers::peel(&mut part, 0, programs).iter().any(|inner| matches!(inner, Inner::Unknown(_)))
    }
}
