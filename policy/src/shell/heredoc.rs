//! Takes heredoc bodies out of a command before it is parsed.
//!
//! Bodies are often whole files, which would exceed the parser's limits, and the parser ends them on lines where
//! bash does not. Finding them here is a guess; the walk confirms it by meeting each stand-in as a heredoc's body.

use std::fmt::Write;

const STAND_IN: char = '\u{1}';

pub(super) struct Body {
    pub delimiter: String,
    pub quoted: bool,
    pub strips_tabs: bool,
    /// Empty if the delimiter is quoted, since nothing in it then expands.
    pub expandable: String,
    pub confirmed: bool,
}

struct Opener<'a> {
    delimiter: &'a str,
    quoted: bool,
    strips_tabs: bool,
}

fn opener(after_operator: &str) -> Option<Opener<'_>> {
    let strips_tabs = after_operator.starts_with('-');
    let word = after_operator[usize::from(strips_tabs)..].trim_start_matches([' ', '\t']);
    let quote = word.chars().next().filter(|first| matches!(first, '\'' | '"' | '\\'));
    let word = &word[usize::from(quote.is_some())..];
    let end = word.find(|c: char| !c.is_alphanumeric() && !"_-.".contains(c))?;
    let rest = match quote {
        Some(quote @ ('\'' | '"')) => word[end..].strip_prefix(quote)?,
        _ => &word[end..],
    };
    let is_whole = end > 0 && rest.starts_with([' ', '\t', '\n', ';', '&', '|', '<', '>', ')']);
    is_whole.then_some(Opener { delimiter: &word[..end], quoted: quote.is_some(), strips_tabs })
}

/// The body at the start of `text`, and what follows it from its closing line on.
fn split_body<'a>(text: &'a str, opener: &Opener<'_>) -> Option<(&'a str, &'a str)> {
    let mut offset = 0;
    for whole in text.split_inclusive('\n') {
        let line = whole.strip_suffix('\n').unwrap_or(whole);
        let line = if opener.strips_tabs { line.trim_start_matches('\t') } else { line };
        if line == opener.delimiter {
            return Some(text.split_at(offset));
        }
        // Inside `$(`, bash may end a body at `EOF)`. Unquoted, a backslash joins lines before they are compared.
        let may_end = line.starts_with(opener.delimiter) && line.contains(')');
        if may_end || (!opener.quoted && line.ends_with('\\')) {
            return None;
        }
        offset += whole.len();
    }
    None
}

/// The command with a stand-in for each body, and the bodies. `None` if it seems to have no heredoc.
pub(super) fn lift(command: &str) -> Option<(String, Vec<Body>)> {
    if !command.contains("<<") {
        return None;
    }
    let (mut lifted, mut bodies, mut rest, mut misses) = (String::new(), Vec::new(), command, 0);
    while let Some(end) = rest.find('\n') {
        let line;
        (line, rest) = rest.split_at(end + 1);
        if line.contains(STAND_IN) {
            return None;
        }
        lifted.push_str(line);
        let operators = line.match_indices("<<").filter(|(at, _)| !line[at + 2..].starts_with('<'));
        for opener in operators.filter_map(|(at, _)| opener(&line[at + 2..])) {
            let Some((body, closing)) = split_body(rest, &opener) else {
                // Each miss has read the rest of the text.
                misses += 1;
                if misses > crate::limits::SHELL_NESTING {
                    return None;
                }
                continue;
            };
            rest = closing.split_once('\n').map_or("", |(_, after)| after);
            writeln!(lifted, "{STAND_IN}{}\n{}", bodies.len(), opener.delimiter).ok()?;
            let Opener { delimiter, quoted, strips_tabs } = opener;
            let expandable = if quoted { String::new() } else { body.to_owned() };
            bodies.push(Body { delimiter: delimiter.to_owned(), quoted, strips_tabs, expandable, confirmed: false });
        }
    }
    lifted.push_str(rest);
    (!bodies.is_empty() && !rest.contains(STAND_IN)).then_some((lifted, bodies))
}

/// Which body a parsed heredoc's content stands in for.
pub(super) fn index(content: &str) -> Option<usize> {
    content.strip_prefix(STAND_IN)?.strip_suffix('\n')?.parse().ok()
}
