//! The line that a diagnostic is about, with its credentials hidden.

use std::ops::Range;
use std::path::Path;

use serde::Serialize;

use super::Finding;
use super::secrets::Private;
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::{credentials, files, limits};

/// A longer line is a whole file in one, of which every diagnostic would hold a copy.
const LINE_BYTES: usize = 4096;

/// A line of a file, in three pieces.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Excerpt {
    pub before: String,
    /// What is at fault.
    pub marked: String,
    pub after: String,
}

/// The length of the JSON or YAML value that `rest` starts with, as far as this line holds it.
fn value_length(rest: &str) -> usize {
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<serde::de::IgnoredAny>();
    if matches!(values.next(), Some(Ok(_))) { values.byte_offset() } else { rest.trim_end().len() }
}

/// The key of the value at `at`.
fn key_before(line: &str, at: usize) -> Option<Range<usize>> {
    let key = line[..at].trim_end().strip_suffix(':')?.trim_end();
    let start = match key.strip_suffix('"') {
        Some(open) => open.rfind('"')?,
        None => key.len() - key.trim_start_matches(['-', ' ']).len(),
    };
    Some(start..key.len())
}

fn span(line: &str, fault: &Diagnostic) -> Range<usize> {
    let Some(column) = fault.column else {
        // Such a message starts with what it is about.
        let first = &fault.message[..if fault.message.starts_with('"') { value_length(&fault.message) } else { 0 }];
        let argument = || fault.message.split([' ', ';']).find(|word| word.starts_with('$')).unwrap_or_default();
        let named = if fault.code == Code::SkillArgument { argument() } else { first };
        let is_whole = |at: &usize| !named.is_empty() && !line[at + named.len()..].starts_with(char::is_alphanumeric);
        let found = line.match_indices(named).map(|(at, _)| at).find(is_whole).map(|at| at..at + named.len());
        return found.unwrap_or(line.trim_end().len() - line.trim().len()..line.trim_end().len());
    };
    let at = line.char_indices().nth(column.saturating_sub(1) as usize).map_or(line.len(), |(at, _)| at);
    let is_about_key =
        matches!(fault.code, Code::UnknownKey | Code::UnknownEvent | Code::IgnoredSetting | Code::Unsupported);
    key_before(line, at).filter(|_| is_about_key).unwrap_or(at..at + value_length(&line[at..]))
}

fn excerpt(line: &str, fault: &Diagnostic, private: &Private) -> Excerpt {
    let private = private.get(&Place { file: fault.file.clone(), line: fault.line }).map_or(&[][..], Vec::as_slice);
    let (marked, suspects) = (span(line, fault), credentials::suspects(line, private));
    let piece = |Range { start, end }: Range<usize>| {
        let within = suspects.iter().filter(|span| span.start < end && span.end > start);
        let within: Vec<_> = within.map(|span| span.start.max(start) - start..span.end.min(end) - start).collect();
        credentials::hide(&line[start..end], &within)
    };
    let own = match fault.code {
        // Its sign may be on the line before.
        Code::CommittedSecret => format!("\"{}\"", credentials::HIDDEN),
        _ => piece(marked.clone()),
    };
    Excerpt { before: piece(0..marked.start), marked: own, after: piece(marked.end..line.len()) }
}

/// A link could lead to any file of the user's, whose lines must not be shown.
fn read(file: &Path) -> Option<String> {
    let is_itself = files::resolve(file).file_name() == file.file_name();
    files::read_text(file, limits::JSON_FILE_BYTES).ok().flatten().filter(|_| is_itself)
}

/// A message ends with its own fix, if it has one.
fn help(fault: &Diagnostic) -> &str {
    let is_advice =
        |end: &&str| ["did you mean ", "write ", "use ", "run ", "set it "].iter().any(|verb| end.starts_with(verb));
    fault.message.rsplit_once("; ").map(|(_, end)| end).filter(is_advice).unwrap_or(fault.code.fix())
}

/// For the diagnostics of one file.
pub(super) fn findings(faults: &[Diagnostic], private: &Private) -> Vec<Finding> {
    let text = faults[0].file.as_deref().and_then(|file| read(Path::new(file))).unwrap_or_default();
    let lines: Vec<_> = text.lines().collect();
    let finding = |fault: &Diagnostic| {
        let line = fault.line.and_then(|line| lines.get((line as usize).checked_sub(1)?));
        let diagnostic = Diagnostic { message: credentials::hide_credentials(&fault.message), ..fault.clone() };
        Finding {
            excerpt: line.filter(|line| line.len() <= LINE_BYTES).map(|line| excerpt(line, fault, private)),
            help: help(&diagnostic).to_owned(),
            diagnostic,
        }
    };
    faults.iter().map(finding).collect()
}
