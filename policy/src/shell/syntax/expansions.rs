//! Whatever starts with `$` or a backtick.

use std::mem;

use super::{Expansion, List, Parsed, Parser, Piece, UNPARSED, is_blank, leading_name};

const UNREAD: &str = "an expansion that is not analysed";
/// These only choose, trim or replace text. Other operators assign to the variable, or evaluate its value.
const OPERATORS: &[&str] = &[":-", ":+", ":?", "-", "+", "?", "#", "%", "/", "^", ","];

/// Stands for text on which the shells disagree.
fn unknown_text<'a>() -> Expansion<'a> {
    Expansion::Derived { names: Vec::new(), is_list: false }
}

impl<'a> Parser<'a> {
    /// Reads what the `$` or the backtick that comes next begins.
    pub(super) fn expansion(&mut self, is_quoted: bool, pieces: &mut Vec<Piece<'a>>) -> Parsed<()> {
        let expansion = if self.eat("`") {
            self.backticks(is_quoted)?
        } else if !is_quoted && self.eat("$'") {
            return self.escaped_text(pieces);
        } else if self.is_at_plain_dollar(is_quoted) {
            pieces.push(Piece::Quoted(self.take(1)));
            return Ok(());
        } else {
            self.dollar(is_quoted)?
        };
        pieces.push(Piece::Expansion { expansion, is_quoted });
        Ok(())
    }

    fn is_at_plain_dollar(&self, is_quoted: bool) -> bool {
        match self.peek_at(1) {
            Some(b'"' | b'\'') => is_quoted,
            Some(b'\\') => self.peek_at(2) != Some(b'\n'),
            next => next.is_none_or(|byte| b" \t\n/|).,:;%&<>]}`".contains(&byte)),
        }
    }

    fn dollar(&mut self, is_quoted: bool) -> Parsed<Expansion<'a>> {
        if self.eat("$((") {
            self.nested(Self::arithmetic)
        } else if self.eat("$(") {
            self.substitution().map(Expansion::Command)
        } else if self.eat("${") {
            self.nested(|parser| parser.braced(is_quoted))
        } else {
            self.at += 1;
            self.unbraced(is_quoted)
        }
    }

    fn parameter(&mut self) -> Parsed<&'a str> {
        match self.peek() {
            Some(b'0'..=b'9') => Ok(self.take_while(|byte| byte.is_ascii_digit())),
            Some(b'@' | b'*' | b'?' | b'#' | b'$' | b'!') => Ok(self.take(1)),
            _ => Some(self.take(leading_name(self.rest()).len())).filter(|name| !name.is_empty()).ok_or(UNREAD),
        }
    }

    /// Without braces the shells disagree on where a name ends. Zsh goes on into `$a[1]`, `$a:h`, `$aé` and `$#a`, and
    /// bash into `$a{b,c}`.
    fn unbraced(&mut self, is_quoted: bool) -> Parsed<Expansion<'a>> {
        let name = self.parameter()?;
        let goes_on = match (self.peek(), self.peek_at(1)) {
            (Some(b':'), Some(modifier)) => b"&AFPQSWacefghlqrstuwx\\".contains(&modifier),
            (Some(b'['), _) | (Some(b'\\'), Some(b'\n')) => true,
            (Some(b'{'), _) if !is_quoted => true,
            (Some(b'\'' | b'"' | b'(' | b'{'), _) if name == "$" => self.peek() != Some(b'"') || !is_quoted,
            (Some(next), _) => !next.is_ascii() || (name == "#" && !b" \t\n\";)]".contains(&next)),
            (None, _) => false,
        };
        if goes_on { Err(UNREAD) } else { Ok(Expansion::Variable(name)) }
    }

    /// Reads what follows `${`.
    fn braced(&mut self, is_quoted: bool) -> Parsed<Expansion<'a>> {
        let is_length = self.eat("#");
        let name = self.parameter()?;
        let is_ordinary = !name.starts_with(['#', '!', '$']);
        let subscript =
            if self.eat("[") { self.take_while(|byte| byte.is_ascii_digit() || b"@*".contains(&byte)) } else { "" };
        let is_closed = !self.text[..self.at].ends_with('[') && (subscript.is_empty() || self.eat("]"));
        if !is_ordinary || !is_closed {
            return Err(UNREAD);
        } else if is_length {
            return self.eat("}").then_some(Expansion::Length(name)).ok_or(UNREAD);
        } else if subscript.is_empty() && self.eat("}") {
            return Ok(Expansion::Variable(name));
        }
        let mut names = vec![name];
        if OPERATORS.iter().any(|operator| self.eat(operator)) {
            self.operand(is_quoted, &mut names)?;
        } else if self.eat(":") {
            self.take_while(|byte| byte.is_ascii_digit() || b": -".contains(&byte));
        }
        let is_list = subscript == "@" || names.contains(&"@");
        self.eat("}").then_some(Expansion::Derived { names, is_list }).ok_or(UNREAD)
    }

    /// Reads the text after an operator such as `:-`, and adds the variables in it to `names`.
    fn operand(&mut self, is_quoted: bool, names: &mut Vec<&'a str>) -> Parsed<()> {
        loop {
            self.take_while(|byte| !byte.is_ascii_control() && !b"$`'\"\\(){}<>;&|".contains(&byte));
            if self.peek() != Some(b'$') {
                return Ok(());
            }
            match self.dollar(is_quoted)? {
                Expansion::Variable(name) => names.push(name),
                Expansion::Derived { names: mut more, is_list: false } => names.append(&mut more),
                _ => return Err(UNREAD),
            }
        }
    }

    /// Reads what follows `$((`. With no quote, bracket or `#` in it, every shell finds the same end.
    fn arithmetic(&mut self) -> Parsed<Expansion<'a>> {
        let (start, mut operands, mut open) = (self.at, Vec::new(), 0_usize);
        loop {
            self.take_while(|byte| is_blank(byte) || b"+-*/%<>=!&|^?:,".contains(&byte));
            match self.peek() {
                Some(b'(') => {
                    open += 1;
                    self.at += 1;
                    continue;
                }
                Some(b')') if open > 0 => {
                    open -= 1;
                    self.at += 1;
                }
                Some(b')') => break,
                Some(b'0'..=b'9') => drop(self.take_while(|byte| byte.is_ascii_digit())),
                Some(b'$') => operands.push(self.dollar(true)?),
                _ if leading_name(self.rest()).is_empty() => return Err(UNREAD),
                _ => operands.push(Expansion::Variable(self.parameter()?)),
            }
            // Two operands side by side would make another name, and zsh reads `a(…)` as a call.
            if self.peek().is_some_and(|next| next.is_ascii_alphanumeric() || b"_$(".contains(&next)) {
                return Err(UNREAD);
            }
        }
        let assigns = ["=", "++", "--"].iter().any(|operator| self.text[start..self.at].contains(operator));
        self.eat("))").then_some(Expansion::Arithmetic { operands, assigns }).ok_or(UNREAD)
    }

    /// Reads the commands after `$(` or `<(`, and the closing bracket.
    pub(super) fn substitution(&mut self) -> Parsed<List<'a>> {
        let (start, outer) = (self.at, mem::take(&mut self.pending));
        let was_inside = mem::replace(&mut self.is_in_substitution, true);
        let items = self.list()?;
        self.is_in_substitution = was_inside;
        // The shells disagree on where the body is of a heredoc that is open on one side of the bracket.
        let spans_lines = !outer.is_empty() && self.text[start..self.at].contains('\n');
        if !mem::replace(&mut self.pending, outer).is_empty() || spans_lines {
            return Err(super::redirects::UNCLEAR_END);
        }
        self.eat(")").then_some(items).ok_or(UNPARSED)
    }

    /// Between backticks, a backslash is read twice and no quote hides the closing backtick.
    fn backticks(&mut self, is_quoted: bool) -> Parsed<Expansion<'a>> {
        let inside = self.take_while(|byte| byte != b'`');
        if inside.contains('\\') || inside.contains("<<") || (is_quoted && inside.contains('"')) || !self.eat("`") {
            return Err(UNREAD);
        }
        let mut items = Vec::new();
        self.nested(|parser| Parser::new(inside, parser.depth).whole(&mut items)).map_err(|_| UNREAD)?;
        Ok(Expansion::Command(items))
    }

    /// Reads what follows `$'`. Dash keeps the `$` and the backslashes, so `\'` would end the text there.
    fn escaped_text(&mut self, pieces: &mut Vec<Piece<'a>>) -> Parsed<()> {
        let inside = self.take_while(|byte| byte != b'\'');
        if inside.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
            return Err(UNREAD);
        }
        pieces.push(match inside {
            r"\n" => Piece::Escaped('\n'),
            r"\r" => Piece::Escaped('\r'),
            r"\t" => Piece::Escaped('\t'),
            _ => Piece::Expansion { expansion: unknown_text(), is_quoted: true },
        });
        self.eat("'").then_some(()).ok_or(UNPARSED)
    }
}
