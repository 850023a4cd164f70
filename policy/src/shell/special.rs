//! Programs whose arguments are a language of their own, which a table cannot describe.

use super::Word;
use super::arguments::Arguments;
use super::languages::{is_harmless_awk, is_harmless_jq, sed_script};
use super::programs::Program;

/// A setting of git whose name has one of these parts may hold a credential.
const SECRET_SETTINGS: &[&str] = &["auth", "cookie", "credential", "header", "key", "pass", "proxy", "secret", "token"];
const CONTAINER_STATE: &[&str] = &["Created", "Id", "Image", "Name", "NetworkSettings", "RestartCount", "State"];

/// Whether a listed program stays within what the table says of it. `name` includes its subcommands.
pub(super) fn is_harmless(name: &str, words: &[Word], arguments: &Arguments<'_>, program: &Program) -> bool {
    let first = arguments.operands.first().and_then(|word| word.fixed());
    match name {
        "ps" => super::ps::hides_environments(words),
        "awk" => first.is_some_and(is_harmless_awk),
        // With `+m` it reads a file, and with `@` it looks up a host.
        "lsof" => words.iter().all(|word| !word.text.starts_with('+') && !word.text.contains('@')),
        // It reads further options from `@file`.
        "strings" => words.iter().all(|word| !word.text.starts_with('@')),
        "git config" => first.is_some_and(|key| is_public_setting(key, arguments)),
        "docker inspect" => {
            arguments.values_of(&program.options).all(|format| format.fixed().is_some_and(shows_only_state))
        }
        _ if name.starts_with("git ") => !arguments.options.iter().any(may_check_signature),
        // Any other operand sets the clock, and BSD's `-d` with a number sets daylight saving time.
        "date" => {
            let sets_zone = |(option, value): &(String, Option<Word>)| {
                option == "-d" && value.as_ref().is_some_and(|value| value.text.parse::<i64>().is_ok())
            };
            arguments.operands.iter().all(|word| word.text.starts_with('+')) && !arguments.options.iter().any(sets_zone)
        }
        "jq" => first.is_none_or(is_harmless_jq) && (first.is_some() || arguments.operands.is_empty()),
        "sed" => is_harmless_sed(words, arguments, program),
        // What a parent folder holds cannot be told from the name of the source.
        "cp" => {
            arguments.operands.iter().rev().skip(1).all(|source| !source.text.trim_end_matches('/').ends_with(".."))
        }
        _ => true,
    }
}

/// Whether an option of git may show a signature, for which git runs `gpg`.
fn may_check_signature((option, value): &(String, Option<Word>)) -> bool {
    let is_signature = |rest: &str| rest.trim_start_matches(['+', '-', ' ']).starts_with('G');
    let shows_one = |format: &str| format.contains("signature") || format.split('%').skip(1).any(is_signature);
    matches!(&**option, "--format" | "--pretty" | "--sort")
        && value.as_ref().is_some_and(|format| format.fixed().is_none_or(shows_one))
}

/// Without `--get`, an operand that has no dot is a subcommand such as `edit`.
fn is_public_setting(key: &str, arguments: &Arguments<'_>) -> bool {
    let is_key = key.contains('.') || arguments.options.iter().any(|(option, _)| option.starts_with("--get"));
    is_key && !SECRET_SETTINGS.iter().any(|part| key.to_lowercase().contains(part))
}

/// Whether a template of `docker inspect` names only fields that hold no variables, labels or arguments.
fn shows_only_state(template: &str) -> bool {
    let is_field = |field: &str| {
        let mut names = field.split('.');
        names.next() == Some("")
            && names.next().is_some_and(|name| CONTAINER_STATE.contains(&name))
            && names.all(|name| name.chars().all(char::is_alphanumeric))
    };
    let mut actions = template.split("{{").skip(1).peekable();
    actions.peek().is_some()
        && actions.all(|rest| {
            rest.split_once("}}").is_some_and(|(action, _)| is_field(action.trim().trim_start_matches("json ")))
        })
}

pub(super) fn edits_in_place(program: &str, arguments: &Arguments<'_>) -> bool {
    program == "sed"
        && arguments
            .options
            .iter()
            .any(|(name, _)| name == "-i" || (name.len() > 2 && "--in-place".starts_with(name.as_str())))
}

/// Returns the words of `sed -i '' …` as GNU would write them. BSD edits with no backup. GNU takes the empty word for
/// the script or a file, and so changes nothing more, unless an option such as `-n` makes it drop lines.
pub(super) fn without_empty_suffix(name: &str, words: &[Word]) -> Option<Vec<Word>> {
    let is_plain_flag = |word: &Word| matches!(&*word.text, "-E" | "-r");
    let (leading, rest) = words.split_at(words.iter().take_while(|word| is_plain_flag(word)).count());
    let [option, suffix, rest @ ..] = rest else { return None };
    let is_safe = |word: &Word| !word.text.starts_with('-') || word.text == "-e" || is_plain_flag(word);
    (name == "sed" && matches!(&*option.text, "-i" | "-Ei") && suffix.text.is_empty() && rest.iter().all(is_safe))
        .then(|| [leading, &[Word::literal("--in-place")], rest].concat())
}

fn is_harmless_sed(words: &[Word], arguments: &Arguments<'_>, program: &Program) -> bool {
    // Text joined to `-i` names a backup file, and BSD's `-i` takes the next word for it.
    let names_backup = |word: &Word| match word.text.strip_prefix("--") {
        Some(long) => long.starts_with("in-place="),
        None => word.text.starts_with('-') && word.text.trim_end_matches('i').contains('i'),
    };
    let may_take_word =
        !cfg!(any(target_os = "linux", windows)) && arguments.options.iter().any(|(own, _)| own == "-i");
    if edits_in_place("sed", arguments) && (words.iter().any(names_backup) || may_take_word) {
        return false;
    }
    let mut scripts: Vec<_> = arguments.values_of(&program.pattern_options).collect();
    if scripts.is_empty() {
        scripts.extend(arguments.operands.first());
    }
    scripts.iter().all(|script| script.fixed().and_then(sed_script).is_some())
}
