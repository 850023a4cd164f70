//! The loose reader, which looks for restricted commands and files in text that the strict reader refused.
//!
//! It ignores the structure of the text, so it finds commands that would never run and misses some that would. What it
//! finds can bring a deny or an ask, and never an allow.

use super::{HOLE, Word};
use crate::paths::Access;

const KEYWORDS: &[&str] = &["!", "coproc", "do", "elif", "else", "if", "then", "until", "while"];

/// What might be a simple command.
#[derive(Default)]
pub(super) struct Guess {
    pub words: Vec<Word>,
    pub redirects: Vec<(Access, Word)>,
}

/// Returns the stretches between operators and quotes, each of which might be a command.
pub(crate) fn rough_parts(command: &str) -> impl Iterator<Item = &str> {
    let pieces = command.split([';', '&', '|', '\n', '(', ')', '{', '}', '`', '\'', '"']);
    pieces.map(str::trim).filter(|piece| !piece.is_empty())
}

/// Returns `text` as it reads without quotes and backslashes, with a blank before each redirect.
pub(super) fn flatten(text: &str) -> String {
    text.replace("\\\n", "").replace(['\\', '\'', '"', HOLE], "").replace('>', " > ").replace('<', " < ")
}

/// Takes text that [`flatten`] has returned.
pub(super) fn guesses(text: &str) -> impl Iterator<Item = Guess> {
    text.split([';', '&', '|', '\n', '(', ')', '{', '}', '`']).map(|stretch| {
        let (mut guess, mut access) = (Guess::default(), None);
        for text in stretch.split_whitespace().skip_while(|word| KEYWORDS.contains(word)) {
            match (text, access.take()) {
                (">", _) => access = Some(Access::Write),
                ("<", _) => access = Some(Access::Read),
                (_, Some(access)) => guess.redirects.push((access, word(text))),
                (_, None) => guess.words.push(word(text)),
            }
        }
        guess
    })
}

fn word(raw: &str) -> Word {
    let mut word = Word { raw: raw.to_owned(), in_home: raw == "~" || raw.starts_with("~/"), ..Word::default() };
    let (known, rest) = raw.split_at(raw.find('$').unwrap_or(raw.len()));
    word.push_unquoted(known);
    if !rest.is_empty() {
        word.text.push(HOLE);
        word.push_unquoted(rest.trim_start_matches(|c: char| c != '/'));
    }
    word
}
