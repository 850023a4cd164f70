//! Programs whose arguments are a language of their own, which a table cannot describe.

use super::arguments::Arguments;
use super::languages::{is_harmless_awk, is_harmless_jq, sed_script};
use super::programs::Program;
use super::{HOLE, Word};

/// A setting of git whose name has one of these parts may hold a credential.
const SECRET_SETTINGS: &[&str] = &["auth", "cookie", "credential", "header", "key", "pass", "proxy", "secret", "token"];
const CONTAINER_STATE: &[&str] = &["Created", "Id", "Image", "Name", "NetworkSettings", "RestartCount", "State"];

/// Whether a listed program stays within what the table says of it.
pub(super) fn is_harmless(name: &str, words: &[Word], arguments: &Arguments<'_>, program: &Program) -> bool {
    let first = arguments.operands.first().and_then(|word| word.fixed());
    match name {
        "ps" => super::ps::hides_environments(words),
        "awk" => first.is_some_and(is_harmless_awk),
        // With `+m` it reads a file, and with `@` it looks up a host.
        "lsof" => words.iter().all(|word| !word.text.starts_with('+') && !word.text.contains('@')),
        "git" => is_harmless_git(words, arguments),
        "docker" if program.requires.as_ref().is_some_and(|names| names.has("--format")) => {
            arguments.values_of(&program.options).all(|format| format.fixed().is_some_and(shows_only_state))
        }
        // Any other operand sets the clock, and BSD's `-d` with a number sets daylight saving time.
        "date" => {
            let sets_zone = |(option, value): &(String, Option<Word>)| {
                option == "-d" && value.as_ref().is_some_and(|value| value.text.parse::<i64>().is_ok())
            };
            arguments.operands.iter().all(|word| word.text.starts_with('+')) && !arguments.options.iter().any(sets_zone)
        }
        "jq" => first.is_none_or(is_harmless_jq) && (first.is_some() || arguments.operands.is_empty()),
        "sed" => is_harmless_sed(words, arguments, program),
        // `cp -r x/. y` writes names that appear in no operand.
        "cp" => arguments.operands.iter().rev().skip(1).all(|source| !source.text.ends_with(['.', '/'])),
        _ => true,
    }
}

/// A format that shows a signature runs `gpg`, and some settings hold credentials.
fn is_harmless_git(words: &[Word], arguments: &Arguments<'_>) -> bool {
    let checks_signature = |format: &str| {
        let mut placeholders = format.split('%').skip(1).map(|rest| rest.trim_start_matches(['+', '-', ' ', '(', '*']));
        placeholders.any(|rest| rest.starts_with(['G', HOLE]) || rest.starts_with("signature"))
    };
    let is_format = |option: &str| matches!(option, "--format" | "--pretty" | "--sort");
    let mut formats = arguments.options.iter().filter(|(option, _)| is_format(option));
    let is_harmless_format = |(option, value): &(String, Option<Word>)| {
        value.as_ref().is_none_or(|own| {
            own.fixed()
                .is_some_and(|text| !checks_signature(text) && !(option == "--sort" && text.contains("signature")))
        })
    };
    let gets_setting = arguments.options.iter().any(|(option, _)| option.starts_with("--get"));
    let may_be_secret = |key: &Word| {
        key.fixed().map(str::to_lowercase).is_none_or(|key| SECRET_SETTINGS.iter().any(|part| key.contains(part)))
    };
    formats.all(is_harmless_format) && !(gets_setting && words.iter().any(may_be_secret))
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

fn is_harmless_sed(words: &[Word], arguments: &Arguments<'_>, program: &Program) -> bool {
    // Text joined to `-i` names a backup file, and BSD's `-i` takes the next word for it.
    let names_backup = |word: &Word| match word.text.strip_prefix("--") {
        Some(long) => long.starts_with("in-place="),
        None => word.text.starts_with('-') && word.text.trim_end_matches('i').contains('i'),
    };
    if edits_in_place("sed", arguments) && (words.iter().any(names_backup) || !cfg!(target_os = "linux")) {
        return false;
    }
    let mut scripts: Vec<_> = arguments.values_of(&program.pattern_options).collect();
    if scripts.is_empty() {
        scripts.extend(arguments.operands.first());
    }
    scripts.iter().all(|script| script.fixed().and_then(sed_script).is_some())
}
