//! Finds what looks like a credential in text that a person wrote.

use std::ops::Range;
use std::sync::LazyLock;

use fancy_regex::Regex;

/// What is shown in place of a credential.
pub const HIDDEN: &str = "[hidden]";
/// How the name of a credential ends.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "key", "token", "secret", "password", "passwd", "passphrase", "auth", "authorization", "credential", "credentials",
    "cookie", "_pat", "-pat",
];
/// It holds nothing that a shell acts on, and is no path, so hiding it hides no command.
const WORD: &str = r#"[^\s"'\\$`|;&<>(){}\[\],./~-][^\s"'\\$`|;&<>(){},]{3,}"#;
const SCHEME: &str = "(?:(?i:bearer|basic|token) +)?";
const ISSUED: &str = r"(?:^|[^0-9A-Za-z_-])((?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza|eyJ|npm_|hf_)[0-9A-Za-z_.-]{16,})";
#[rustfmt::skip]
const PLACEHOLDERS: &[&str] = &[
    "your", "xxx", "example", "placeholder", "changeme", "change-me", "replace", "dummy", "here", "...", "***", "<", "{{",
];

fn name() -> String {
    format!("(?i:{})", NAMES.join("|"))
}

fn compile(patterns: &[&str]) -> Vec<Regex> {
    patterns.iter().map(|pattern| Regex::new(pattern).expect("the patterns are constants")).collect()
}

/// In each, the first group is the credential.
static SIGNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let name = name();
    compile(&[
        ISSUED,
        &format!(r#"{name}(?:\\?["']\s*:\s*|: +|=)\\?["']?{SCHEME}({WORD})"#),
        &format!(r#"--[0-9A-Za-z_-]*{name}(?:",\s*"| +\\?["']?)({WORD})"#),
        &format!("Bearer +({WORD})"),
        r#"://[^/\s:@"]*:([^/\s@"'\\$`|;&<>(){}]+)@"#,
    ])
});

/// A JSON member's whole value. In a shell command the same quotes could enclose anything.
static IN_JSON: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compile(&[&format!(r#"{name}"\s*:\s*"{SCHEME}((?:[^"\\$]|\\.|\$[^{{"A-Z_]){{4,}})""#, name = name())])
});

/// A long run of letters and digits in a URL's path, as webhooks have.
static KEY_IN_URL: LazyLock<Vec<Regex>> =
    LazyLock::new(|| compile(&[r#"://[^\s"']*[/=]([A-Za-z0-9]{24,}[0-9A-Za-z_-]*)"#]));

fn spans<'a>(signs: &'a [Regex], text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let found = signs.iter().flat_map(move |sign| sign.captures_iter(text).map_while(Result::ok));
    let values = found.filter_map(|found| found.get(1));
    values
        .filter(|value| !["bearer", "basic", "token"].contains(&&*value.as_str().trim().to_lowercase()))
        .map(|value| value.range())
}

/// Whether `text` holds a value that seems to be a real credential, and not a stand-in for one.
pub(crate) fn holds_credential(text: &str) -> bool {
    spans(&SIGNS, text).chain(spans(&IN_JSON, text)).map(|span| &text[span]).any(|value| {
        let lower = value.to_lowercase();
        let is_name_or_path = value.starts_with(['/', '.', '~']) || value.contains("://") || value.contains(' ');
        let is_random = value.contains(|c: char| c.is_ascii_digit()) || value.len() >= 24;
        value.len() >= 8 && is_random && !is_name_or_path && !PLACEHOLDERS.iter().any(|word| lower.contains(word))
    })
}

/// Whether a variable of this name holds one, whatever its value looks like.
pub(crate) fn is_literal_credential(name: &str, value: &str) -> bool {
    let is_reference = value.contains("${") || value.contains("$(") || value.starts_with(['/', '.', '~']);
    !is_reference && !value.is_empty() && NAMES.iter().any(|end| name.to_lowercase().ends_with(end))
}

/// Where a line of a file may hold a credential. `known` are values that count in any case.
pub(crate) fn suspects(line: &str, known: &[String]) -> Vec<Range<usize>> {
    let known =
        known.iter().flat_map(|value| line.match_indices(value.as_str()).map(|(at, found)| at..at + found.len()));
    merged([&SIGNS, &IN_JSON, &KEY_IN_URL].into_iter().flat_map(|signs| spans(signs, line)).chain(known).collect())
}

/// In order, and without overlaps.
fn merged(mut all: Vec<Range<usize>>) -> Vec<Range<usize>> {
    all.sort_by_key(|span| span.start);
    all.dedup_by(|later, earlier| {
        let overlaps = later.start <= earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    all
}

pub(crate) fn hide(text: &str, spans: &[Range<usize>]) -> String {
    let starts = [0].into_iter().chain(spans.iter().map(|span| span.end));
    let ends = spans.iter().map(|span| span.start).chain([text.len()]);
    starts.zip(ends).map(|(start, end)| &text[start..end]).collect::<Vec<_>>().join(HIDDEN)
}

/// A command, rule or entry as it may be shown: tokens, passwords and values named like them are `[hidden]`.
pub fn hide_credentials(text: &str) -> String {
    // What the user is asked to agree to must not lose a program's name, as in `A=Bearer reboot`.
    let may_be_program = |span: &Range<usize>| {
        let word = &text[span.clone()];
        let is_random = word.len() >= 24 || (word.len() >= 8 && word.contains(char::is_numeric) && !word.contains('/'));
        text[..span.start].ends_with(char::is_whitespace) && !is_random
    };
    let found = spans(&SIGNS, text).chain(spans(&KEY_IN_URL, text));
    hide(text, &merged(found.filter(|span| !may_be_program(span)).collect()))
}
