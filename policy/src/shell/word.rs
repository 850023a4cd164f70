//! One shell word, with its quoting removed.

use std::path::{Path, PathBuf};

use crate::SYSTEM;
use crate::rules::{HOLE, Wildcard};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    /// Its holes stand for numbers, and the rest of it is digits.
    pub(super) is_number: bool,
    /// Its wildcards came from a loop's variable, so it stands for one match and not for all of them.
    pub(super) is_one_match: bool,
    /// Text was added to that match, so it may name a file that the glob would not find yet.
    pub(super) extends_match: bool,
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

    pub(super) fn push_unquoted(&mut self, text: &str) {
        let wildcards = text.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'*' | b'?' | b'[' | b']'));
        self.wildcards.extend(wildcards.map(|(at, _)| self.text.len() + at));
        self.text.push_str(text);
    }

    /// Returns whether its text needs no quotes.
    pub(super) fn is_plain(&self) -> bool {
        !self.text.is_empty() && self.text.chars().all(|c| c.is_alphanumeric() || "+,-./:@_".contains(c))
    }

    /// Returns its value, as a person would write it in a command.
    pub(super) fn spelling(&self) -> String {
        match self.is_plain() || self.is_glob() || self.in_home {
            true => self.text.clone(),
            false => format!("'{}'", self.text.replace('\'', r"'\''")),
        }
    }

    pub(super) fn is_numeric(&self) -> bool {
        let digits = self.text.strip_prefix('-').unwrap_or(&self.text);
        self.is_number
            || (digits.starts_with(|c: char| c.is_ascii_digit())
                && digits.chars().all(|c| c.is_ascii_digit() || c == '.'))
    }

    /// Returns whether a program may get it as more or fewer words than one.
    pub(super) fn may_be_several(&self) -> bool {
        self.splits || (self.is_glob() && !self.is_one_match)
    }

    /// Returns whether, as a script's name, it may stand for text that is made while the command runs.
    pub(super) fn may_be_stream(&self) -> bool {
        let outline = self.outline();
        let name = outline.rsplit('/').next().unwrap_or_default();
        let is_descriptor = name.bytes().all(|byte| byte.is_ascii_digit()) || name.starts_with("std") || name == "pipe";
        self.may_be_several() || name.contains(HOLE) || name == "-" || (is_descriptor && !name.contains('.'))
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
