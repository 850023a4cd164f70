//! Redirects and heredocs.

use std::cell::OnceCell;
use std::mem;
use std::rc::Rc;

use super::{Parsed, Parser, Piece, Redirect, UNSUPPORTED, ends_word, is_blank};

pub(super) const UNCLEAR_END: &str = "a heredoc whose end is unclear";
const UNREAD: &str = "a redirect that is not analysed";
/// A longer operator comes before one that it starts with.
const OPERATORS: &[&str] = &["&>>", "&>", "<<<", "<<-", "<<", "<&", ">&", ">>", ">|", "<>", "<", ">"];

/// A heredoc whose body is still to come.
pub(super) struct Heredoc<'a> {
    delimiter: &'a str,
    is_quoted: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Vec<Piece<'a>>>>,
}

impl<'a> Parser<'a> {
    /// Adds the redirect that comes next, and returns whether there was one.
    pub(super) fn redirect(&mut self, redirects: &mut Vec<Redirect<'a>>) -> Parsed<bool> {
        let digits = self.rest().bytes().take_while(u8::is_ascii_digit).count();
        if !matches!(self.peek_at(digits), Some(b'<' | b'>' | b'&')) || self.is_at_process_substitution() {
            return Ok(false);
        }
        let after_digits = &self.rest()[digits..];
        let Some(&operator) = OPERATORS.iter().find(|operator| after_digits.starts_with(**operator)) else {
            return Ok(false);
        };
        // Only bash has descriptors of two digits, and only zsh takes a digit before `&>` for one.
        if digits > usize::from(!operator.starts_with('&')) || is_number_glob(after_digits) {
            return Err(UNREAD);
        }
        let descriptor = self.take(digits);
        self.at += operator.len();
        let is_joined = self.take_while(is_blank).is_empty();
        // To zsh, `>!` is an operator.
        if self.peek() == Some(b'#') || (is_joined && matches!(self.peek(), Some(b'!' | b'<' | b'>'))) {
            return Err(UNREAD);
        }
        redirects.push(match operator {
            "<<" | "<<-" => self.heredoc(operator == "<<-")?,
            "<<<" => Redirect::HereString(self.word()?),
            "<&" | ">&" if matches!(self.peek(), Some(b'0'..=b'9' | b'-')) && ends_word(self.peek_at(1)) => {
                self.at += 1;
                let is_input = operator == "<&" || descriptor == "0";
                (!matches!(self.peek(), Some(b'<' | b'>')))
                    .then_some(Redirect::Descriptor { is_input })
                    .ok_or(UNREAD)?
            }
            "<&" | ">&" => return Err(UNREAD),
            _ => Redirect::File { descriptor, operator, target: self.word()? },
        });
        Ok(true)
    }

    fn heredoc(&mut self, strips_tabs: bool) -> Parsed<Redirect<'a>> {
        let quote = ["'", "\"", "\\"].into_iter().find(|quote| self.eat(quote));
        let delimiter = self.take_while(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        let is_closed = quote.is_none_or(|quote| quote == "\\" || self.eat(quote));
        if !delimiter.starts_with(|first| first != '-') || !is_closed || !ends_word(self.peek()) {
            return Err(UNCLEAR_END);
        }
        let body = Rc::default();
        self.pending.push(Heredoc { delimiter, is_quoted: quote.is_some(), strips_tabs, body: Rc::clone(&body) });
        Ok(Redirect::Heredoc(body))
    }

    /// Reads the bodies that start here, after a line break.
    pub(super) fn heredoc_bodies(&mut self) -> Parsed<()> {
        for heredoc in mem::take(&mut self.pending) {
            let (body, mut pieces) = (self.heredoc_body(&heredoc)?, Vec::new());
            if self.is_in_substitution && escapes_in_old_bash(body) {
                return Err(UNCLEAR_END);
            }
            if !heredoc.is_quoted {
                let mut parser = Parser { is_in_substitution: true, ..Parser::new(body, self.depth) };
                parser.expanding_text(None, &mut pieces).map_err(|_| UNSUPPORTED)?;
            }
            heredoc.body.get_or_init(|| pieces);
        }
        Ok(())
    }

    fn heredoc_body(&mut self, heredoc: &Heredoc<'a>) -> Parsed<&'a str> {
        let (start, mut is_continued) = (self.at, false);
        while self.peek().is_some() {
            let (end, line) = (self.at, self.take_while(|byte| byte != b'\n'));
            let line = if heredoc.strips_tabs { line.trim_start_matches('\t') } else { line };
            self.eat("\n");
            if line == heredoc.delimiter {
                return (!is_continued).then(|| &self.text[start..end]).ok_or(UNCLEAR_END);
            }
            // Unless the delimiter is quoted, a backslash joins two lines, which might then spell it.
            is_continued = !heredoc.is_quoted && line.ends_with('\\');
            let may_spell_it = is_continued && heredoc.delimiter.starts_with(&line[..line.len() - 1]);
            // In a substitution, bash also ends a body at `EOF)`.
            if may_spell_it || (line.starts_with(heredoc.delimiter) && line.contains(')')) {
                return Err(UNCLEAR_END);
            }
        }
        // Every shell lets the end of the text close a body.
        (!self.is_in_substitution && !is_continued).then(|| &self.text[start..]).ok_or(UNCLEAR_END)
    }
}

/// Returns whether `text` starts with a glob for numbers, such as zsh's `<1-9>`.
fn is_number_glob(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let upper = text.strip_prefix('<').and_then(|range| range.trim_start_matches(is_digit).strip_prefix('-'));
    upper.is_some_and(|upper| upper.trim_start_matches(is_digit).starts_with('>'))
}

/// Bash 3, which macOS ships, finds the end of a substitution by counting brackets, even those in a heredoc's body.
/// Returns whether it would end within `body`, before text that could then run.
fn escapes_in_old_bash(body: &str) -> bool {
    let (mut bytes, mut quote, mut open) = (body.bytes(), None, 0_usize);
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            (Some(closing), _) if byte == closing => quote = None,
            (None | Some(b'"' | b'`'), b'\\') => drop(bytes.next()),
            (None, b'\'' | b'"' | b'`') => quote = Some(byte),
            (None, b'(') => open += 1,
            (None, b')') if open == 0 => return bytes.any(|later| b"$`\"".contains(&later)),
            (None, b')') => open -= 1,
            _ => {}
        }
    }
    false
}
