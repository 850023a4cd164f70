//! Tells whether a program in the language of `awk`, `jq` or `sed` does nothing but print what it is given.

/// These names run commands, read other files or the environment, or load code.
const AWK_POWERS: &[&str] =
    &["@", "ARGC", "ARGV", "ENVIRON", "PROCINFO", "SYMTAB", "extension", "getline", "gettext", "system", "textdomain"];

/// Only `print` and `printf` can redirect, so a `>` or `|` before the first of them compares or belongs to a pattern.
pub(super) fn is_harmless_awk(program: &str) -> bool {
    let from_print = program.find("print").map_or("", |at| &program[at..]);
    // BusyBox joins continued lines even within a name.
    !["\\\n", "\\\r"].iter().chain(AWK_POWERS).any(|power| program.contains(power))
        && !from_print.replace("||", "").contains(['>', '|'])
}

/// A filter can read the environment, and load files as modules.
pub(super) fn is_harmless_jq(filter: &str) -> bool {
    let mut names = filter.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    !names.any(|name| matches!(name.split('.').next(), Some("env" | "ENV" | "import" | "include" | "modulemeta")))
}

/// Accepts printing, deleting, substituting and adding text, also in blocks. Other commands can read, write or run.
pub(super) fn sed_script(mut script: &str) -> Option<()> {
    loop {
        script = sed_address(script.trim_start_matches([' ', '\n']))?;
        if let Some(second) = script.strip_prefix(',') {
            script = sed_address(second)?;
        }
        script = script.trim_start_matches([' ', '!']);
        if let Some(block) = script.strip_prefix('{') {
            script = block;
            continue;
        }
        if let Some(text) = script.strip_prefix(['a', 'i', 'c']) {
            // The text ends at the first line break that is not escaped, and seds disagree on what follows that.
            let is_continued = |(at, _)| text[..at].ends_with('\\') && !text[..at].ends_with("\\\\");
            return text.match_indices('\n').all(is_continued).then_some(());
        }
        script = match script.strip_prefix('s') {
            Some(rest) => {
                let delimiter = rest.chars().next().filter(|delimiter| "/|#,@:".contains(*delimiter))?;
                let replacement = sed_delimited(&rest[1..], delimiter, true)?;
                sed_delimited(replacement, delimiter, false)?
                    .trim_start_matches(|c: char| "gIip".contains(c) || c.is_ascii_digit())
            }
            None => script.strip_prefix(|command| "dDgGhHnNpPqx=}".contains(command))?,
        };
        match script.trim_start_matches([' ', '}']) {
            rest if rest.trim_matches([';', ' ', '\n']).is_empty() => return Some(()),
            rest => script = rest.strip_prefix([';', '\n'])?,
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
