//! The strict reader: a parser for the part of the shell language that bash, zsh and dash read alike.
//!
//! It accounts for every byte, and stops at the first one that its grammar has no place for. The shells differ on a few
//! constructs that it does accept, such as `&>` and `{a,b}`. The tree marks those, and the walk follows each reading.

mod commands;
mod expansions;
mod redirects;
mod tree;
mod words;

pub(super) use tree::*;

use crate::limits;

/// The cause that is given for text that no shell would run.
pub const UNPARSED: &str = "text that does not parse";
const UNSUPPORTED: &str = "syntax that is not analysed";

/// The error completes the sentence "the command has …".
type Parsed<T> = Result<T, &'static str>;

/// Returns the commands that come before anything is refused, and the cause of the refusal if there is one.
///
/// `depth` counts the constructs that `text` is nested in already.
pub(super) fn parse(text: &str, depth: usize) -> (List<'_>, Option<&'static str>) {
    // Bash marks quoted text with two of these bytes, and can be made to misread them.
    if text.bytes().any(|byte| matches!(byte, 0 | 1 | 0x7f)) {
        return (Vec::new(), Some("a control character"));
    }
    let mut items = Vec::new();
    let refusal = Parser::new(text, depth).whole(&mut items).err();
    (items, refusal)
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    /// The heredocs whose bodies start after the next line break.
    pending: Vec<redirects::Heredoc<'a>>,
    is_in_substitution: bool,
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Returns whether an unquoted `byte` ends a word. `None` is the end of the text.
fn ends_word(byte: Option<u8>) -> bool {
    byte.is_none_or(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')'))
}

/// Returns the variable name that `text` starts with, which may be empty.
pub(super) fn leading_name(text: &str) -> &str {
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    if text.starts_with(|first: char| first.is_ascii_digit()) { "" } else { &text[..length] }
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, depth: usize) -> Self {
        Self { text, at: 0, depth, pending: Vec::new(), is_in_substitution: false }
    }

    fn whole(&mut self, items: &mut List<'a>) -> Parsed<()> {
        self.items(items)?;
        match self.peek() {
            Some(_) => Err(UNPARSED),
            None if self.pending.is_empty() => Ok(()),
            None => Err(redirects::UNCLEAR_END),
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    fn peek_at(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + ahead).copied()
    }

    fn eat(&mut self, expected: &str) -> bool {
        let is_next = self.rest().starts_with(expected);
        self.at += if is_next { expected.len() } else { 0 };
        is_next
    }

    fn take(&mut self, length: usize) -> &'a str {
        self.at += length;
        &self.text[self.at - length..self.at]
    }

    /// `accepts` must say the same of every byte that is not ASCII, so that no character is cut in two.
    fn take_while(&mut self, accepts: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest().bytes().take_while(|byte| accepts(*byte)).count())
    }

    /// Returns whether a backslash and a line break come next, and then a blank. Without the blank they could join two
    /// halves of a word or of an operator.
    fn is_at_continuation(&self) -> bool {
        self.rest().starts_with("\\\n") && self.peek_at(2).is_some_and(is_blank)
    }

    /// Returns whether a line starts here or a blank comes before. In a word, that blank may be an escaped one.
    fn is_after_blank(&self) -> bool {
        self.at == 0 || self.text[..self.at].ends_with([' ', '\t', '\n'])
    }

    /// Skips blanks and a comment, up to the end of the line.
    fn skip_blanks(&mut self) -> Parsed<()> {
        self.take_while(is_blank);
        while self.is_at_continuation() || (self.is_after_blank() && self.rest().starts_with("\\\n")) {
            self.at += 2;
            self.take_while(is_blank);
        }
        if self.peek() == Some(b'#') {
            let comment = self.take_while(|byte| byte != b'\n');
            // Bash 3 looks for the end of a substitution with no regard to comments.
            if self.is_in_substitution && comment.contains(['(', ')', '\'', '"', '`', '\\']) {
                return Err("a comment in a substitution");
            }
        }
        Ok(())
    }

    /// Skips blanks, comments and line breaks, and reads the heredoc bodies between them.
    fn skip_lines(&mut self) -> Parsed<()> {
        self.skip_blanks()?;
        while self.eat("\n") {
            self.heredoc_bodies()?;
            self.skip_blanks()?;
        }
        Ok(())
    }

    /// Returns the next word if it is short enough to be a reserved one.
    fn peek_keyword(&self) -> &'a str {
        let length = (0..10).find(|&ahead| ends_word(self.peek_at(ahead))).unwrap_or(0);
        &self.rest()[..length]
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.peek_keyword() == keyword && self.eat(keyword)
    }

    fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        self.eat_keyword(keyword).then_some(()).ok_or(UNPARSED)
    }

    /// Every recursion goes through here, so the stack that parsing and walking need is bounded.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::SHELL_NESTING {
            return Err("text that is too deeply nested");
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
