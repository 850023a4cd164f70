//! One shell word, with its quoting removed.

use std::path::{Path, PathBuf};

use crate::SYSTEM;
use crate::rules::{HOLE, Wildcard};

#[derive(Clone, Debug, Default)]
pub struct Word {
    /// As written.
    pub raw: String,
    /// Without quotes, and with a [`HOLE`] for each expansion.
    pub text: String,
    /// Where in `text` the unquoted `*`, `?`, `[` and `]` are.
    pub(super) wildcards: Vec<usize>,
    /// An unquoted expansion may turn it into any number of words.
    pub splits: bool,
    /// `text` starts with a `~` that means the home directory.
    pub in_home: bool,
}

impl Word {
    pub fn literal(text: &str) -> Self {
        Self { raw: text.to_owned(), text: text.to_owned(), ..Self::default() }
    }

    /// Words that a program such as `xargs` will supply.
    pub fn supplied() -> Self {
        Self { raw: "…".to_owned(), text: HOLE.to_string(), splits: true, ..Self::default() }
    }

    /// Makes each `placeholder` a hole, as `find -exec` fills in `{}`.
    pub fn with_placeholder(&self, placeholder: &str) -> Self {
        if !self.text.contains(placeholder) {
            return self.clone();
        }
        let text = self.text.replace(placeholder, "\0");
        Self { text, wildcards: Vec::new(), splits: self.splits || self.is_glob(), ..self.clone() }
    }

    pub fn has_hole(&self) -> bool {
        self.text.contains(HOLE)
    }

    pub fn is_glob(&self) -> bool {
        let mut wildcards = self.wildcards.iter().map(|&at| self.text.as_bytes()[at]);
        let mut in_class = false;
        wildcards.any(|wildcard| {
            in_class |= wildcard == b'[';
            matches!(wildcard, b'*' | b'?') || (in_class && wildcard == b']')
        })
    }

    /// Its value, if that is certain.
    pub fn fixed(&self) -> Option<&str> {
        (!self.has_hole() && !self.is_glob()).then_some(&self.text)
    }

    /// `text`, with a hole for whatever a glob may match.
    pub fn outline(&self) -> String {
        match (self.wildcards.first(), self.wildcards.last()) {
            (Some(&first), Some(&last)) if self.is_glob() => {
                format!("{}{HOLE}{}", &self.text[..first], &self.text[last + 1..])
            }
            _ => self.text.clone(),
        }
    }

    /// Whether it, or one of the words that it becomes, could be `text`.
    pub fn may_be(&self, text: &str) -> bool {
        self.splits || Wildcard::new(text).may_match(&self.outline())
    }

    /// The path that it names, unexpanded.
    pub fn path(&self, directory: &Path, home: &Path) -> PathBuf {
        if self.in_home {
            home.join(self.text[1..].trim_start_matches('/'))
        } else {
            directory.join(&*SYSTEM.to_native(&self.text))
        }
    }

    /// Its `/`-separated segments, each with a pattern in the `glob` crate's syntax if it holds a wildcard.
    /// A character class is widened to any one character.
    pub fn segments(&self) -> Vec<(&str, Option<String>)> {
        let mut start = 0;
        let segments = self.text.split('/').map(|segment| {
            let range = start..start + segment.len();
            start = range.end + 1;
            let is_wild = |at: usize| self.wildcards.binary_search(&(range.start + at)).is_ok();
            let class = segment.find('[').filter(|_| segment.match_indices('[').any(|(at, _)| is_wild(at)));
            let class = class.zip(segment.rfind(']')).filter(|(open, close)| open < close);
            let (mut pattern, mut has_wildcard) = (String::new(), class.is_some());
            for (at, character) in segment.char_indices() {
                let in_class = class.is_some_and(|(open, close)| (open..=close).contains(&at));
                if in_class || (is_wild(at) && matches!(character, '*' | '?')) {
                    has_wildcard = true;
                    if character == '?' && !in_class {
                        pattern.push('?');
                    } else if !pattern.ends_with('*') {
                        pattern.push('*');
                    }
                } else {
                    pattern.push_str(&glob::Pattern::escape(character.encode_utf8(&mut [0; 4])));
                }
            }
            (segment, has_wildcard.then_some(pattern))
        });
        segments.collect()
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Quote {
    #[default]
    None,
    Single,
    Double,
}

/// Builds a word from the pieces that the parser gives.
#[derive(Default)]
pub(super) struct WordBuilder {
    word: Word,
    quote: Quote,
    /// The parser left something that expands as plain text.
    missed: bool,
    /// How many unquoted `{` are open. To bash the first stays open until it has a `,` or `..`, as in `{a},b}`.
    braces: usize,
    /// The most that were open at a `,` or `..`.
    listed_at: usize,
    /// The text starts with the `~` or `.` that `push_folder` put there.
    starts_with_folder: bool,
}

impl WordBuilder {
    pub fn new(raw: &str) -> Self {
        let word = Word { raw: raw.to_owned(), text: String::with_capacity(raw.len()), ..Word::default() };
        Self { word, ..Self::default() }
    }

    /// Adds text in which quotes and backslashes still stand.
    pub fn push_source(&mut self, source: &str) {
        let mut characters = source.chars().peekable();
        while let Some(character) = characters.next() {
            match (self.quote, character) {
                (Quote::Single, '\'') | (Quote::Double, '"') => self.quote = Quote::None,
                (Quote::Single, _) => self.word.text.push(character),
                (Quote::None, '\'') => self.quote = Quote::Single,
                (Quote::None, '"') => self.quote = Quote::Double,
                (quote, '\\') => match characters.next_if(|next| quote == Quote::None || "$`\"\\\n".contains(*next)) {
                    Some('\n') => {}
                    escaped => self.word.text.push(escaped.unwrap_or('\\')),
                },
                (quote, '$') => {
                    let starts_expansion = |next: &char| {
                        next.is_alphanumeric()
                            || "_({[@*#?$!-".contains(*next)
                            || (quote == Quote::None && "'\"".contains(*next))
                    };
                    self.missed |= characters.peek().is_some_and(starts_expansion);
                    self.word.text.push('$');
                }
                (_, '`') | (Quote::None, '(' | ')' | '<' | '>' | ';' | '&' | '|' | ' ' | '\t' | '\n') => {
                    self.missed = true;
                    self.word.text.push(character);
                }
                (Quote::None, _) => self.push_unquoted(character),
                (Quote::Double, _) => self.word.text.push(character),
            }
        }
    }

    fn push_unquoted(&mut self, character: char) {
        let word = &mut self.word;
        match character {
            '*' | '?' | '[' | ']' => word.wildcards.push(word.text.len()),
            '{' => self.braces += 1,
            ',' | '.' if character == ',' || word.text.ends_with('.') => {
                self.listed_at = self.listed_at.max(self.braces)
            }
            '}' if self.listed_at >= self.braces.clamp(1, 2) => self.missed = true,
            '}' if self.braces > 1 => self.braces -= 1,
            _ => {}
        }
        word.text.push(character);
    }

    /// Adds text that is already its value.
    pub fn push_value(&mut self, value: &str) {
        self.missed |= self.quote != Quote::None;
        self.word.text.push_str(value);
    }

    /// Adds an expansion. `is_list` is for those that give several words even in quotes, such as `"$@"`.
    pub fn push_hole(&mut self, is_list: bool) {
        self.missed |= self.quote == Quote::Single;
        self.word.splits |= is_list || self.quote == Quote::None;
        self.word.text.push(HOLE);
    }

    /// Adds `$HOME` as `~` or `$PWD` as `.`, if it starts the word; else a hole.
    pub fn push_folder(&mut self, symbol: char, would_split: bool) {
        if !self.word.text.is_empty() || self.quote == Quote::Single || (would_split && self.quote == Quote::None) {
            return self.push_hole(false);
        }
        self.word.text.push(symbol);
        self.starts_with_folder = true;
    }

    /// The word, and whether all of it was understood.
    pub fn finish(mut self) -> (Word, bool) {
        let word = &mut self.word;
        if self.starts_with_folder || word.raw.starts_with('~') {
            let start = if self.starts_with_folder { &word.text } else { &word.raw };
            if start.len() > 1 && !start[1..].starts_with('/') {
                word.text.replace_range(..1, "\0");
            }
            word.in_home = word.text.starts_with('~');
        }
        (self.word, !self.missed && self.quote == Quote::None)
    }
}
