//! Programs whose arguments are a language of their own, which a table cannot describe.

use super::Word;
use super::arguments::Arguments;
use super::programs::Program;

/// Whether a listed program stays within what the table says of it.
pub(super) fn is_harmless(name: &str, words: &[Word], arguments: &Arguments<'_>, program: &Program) -> bool {
    let first = arguments.operands.first().and_then(|word| word.fixed());
    match name {
        "cd" => first.is_some_and(|directory| directory != "-"),
        // With `e` among them, it prints every process's environment.
        "ps" => arguments.operands.iter().all(|word| word.fixed().is_some_and(|letters| !letters.contains('e'))),
        "set" => {
            arguments.values_of(&program.options).all(|name| matches!(&*name.text, "errexit" | "nounset" | "pipefail"))
        }
        // Any other operand sets the clock.
        "date" => arguments.operands.iter().all(|word| word.text.starts_with('+')),
        // `-v` and `%n` assign to a name, and a subscript in the name runs code.
        "printf" => {
            words.first().and_then(Word::fixed).is_some_and(|format| !format.starts_with('-') && !assigns(format))
        }
        "test" => words.iter().all(|word| word.fixed().is_some_and(|text| text != "-v" && text != "-R")),
        "jq" => first.is_none_or(is_harmless_filter) && (first.is_some() || arguments.operands.is_empty()),
        "sed" => is_harmless_sed(words, arguments, program),
        // `cp -r x/. y` writes names that appear in no operand.
        "cp" => arguments.operands.iter().rev().skip(1).all(|source| !source.text.ends_with(['.', '/'])),
        _ => true,
    }
}

/// Whether a `printf` format has a `%n`.
pub(super) fn assigns(format: &str) -> bool {
    let conversions = format.split('%').skip(1);
    conversions
        .map(|rest| rest.trim_start_matches(|c: char| !c.is_alphabetic() || "hjlLtz".contains(c)))
        .any(|rest| rest.starts_with('n'))
}

/// The operands of a program that takes text which still tell about files.
pub(super) fn paths_among_text<'a>(name: &str, operands: &[&'a Word]) -> impl Iterator<Item = &'a Word> {
    let tests_files = name == "test";
    operands.iter().copied().filter(move |word| word.is_glob() || (tests_files && word.text.contains(['/', '~'])))
}

/// A filter can read the environment, and load files as modules.
fn is_harmless_filter(filter: &str) -> bool {
    let mut names = filter.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    !names.any(|name| matches!(name.split('.').next(), Some("env" | "ENV" | "import" | "include" | "modulemeta")))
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

/// Accepts printing, deleting and substituting. Other commands can read, write or run.
pub(super) fn sed_script(mut script: &str) -> Option<()> {
    loop {
        script = sed_address(script.trim_start_matches(' '))?;
        if let Some(second) = script.strip_prefix(',') {
            script = sed_address(second)?;
        }
        script = script.trim_start_matches([' ', '!']);
        script = match script.strip_prefix('s') {
            Some(rest) => {
                let delimiter = rest.chars().next().filter(|delimiter| "/|#,@:".contains(*delimiter))?;
                let replacement = sed_delimited(&rest[1..], delimiter, true)?;
                sed_delimited(replacement, delimiter, false)?
                    .trim_start_matches(|c: char| "gIip".contains(c) || c.is_ascii_digit())
            }
            None => script.strip_prefix(['p', 'd', 'q', '='])?,
        };
        match script.trim_start_matches(' ') {
            "" | ";" => return Some(()),
            rest => script = rest.strip_prefix(';')?,
        }
    }
}

fn sed_address(script: &str) -> Option<&str> {
    match script.strip_prefix('/') {
        Some(regex) => sed_delimited(regex, '/', true),
        None => Some(script.trim_start_matches(|c: char| c.is_ascii_digit() || "$+~".contains(c))),
    }
}

/// What follows the closing delimiter. Seds disagree on a delimiter inside brackets, so that is refused.
fn sed_delimited(text: &str, delimiter: char, is_regex: bool) -> Option<&str> {
    let mut characters = text.char_indices();
    let (mut depth, mut opened_at) = (0, 0);
    while let Some((at, character)) = characters.next() {
        match character {
            '\n' => return None,
            _ if character == delimiter => return (depth == 0).then(|| &text[at + 1..]),
            '\\' if depth == 0 => drop(characters.next().filter(|(_, escaped)| *escaped != '\n')?),
            '[' if is_regex && (depth == 0 || text[at + 1..].starts_with([':', '.', '='])) => {
                (depth, opened_at) = (depth + 1, at);
            }
            ']' if depth > 0 && matches!(&text[opened_at..at], "[" | "[^" | "[." | "[=") => return None,
            ']' if depth > 0 => depth -= 1,
            _ => {}
        }
    }
    None
}
