//! What the author of a mistyped rule meant. People write regexes, lists, quotes and variables where a rule takes none.

use std::path::Path;

use super::command::runs_any_code;
use super::pattern::split;
use crate::tools::{self, Kind};
use crate::{Anchors, SYSTEM, System, limits, spelling};

/// A list that would give more rules than this is taken to mean anything.
const MOST_READINGS: usize = 32;
const SYSTEM_FOLDERS: &[&str] =
    &["Users", "dev", "etc", "home", "mnt", "opt", "private", "proc", "root", "tmp", "usr", "var"];
/// After these, `.*` is a glob for hidden files.
const FILE_COMMANDS: &str =
    "add cat cd checkout chmod chown clean cp diff find grep head less ls mv restore rm source tail";
const REGEX: &str = "a rule is no regex; use * for any text";

/// One kind of mistake: what to tell its author, and what a specifier that has it was meant to say.
type Mistake<'a> = (&'a str, &'a dyn Fn(&str) -> Option<Vec<String>>);

/// Returns what is wrong with a rule that seems mistyped, and the rules that its author meant.
pub(super) fn mistake(text: &str, root: &Path, anchors: &Anchors) -> Option<(String, Vec<String>)> {
    let (name, specifier) = split(text.trim()).ok().filter(|_| text.len() <= limits::PATH_BYTES)?;
    let Some(specifier) = specifier else { return tool_name(name) };
    let quotes: Mistake<'_> = ("its quotes are matched as text; leave them out", &unquoted);
    let braces: Mistake<'_> =
        ("braces do not expand in a rule; write a rule for each", &|text| group(text, ['{', ',', '}']));
    let rooted = format!("one leading / is not the root of the disk; for that, write {name}(/{specifier})");
    let (prefix, mistakes): (_, &[Mistake<'_>]) = match tools::kind(name)? {
        Kind::Shell(_) => (
            "",
            &[
                quotes,
                braces,
                (REGEX, &command_regex),
                ("it is read as one command; write a rule for each", &command_list),
                ("words are compared with one blank between them", &|text| changed(text, single_spaced(text))),
                (r"`\:` is no escape, so the command must hold the backslash too", &|text| {
                    replaced(text, &[(r"\:", ":")])
                }),
                ("`:*` stands for arguments only at the end; elsewhere it needs a colon in the command", &|text| {
                    replaced(text, &[(":* ", "* "), (": *", " *")])
                }),
                ("it holds a typographic dash", &|text| replaced(text, &[(" –", " --"), (" —", " --")])),
            ],
        ),
        Kind::File(..) | Kind::Search if !specifier.starts_with('!') => (
            "",
            &[
                braces,
                (REGEX, &|text| group(text, ['(', '|', ')'])),
                ("it is read as one path, comma included; write a rule for each", &list),
                quotes,
                (REGEX, &path_regex),
                ("`:*` belongs in a rule for commands; leave it out", &|text| {
                    Some(vec![text.strip_suffix(":*")?.to_owned() + "*"])
                }),
                ("folders are parted by /, and a backslash only escapes", &backslashes),
                ("variables do not expand in a rule; write ~/ for the home, and / for the project", &variable),
                (&rooted, &|text| absolute(text, root, anchors)),
            ],
        ),
        Kind::Fetch => ("domain:", &[braces, ("it is read as one host; write a rule for each", &list), quotes]),
        Kind::Skill | Kind::Agent if !specifier.contains(':') => {
            ("", &[braces, ("it is read as one name; write a rule for each", &list), quotes])
        }
        _ => return None,
    };
    let (mut readings, mut first_cause) = (vec![specifier.strip_prefix(prefix)?.to_owned()], None);
    for (cause, repair) in mistakes {
        let repaired =
            |text: String| repair(&text).inspect(|_| first_cause = first_cause.or(Some(*cause))).unwrap_or(vec![text]);
        readings = readings.into_iter().flat_map(repaired).collect();
        if readings.len() > MOST_READINGS {
            readings = vec!["*".into()];
        }
    }
    let rule = |reading: &String| format!("{name}({prefix}{})", reading.trim_start_matches(prefix));
    Some((first_cause?.to_owned(), readings.iter().map(rule).collect()))
}

fn tool_name(name: &str) -> Option<(String, Vec<String>)> {
    let meant = match name.strip_prefix("mcp_") {
        _ if tools::kind(name).is_some() => return None,
        Some(rest) if !rest.starts_with('_') => format!("mcp__{}*", rest.replace('_', "*")),
        Some(_) if name.ends_with("__") => format!("{name}*"),
        Some(_) => Some(name.replace(".*", "*").replace('.', "_")).filter(|meant| meant != name)?,
        None if name.contains(".*") => name.replace(".*", "*"),
        None => spelling::nearest(name, tools::names().chain(["Task"])).filter(|_| !name.contains('*'))?.to_owned(),
    };
    Some((format!("{name} is not a tool of Claude Code; names are case-sensitive; did you mean {meant}?"), vec![meant]))
}

fn changed(text: &str, repaired: String) -> Option<Vec<String>> {
    (repaired != text).then(|| vec![repaired])
}

fn replace_all(text: &str, pairs: &[(&str, &str)]) -> String {
    pairs.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to))
}

fn replaced(text: &str, pairs: &[(&str, &str)]) -> Option<Vec<String>> {
    changed(text, replace_all(text, pairs))
}

fn single_spaced(text: &str) -> String {
    if text.contains(['"', '\'', '\n']) {
        text.to_owned()
    } else {
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

fn unquoted(text: &str) -> Option<Vec<String>> {
    let is_quote = |c| "\"'`“”‘’".contains(c);
    let (text, arguments) = text.strip_suffix(":*").map_or((text, ""), |command| (command, ":*"));
    let inner = text.strip_prefix(is_quote)?.strip_suffix(is_quote).filter(|inner| !inner.contains(is_quote))?;
    // A quoted path is how a command names a program in a folder with blanks.
    (arguments.is_empty() || !inner.contains('/')).then(|| vec![inner.to_owned() + arguments])
}

/// Spells out each `{a,b}` or `(a|b)`.
fn group(text: &str, [open, separator, close]: [char; 3]) -> Option<Vec<String>> {
    let mut readings = vec![String::new()];
    for piece in text.split_inclusive(close) {
        let found = piece.strip_suffix(close).and_then(|piece| piece.rsplit_once(open));
        let is_list = |(head, inner): &(&str, &str)| inner.contains(separator) && !head.ends_with(['$', '\\']);
        let Some((head, inner)) = found.filter(is_list) else {
            readings.iter_mut().for_each(|reading| reading.push_str(piece));
            continue;
        };
        let choices = || inner.trim_start_matches("?:").split(separator).map(str::trim);
        readings =
            readings.iter().flat_map(|start| choices().map(move |choice| format!("{start}{head}{choice}"))).collect();
        if readings.len() > MOST_READINGS {
            return Some(vec!["*".into()]);
        }
    }
    (readings.len() > 1).then_some(readings)
}

fn list(text: &str) -> Option<Vec<String>> {
    text.contains([',', '|']).then(|| text.split([',', '|']).map(|item| item.trim().to_owned()).collect())
}

/// `curl * | sh` is one pipeline, and `git push|git reset` is a list.
fn command_list(text: &str) -> Option<Vec<String>> {
    let separator = if text.contains(", ") || text.contains("*,") { ',' } else { '|' };
    let items: Vec<_> = text.split(separator).collect();
    let program =
        |item: &str| item.split_whitespace().next().unwrap_or_default().trim_end_matches([':', '*']).to_owned();
    let is_pipeline = match (separator, &items[..]) {
        ('|', [first, .., last]) if text.contains(" |") || text.contains("| ") => program(first) != program(last),
        ('|', [.., last]) => runs_any_code(&program(last)),
        _ => false,
    };
    let are_commands = items.iter().all(|item| item.trim_start().starts_with(char::is_alphabetic));
    let open_ended =
        |item: &&str| if item.ends_with('*') { item.trim().to_owned() } else { format!("{} *", item.trim()) };
    (items.len() > 1 && are_commands && !is_pipeline && !text.contains(['"', '\'']))
        .then(|| items.iter().map(open_ended).collect())
}

fn command_regex(text: &str) -> Option<Vec<String>> {
    let takes_files = text.split(' ').any(|word| FILE_COMMANDS.split(' ').any(|command| command == word));
    let is_any_text = |word: &str| {
        let is_file_glob =
            word.contains('/') || word.replace(".*", "").contains('.') || (takes_files && word.starts_with('.'));
        (word.contains(".*") || word.contains(".+")) && !is_file_glob
    };
    let has_class = [r"\s+", r"\s*", r"\b "].iter().any(|class| text.contains(class));
    let groups = group(text, ['(', '|', ')']).filter(|_| !text.contains(['"', '\'']));
    if groups.is_none() && !has_class && !text.starts_with('^') && !text.split(' ').any(is_any_text) {
        return None;
    }
    let pairs =
        [(".*", "*"), (".+", "*"), (r"\s+", " "), (r"\s*", "*"), (r"\s", " "), (r"\b", ""), (r"\.", "."), (r"\|", "|")];
    // A regex is searched for, so it need not reach the end.
    let as_glob = |regex: &String| {
        let glob = replace_all(regex.trim_start_matches('^'), &pairs);
        glob.strip_suffix('$').map_or_else(|| glob.trim_end_matches([':', '*', ' ']).to_owned() + "*", str::to_owned)
    };
    Some(groups.unwrap_or(vec![text.to_owned()]).iter().map(as_glob).collect())
}

fn path_regex(text: &str) -> Option<Vec<String>> {
    let is_regex = text.starts_with('^') || text.ends_with('$') || (text.contains(r"\.") && text.contains(".*"));
    let bare = text.trim_start_matches('^').trim_end_matches('$');
    is_regex.then(|| vec![replace_all(bare, &[(r"\.", "\0"), (".*/", "**/"), (".*", "*"), ("\0", ".")])])
}

fn backslashes(text: &str) -> Option<Vec<String>> {
    let is_for_windows = SYSTEM == System::Windows || text.contains(':');
    let is_escape = text.contains(r"\ ") || text.starts_with('\\');
    changed(text, System::Windows.rule_pattern(text).into_owned()).filter(|_| !is_for_windows && !is_escape)
}

fn variable(text: &str) -> Option<Vec<String>> {
    let (first, rest) = text.split_once('/').filter(|(first, _)| first.starts_with(['$', '%']))?;
    match first.trim_start_matches("$env:").trim_matches(['$', '%', '{', '}']) {
        "HOME" | "USERPROFILE" => Some(vec![format!("~/{rest}")]),
        "CLAUDE_PROJECT_DIR" | "PWD" | "workspaceFolder" => Some(vec![format!("./{rest}")]),
        name if name.len() > 1 && name.chars().all(|c| c.is_ascii_uppercase() || c == '_') => {
            Some(vec![format!("//**/{rest}")])
        }
        _ => None,
    }
}

fn absolute(text: &str, root: &Path, anchors: &Anchors) -> Option<Vec<String>> {
    let top = text.strip_prefix('/')?.split('/').next().filter(|top| !top.is_empty())?;
    let is_known = [&anchors.start, &anchors.home].iter().any(|folder| Path::new(text).starts_with(folder));
    let is_meant = is_known || (SYSTEM_FOLDERS.contains(&top) && anchors.files.kind(&root.join(top)).is_none());
    is_meant.then(|| vec![format!("/{text}")])
}
