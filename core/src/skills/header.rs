//! The values of a skill's or agent's header, in the forms in which people write them.

use std::sync::Arc;

use super::frontmatter::{self, Frontmatter};
use crate::diagnostic::{Code, Diagnostics, Place};
use crate::document::{Document, Entry};
use crate::spelling;

/// The keys that list tools.
const TOOL_KEYS: [&str; 3] = ["allowed-tools", "disallowed-tools", "tools"];

/// A file's text after its header. It shares the text that was read.
#[derive(Debug)]
pub(crate) struct Body {
    file: Arc<String>,
    start: usize,
}

impl Body {
    pub fn text(&self) -> &str {
        &self.file[self.start..]
    }

    /// The line of the file that an offset in the body is on.
    pub(super) fn line_of(&self, offset: usize) -> u32 {
        self.file[..self.start + offset].matches('\n').count() as u32 + 1
    }
}

pub(super) struct Markdown {
    pub header: Document,
    pub body: Body,
    /// It has a header that could not be used, which may have said `disable-model-invocation`.
    pub is_lost: bool,
    /// The text of a header that was not used.
    pub unread: String,
}

impl Markdown {
    pub fn parse(file: Arc<String>, place: &Place, diagnostics: &Diagnostics) -> Self {
        let Frontmatter { header, body, is_lost, unread } = frontmatter::read(&file, place, diagnostics);
        let (start, unread) = (file.len() - body.trim_start_matches('\n').len(), unread.to_owned());
        Self { header: Document::new(place.clone(), header), body: Body { file, start }, is_lost, unread }
    }
}

/// Splits at the separators that stand outside a pair of brackets.
fn split_outside(text: &str, [open, close]: [char; 2], separates: fn(char) -> bool) -> impl Iterator<Item = String> {
    let mut depth = 0usize;
    let pieces = text.split(move |c: char| {
        depth = if c == close { depth.saturating_sub(1) } else { depth + usize::from(c == open) };
        depth == 0 && separates(c)
    });
    pieces.map(str::trim).filter(|piece| !piece.is_empty()).map(str::to_owned)
}

fn split(items: &[Entry<'_>], brackets: [char; 2], separates: fn(char) -> bool) -> Vec<String> {
    let texts: Vec<_> =
        items.iter().filter_map(|item| item.spelled().or_else(|| item.expect_text().map(str::to_owned))).collect();
    texts.iter().flat_map(|text| split_outside(text, brackets, separates)).collect()
}

fn words(items: &[Entry<'_>]) -> Vec<String> {
    split(items, ['(', ')'], |c| c == ',' || c.is_whitespace())
}

pub(crate) fn is_yes(text: &str) -> bool {
    // Repairing a header may have joined the next line to it.
    matches!(text.to_lowercase().split(' ').next(), Some("true" | "yes" | "on" | "1"))
}

pub(super) struct Header<'a>(pub Entry<'a>);

impl<'a> Header<'a> {
    pub fn text(&self, key: &str) -> Option<String> {
        self.0.get(key)?.spelled().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.text(key).as_deref().map(is_yes)
    }

    fn items(&self, key: &str) -> Vec<Entry<'a>> {
        self.0.get(key).map(|entry| entry.one_or_many()).unwrap_or_default()
    }

    /// Reads rules or names, which are written as a list, or as text with commas or blanks.
    pub fn words(&self, key: &str) -> Vec<String> {
        words(&self.items(key))
    }

    pub fn patterns(&self, key: &str) -> Vec<String> {
        split(&self.items(key), ['{', '}'], |c| c == ',' || c == '\n')
    }

    /// Returns the header's keys that stand for `meant`, which is one of [`TOOL_KEYS`], however they are spelt.
    pub fn spellings(&self, meant: &str) -> Vec<&'a str> {
        let keys = self.0.keys().filter(|key| key.contains("ool") || key.contains("OOL"));
        keys.filter(|key| {
            TOOL_KEYS.contains(key).then_some(*key).or_else(|| spelling::nearest(key, TOOL_KEYS)) == Some(meant)
        })
        .collect()
    }

    /// Reads the tools that a skill or an agent may not use. Skills spell the key `disallowed-tools` and agents spell it
    /// `disallowedTools`. People mix the two up, so every spelling counts in both.
    ///
    /// Also returns true if YAML read an item as a map or list, as it does `Bash(git commit -m fix: x)`.
    pub fn disallowed_tools(&self) -> (Vec<String>, bool) {
        let keys = self.spellings("disallowed-tools");
        let items: Vec<_> = keys.iter().flat_map(|key| self.0.all(key)).flat_map(|list| list.one_or_many()).collect();
        (words(&items), items.iter().any(|item| item.scalar().is_none()))
    }

    /// Warns of each key that differs from one of `known` only in case, dashes or underscores.
    pub fn report_near_misses(&self, known: &[&str]) {
        fn letters(key: &str) -> impl Iterator<Item = u8> {
            key.bytes().filter(u8::is_ascii_alphabetic).map(|byte| byte.to_ascii_lowercase())
        }
        for key in self.0.keys().filter(|key| !known.contains(key)) {
            if let Some((meant, entry)) =
                known.iter().find(|known| letters(known).eq(letters(key))).zip(self.0.get(key))
            {
                entry.warn(Code::UnknownKey, format!("it has no effect; the key is {meant}"));
            }
        }
    }
}
