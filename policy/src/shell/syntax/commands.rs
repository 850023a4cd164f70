//! Lists, pipelines and commands.

use super::{Assigned, Assignment, Body, Command, Item, List, Pipeline, Redirect, Simple, Token};
use super::{Parsed, Parser, UNPARSED, UNSUPPORTED, ends_word, leading_name};

const LIST_ENDS: &[&str] = &["do", "done", "elif", "else", "esac", "fi", "then", "}"];
/// Where a program's name could stand, at least one shell reads each of these as syntax.
const RESERVED: &[&str] = &[
    "!", "]]", "case", "coproc", "end", "for", "foreach", "function", "if", "in", "repeat", "select", "until", "while",
];
/// A shell reads what follows one of these as the start of a command.
const PREFIXES: &[&str] = &["nocorrect", "time"];
const COMPARISONS: &[&str] = &["=", "==", "!=", "=~", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"];

/// Returns whether every shell takes `word` for a program's name, if it stands where one can.
fn is_program_name(word: &str) -> bool {
    // Bash reads `a[` on to a `]`, zsh runs `{ls}`, and both take `a=1` after `time` for an assignment.
    let after_name = word.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let is_syntax = word.starts_with('{') || after_name.starts_with(['[', '=']) || after_name.starts_with("+=");
    word == "[" || !(is_syntax || RESERVED.contains(&word) || LIST_ENDS.contains(&word))
}

impl<'a> Parser<'a> {
    /// Adds items until something comes that cannot start one.
    pub(super) fn items(&mut self, items: &mut List<'a>) -> Parsed<()> {
        loop {
            self.skip_lines()?;
            if matches!(self.peek(), None | Some(b')' | b';')) || LIST_ENDS.contains(&self.peek_keyword()) {
                return Ok(());
            }
            let pipelines = self.pipelines()?;
            // To zsh, `&!` is an operator.
            let is_background = self.peek_at(1) != Some(b'!') && self.eat("&");
            let is_ended = is_background || (!matches!(self.peek_at(1), Some(b';' | b'&' | b'|')) && self.eat(";"));
            self.skip_blanks()?;
            let ends_line = self.peek() == Some(b'\n');
            items.push(Item { pipelines, is_background, ends_line });
            if !is_ended && !ends_line {
                return if matches!(self.peek(), None | Some(b')')) || self.rest().starts_with(";;") {
                    Ok(())
                } else {
                    Err(UNSUPPORTED)
                };
            }
        }
    }

    pub(super) fn list(&mut self) -> Parsed<List<'a>> {
        let mut items = Vec::new();
        self.nested(|parser| parser.items(&mut items))?;
        Ok(items)
    }

    /// Reads a list that has at least one item.
    fn block(&mut self) -> Parsed<List<'a>> {
        Some(self.list()?).filter(|items| !items.is_empty()).ok_or(UNPARSED)
    }

    fn block_until(&mut self, keyword: &str) -> Parsed<List<'a>> {
        let items = self.block()?;
        self.expect_keyword(keyword)?;
        Ok(items)
    }

    fn pipelines(&mut self) -> Parsed<Vec<Pipeline<'a>>> {
        let mut pipelines = vec![self.pipeline(false)?];
        loop {
            let is_fallback = self.eat("||");
            if !is_fallback && !self.eat("&&") {
                return Ok(pipelines);
            }
            self.skip_lines()?;
            pipelines.push(self.pipeline(is_fallback)?);
        }
    }

    fn pipeline(&mut self, is_fallback: bool) -> Parsed<Pipeline<'a>> {
        let is_negated = self.eat("! ");
        self.skip_blanks()?;
        let mut stages = vec![self.command()?];
        while !self.rest().starts_with("||") && self.eat("|") {
            if let Some(stage) = stages.last_mut().filter(|_| self.eat("&")) {
                stage.redirects.push(Redirect::Descriptor { is_input: false });
            }
            self.skip_lines()?;
            stages.push(self.command()?);
        }
        Ok(Pipeline { is_fallback, is_negated, stages })
    }

    fn command(&mut self) -> Parsed<Command<'a>> {
        let body = if self.rest().starts_with("((") {
            // Dash reads this as two subshells.
            return Err("an arithmetic command");
        } else if self.eat("(") {
            let body = self.block()?;
            self.eat(")").then_some(Body::Subshell(body)).ok_or(UNPARSED)?
        } else if self.eat_keyword("{") {
            Body::Group(self.block_until("}")?)
        } else if self.eat_keyword("if") {
            self.conditional()?
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            Body::Loop { condition: self.block_until("do")?, body: self.block_until("done")? }
        } else if self.eat_keyword("for") {
            self.for_loop()?
        } else if self.eat_keyword("case") {
            self.case()?
        } else if self.eat_keyword("[[") {
            self.test()?
        } else {
            return self.function().transpose().unwrap_or_else(|| self.simple());
        };
        let mut redirects = Vec::new();
        self.skip_blanks()?;
        while self.redirect(&mut redirects)? {
            self.skip_blanks()?;
        }
        Ok(Command { body, redirects })
    }

    fn conditional(&mut self) -> Parsed<Body<'a>> {
        let mut branches = vec![(self.block_until("then")?, self.block()?)];
        while self.eat_keyword("elif") {
            branches.push((self.block_until("then")?, self.block()?));
        }
        let otherwise = if self.eat_keyword("else") { self.block()? } else { Vec::new() };
        self.expect_keyword("fi")?;
        Ok(Body::If(branches, otherwise))
    }

    fn for_loop(&mut self) -> Parsed<Body<'a>> {
        self.skip_blanks()?;
        let name = self.take(leading_name(self.rest()).len());
        let is_named = !name.is_empty() && self.peek() == Some(b' ');
        self.skip_blanks()?;
        if !is_named || !self.eat_keyword("in") {
            return Err(UNSUPPORTED);
        }
        let words = self.words()?;
        if !self.eat(";") && self.peek() != Some(b'\n') {
            return Err(UNSUPPORTED);
        }
        self.skip_lines()?;
        self.eat_keyword("do").then_some(()).ok_or(UNSUPPORTED)?;
        Ok(Body::For { name, words, body: self.block_until("done")? })
    }

    /// Reads words up to an operator or the end of the line.
    fn words(&mut self) -> Parsed<Vec<Token<'a>>> {
        let mut words = Vec::new();
        self.skip_blanks()?;
        while !ends_word(self.peek()) {
            words.push(self.word()?);
            self.skip_blanks()?;
        }
        Ok(words)
    }

    fn next_word(&mut self) -> Parsed<Token<'a>> {
        self.skip_blanks()?;
        let word = self.word()?;
        self.skip_blanks()?;
        Ok(word)
    }

    fn case(&mut self) -> Parsed<Body<'a>> {
        // Bash 3 takes the bracket after a pattern for the end of the substitution.
        if self.is_in_substitution {
            return Err(UNSUPPORTED);
        }
        let (mut words, mut branches) = (vec![self.next_word()?], Vec::new());
        self.skip_lines()?;
        self.expect_keyword("in")?;
        self.skip_lines()?;
        while !self.eat_keyword("esac") {
            words.push(self.next_word()?);
            while self.eat("|") {
                words.push(self.next_word()?);
            }
            self.eat(")").then_some(()).ok_or(UNSUPPORTED)?;
            branches.push(self.list()?);
            if !self.eat(";;") && self.peek_keyword() != "esac" {
                return Err(UNSUPPORTED);
            }
            self.skip_lines()?;
        }
        Ok(Body::Case(words, branches))
    }

    /// Dash has no `[[`. It fails to find a program of that name, and then runs whatever follows a `||` in the test.
    /// So from there on, each term must start with a flag, which names no program.
    fn test(&mut self) -> Parsed<Body<'a>> {
        let plain = |raw| Token { raw, pieces: Vec::new() };
        let is_flag = |word: &Token<'_>| matches!(word.raw.as_bytes(), [b'-', letter] if letter.is_ascii_alphabetic());
        let (mut words, mut is_run_by_dash) = (vec![plain("[[")], false);
        loop {
            let mut term = self.words()?;
            let is_last = term.pop_if(|word| word.raw == "]]").is_some();
            let is_negated = !is_run_by_dash && term.first().is_some_and(|word| word.raw == "!");
            let is_known = match &term[usize::from(is_negated)..] {
                [flag, _] => is_flag(flag),
                [left, operator, _] => !is_run_by_dash && !is_flag(left) && COMPARISONS.contains(&operator.raw),
                _ => false,
            };
            if !is_known || term.iter().any(|word| word.raw == "]]") {
                return Err(UNSUPPORTED);
            }
            words.append(&mut term);
            if is_last {
                words.push(plain("]]"));
                return Ok(Body::Test(words));
            }
            let operator = ["&&", "||"].into_iter().find(|operator| self.eat(operator)).ok_or(UNSUPPORTED)?;
            is_run_by_dash |= operator == "||";
            words.push(plain(operator));
        }
    }

    /// Reads `name() { … }`, if that comes next.
    fn function(&mut self) -> Parsed<Option<Command<'a>>> {
        let name = leading_name(self.rest());
        let Some(after) = self.rest()[name.len()..].trim_start_matches(' ').strip_prefix("()") else { return Ok(None) };
        self.at = self.text.len() - after.len();
        self.skip_lines()?;
        if name.is_empty() || !is_program_name(name) || PREFIXES.contains(&name) || self.peek_keyword() != "{" {
            return Err(UNSUPPORTED);
        }
        let body = Body::Function(Box::new(self.command()?));
        Ok(Some(Command { body, redirects: Vec::new() }))
    }

    fn simple(&mut self) -> Parsed<Command<'a>> {
        let mut simple = Simple { assignments: Vec::new(), words: Vec::new(), is_single_spaced: true };
        let (mut redirects, mut wants_program, mut last_end) = (Vec::new(), true, None);
        let mut has_ended_in_dash = false;
        loop {
            self.skip_blanks()?;
            let start = self.at;
            if self.redirect(&mut redirects)? {
                has_ended_in_dash |= matches!(redirects.last(), Some(Redirect::File { operator: "&>" | "&>>", .. }));
                continue;
            }
            if ends_word(self.peek()) && !self.is_at_process_substitution() {
                break;
            } else if has_ended_in_dash {
                return Err("words after `&>`, which dash would run as a command");
            }
            if let Some(assignment) = if simple.words.is_empty() { self.assignment()? } else { None } {
                simple.assignments.push(assignment);
            } else {
                let word = self.word()?;
                if wants_program && !is_program_name(word.raw) {
                    return Err(UNSUPPORTED);
                }
                wants_program &=
                    PREFIXES.contains(&word.raw) || (!simple.words.is_empty() && word.raw.starts_with('-'));
                simple.words.push(word);
            }
            simple.is_single_spaced &= last_end.is_none_or(|end| &self.text[end..start] == " ");
            last_end = Some(self.at);
        }
        match self.peek() {
            Some(b'(') => Err(UNSUPPORTED),
            _ if last_end.is_none() && redirects.is_empty() => Err(UNPARSED),
            _ => Ok(Command { body: Body::Simple(simple), redirects }),
        }
    }

    /// Reads an assignment, if one comes next. Dash takes `a+=b` for a program, so only arrays may be added to.
    fn assignment(&mut self) -> Parsed<Option<Assignment<'a>>> {
        let (start, name) = (self.at, leading_name(self.rest()));
        let operator = ["=(", "+=(", "="].into_iter().find(|own| self.rest()[name.len()..].starts_with(own));
        let Some(operator) = operator.filter(|_| !name.is_empty()) else { return Ok(None) };
        self.at += name.len() + operator.len();
        let value = if operator == "=" { Assigned::Text(self.value()?) } else { Assigned::Array(self.elements()?) };
        Ok(Some(Assignment { raw: &self.text[start..self.at], name, value }))
    }

    fn elements(&mut self) -> Parsed<Vec<Token<'a>>> {
        let mut elements = self.words()?;
        while self.pending.is_empty() && self.eat("\n") {
            elements.append(&mut self.words()?);
        }
        // A shell evaluates the subscript in `[i]=a`.
        let is_plain = self.eat(")") && ends_word(self.peek()) && !elements.iter().any(|word| word.raw.contains('['));
        is_plain.then_some(elements).ok_or(UNSUPPORTED)
    }
}
