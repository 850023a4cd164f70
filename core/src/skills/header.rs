//! The values of a skill's or agent's header, in the forms in which people write them.

use std::sync::Arc;

use super::frontmatter::{self, Frontmatter};
use crate::diagnostic::{Code, Diagnostics, Place};
use crate::document::{Document, Entry};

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

pub(crate) fn is_yes(text: &str) -> bool {
    // Repairing a header may have joined the next line to it.
    matches!(text.to_lowercase().split(' ').next(), Some("true" | "yes" | "on" | "1"))
}

pub(super) struct Header<'a>(pub Entry<'a>);

impl Header<'_> {
    pub fn text(&self, key: &str) -> Option<String> {
        self.0.get(key)?.spelled().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.text(key).as_deref().map(is_yes)
    }

    fn split(&self, key: &str, brackets: [char; 2], separates: fn(char) -> bool) -> Vec<String> {
        let items = self.0.get(key).into_iter().flat_map(|entry| entry.one_or_many());
        let texts: Vec<_> =
            items.filter_map(|item| item.spelled().or_else(|| item.expect_text().map(str::to_owned))).collect();
        texts.iter().flat_map(|text| split_outside(text, brackets, separates)).collect()
    }

    /// Whether YAML has read something there as a map or list, as it does `Bash(git commit -m fix: x)`.
    pub fn has_unread_item(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|entry| entry.one_or_many().iter().any(|item| item.scalar().is_none()))
    }

    /// Rules or names: a list, or text with commas or blanks.
    pub fn words(&self, key: &str) -> Vec<String> {
        self.split(key, ['(', ')'], |c| c == ',' || c.is_whitespace())
    }

    pub fn patterns(&self, key: &str) -> Vec<String> {
        self.split(key, ['{', '}'], |c| c == ',' || c == '\n')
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
