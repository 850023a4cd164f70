//! Words, with their quotes and braces.

use super::{Expansion, Parsed, Parser, Piece, Token, UNPARSED, UNSUPPORTED, ends_word};

const UNREAD_BRACES: &str = "braces that are not a plain list";

/// Returns whether an unquoted `byte` stands for itself, or is a wildcard.
fn is_bare(byte: u8) -> bool {
    !ends_word(Some(byte)) && !byte.is_ascii_control() && !b"'\"\\$`{}".contains(&byte)
}

impl<'a> Parser<'a> {
    pub(super) fn is_at_process_substitution(&self) -> bool {
        matches!(self.peek(), Some(b'<' | b'>')) && self.peek_at(1) == Some(b'(')
    }

    /// Reads a word, which must come next.
    pub(super) fn word(&mut self) -> Parsed<Token<'a>> {
        let start = self.at;
        if self.is_at_process_substitution() {
            self.at += 2;
            let pieces =
                vec![Piece::Expansion { expansion: Expansion::Process(self.substitution()?), is_quoted: true }];
            let is_whole = ends_word(self.peek()) && !matches!(self.peek(), Some(b'(' | b'<' | b'>'));
            return is_whole.then(|| Token { raw: &self.text[start..self.at], pieces }).ok_or(UNSUPPORTED);
        }
        Some(self.value()?).filter(|word| !word.raw.is_empty()).ok_or(UNSUPPORTED)
    }

    /// Reads a word that may be empty, as the value of an assignment may.
    pub(super) fn value(&mut self) -> Parsed<Token<'a>> {
        let (start, mut pieces) = (self.at, Vec::new());
        loop {
            let bare = self.take_while(is_bare);
            // On macOS, bash takes some of these for blanks.
            if !bare.is_ascii() && bare.contains(char::is_whitespace) {
                return Err("an unusual blank");
            }
            let is_last = ends_word(self.peek()) || self.is_at_continuation();
            if !(bare.is_empty() || is_last && pieces.is_empty()) {
                pieces.push(Piece::Bare(bare));
            }
            if is_last {
                break;
            }
            self.piece(&mut pieces)?;
        }
        let raw = &self.text[start..self.at];
        // Zsh reads `a(…)` as a glob that can run code.
        let is_joined = self.peek() == Some(b'(') || self.is_at_process_substitution();
        // Bash reads `{name}>file` as an assignment, and zsh does so even with blanks after the brace.
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let names_descriptor = raw.strip_prefix('{').is_some_and(|rest| {
            matches!(self.peek(), Some(b'<' | b'>')) || rest.strip_suffix('}').is_some_and(is_name)
        });
        // Zsh replaces `=ls` with the program's path.
        let names_program = raw.strip_prefix('=').is_some_and(|name| !name.is_empty() && !name.starts_with(['=', '~']));
        if is_joined || names_descriptor || names_program { Err(UNSUPPORTED) } else { Ok(Token { raw, pieces }) }
    }

    /// Reads whatever interrupts the unquoted text of a word.
    fn piece(&mut self, pieces: &mut Vec<Piece<'a>>) -> Parsed<()> {
        if self.eat("'") {
            pieces.push(Piece::Quoted(self.take_while(|byte| byte != b'\'')));
            self.eat("'").then_some(()).ok_or(UNPARSED)
        } else if self.eat("\"") {
            pieces.push(Piece::Quoted(""));
            self.expanding_text(Some(b'"'), pieces)?;
            self.eat("\"").then_some(()).ok_or(UNPARSED)
        } else if self.eat("\\") {
            let escaped = self.rest().chars().next().filter(|next| *next != '\n').ok_or(UNSUPPORTED)?;
            pieces.push(Piece::Quoted(self.take(escaped.len_utf8())));
            Ok(())
        } else {
            match self.peek() {
                Some(b'$' | b'`') => self.expansion(false, pieces),
                Some(b'{') => self.braces().map(|piece| pieces.push(piece)),
                Some(b'}') => Err(UNREAD_BRACES),
                _ => Err("a control character"),
            }
        }
    }

    /// Reads the inside of double quotes up to `end`, or a heredoc's body if there is no `end`.
    pub(super) fn expanding_text(&mut self, end: Option<u8>, pieces: &mut Vec<Piece<'a>>) -> Parsed<()> {
        loop {
            let text = self.take_while(|byte| !matches!(byte, b'\\' | b'$' | b'`') && Some(byte) != end);
            pieces.extend((!text.is_empty()).then_some(Piece::Quoted(text)));
            let start = self.at;
            match (self.peek(), self.peek_at(1)) {
                (Some(b'\\'), Some(b'\n')) => self.at += 2,
                (Some(b'\\'), next) => {
                    self.at += usize::from(matches!(next, Some(b'\\' | b'$' | b'`')) || (next == end && end.is_some()));
                    pieces.push(Piece::Quoted(self.take(1)));
                }
                (Some(b'$' | b'`'), _) => {
                    self.expansion(true, pieces)?;
                    // Dash does not look for the end of a heredoc while it reads a substitution.
                    if end.is_none() && self.text[start..self.at].contains('\n') {
                        return Err(UNSUPPORTED);
                    }
                }
                _ => return Ok(()),
            }
        }
    }

    /// Reads `{a,b}`, `{1..5}`, or braces that no shell expands, such as those of `HEAD@{1}`.
    fn braces(&mut self) -> Parsed<Piece<'a>> {
        let start = self.at;
        self.at += 1;
        let inside = self.take_while(is_bare);
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if !self.eat("}") || inside.contains(char::is_whitespace) {
            Err(UNREAD_BRACES)
        } else if inside.contains(',') {
            (!inside.contains(['~', '=', '[', ']'])).then_some(Piece::Alternatives(inside)).ok_or(UNREAD_BRACES)
        } else if inside.contains("..") {
            inside.split("..").all(is_digits).then_some(Piece::Range).ok_or(UNREAD_BRACES)
        } else {
            Ok(Piece::Bare(&self.text[start..self.at]))
        }
    }
}
