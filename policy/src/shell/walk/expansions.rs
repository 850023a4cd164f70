//! Turns written words into the words that a program gets, and walks the commands in their substitutions.

use std::mem;

use super::Walker;
use super::state::Value;
use crate::shell::syntax::{Body, Command, Expansion, List, Piece, Redirect, Token};
use crate::shell::{HOLE, Word, variables};
use crate::{SYSTEM, limits};

/// What `<(…)` becomes: a name for a pipe.
pub(super) const PIPE: &str = "/dev/fd/pipe";
/// Without quotes, bash splits or globs a value that holds one of these, and zsh does not.
const UNSAFE_UNQUOTED: [char; 9] = [' ', '\t', '\n', '*', '?', '[', ']', '\\', '('];

/// A word that is being put together.
#[derive(Default)]
struct Draft {
    word: Word,
    /// The word is there even if it is empty.
    has_quotes: bool,
    /// The value of one of the line's own variables is in it.
    has_value: bool,
    /// The length of the text that stands for a glob's match, if it has any.
    matched: Option<usize>,
    matched_wildcards: usize,
    has_text_hole: bool,
}

impl Draft {
    fn push_hole(&mut self, splits: bool) {
        self.push_number(splits);
        self.has_text_hole = true;
    }

    fn push_number(&mut self, splits: bool) {
        self.word.text.push(HOLE);
        self.word.splits |= splits;
    }

    fn push_value(&mut self, value: &Word, is_quoted: bool) {
        let is_misplaced = value.in_home && !self.word.text.is_empty();
        if is_misplaced || (!is_quoted && value.text.contains(UNSAFE_UNQUOTED)) {
            return self.push_hole(!is_quoted);
        }
        let word = &mut self.word;
        if value.is_glob() {
            word.wildcards.extend(value.wildcards.iter().map(|at| word.text.len() + at));
            self.matched.get_or_insert(value.text.len());
            self.matched_wildcards += value.wildcards.len();
        }
        word.in_home |= value.in_home;
        word.text.push_str(&value.text);
    }

    fn finish(mut self, raw: &str) -> Word {
        let word = &mut self.word;
        // `~name` is another user's home, and `${HOME}x` is no path below this one.
        if word.in_home && word.text.len() > 1 && !word.text[1..].starts_with('/') {
            word.text.replace_range(..1, "\0");
            (word.in_home, self.has_text_hole) = (false, true);
        }
        word.is_one_match = self.matched.is_some() && word.wildcards.len() == self.matched_wildcards;
        word.extends_match = self.matched.is_some_and(|length| length < word.text.len());
        word.is_number = word.has_hole()
            && !self.has_text_hole
            && word.text.bytes().all(|byte| byte.is_ascii_digit() || char::from(byte) == HOLE);
        // Rules are then tested against the value, which says more than the variable's name does.
        word.raw = if self.has_value && !word.has_hole() { word.spelling() } else { raw.to_owned() };
        self.word
    }
}

impl Walker<'_> {
    /// Adds the words that an argument becomes in bash and zsh.
    pub(super) fn add_words(&mut self, token: &Token<'_>, words: &mut Vec<Word>) {
        if !token.has_alternatives() {
            let draft = self.draft(token, 0, false);
            if draft.has_quotes || !draft.word.text.is_empty() {
                words.push(draft.finish(token.raw));
            }
            return;
        }
        self.script.mark_opaque("a brace expansion");
        let count = token.pieces.iter().map(alternatives).fold(1, usize::saturating_mul);
        if count > limits::SHELL_ROUNDS {
            return words.push(Word { text: HOLE.into(), wildcards: Vec::new(), splits: true, ..self.word(token) });
        }
        for choice in 1..=count {
            let mut word = self.draft(token, choice, false).finish(token.raw);
            // Only zsh keeps an empty word. After braces, a shell also expands a `~` or `=` that then comes first.
            if word.text.is_empty() || (!word.in_home && word.text.starts_with(['~', '='])) {
                self.script.mark_unknown("braces that the shells expand in different ways");
            }
            word.raw = if word.has_hole() { word.raw } else { word.spelling() };
            words.push(word);
        }
    }

    /// Returns the one word that `token` is in dash, which does not expand braces.
    pub(super) fn word(&mut self, token: &Token<'_>) -> Word {
        self.draft(token, 0, false).finish(token.raw)
    }

    /// Returns what `token` is where a shell neither splits nor globs, as in an assignment.
    pub(super) fn text(&mut self, token: &Token<'_>) -> Word {
        let mut draft = self.draft(token, 0, true);
        // There, a shell also expands a `~` or `=` after a colon.
        if token.raw.contains(":~") || token.raw.contains(":=") {
            draft.word.text = HOLE.into();
            (draft.word.wildcards, draft.word.in_home, draft.has_text_hole) = (Vec::new(), false, true);
        }
        draft.finish(token.raw)
    }

    /// `choice` counts from 1 through the combinations of the token's alternatives. With 0, their braces stay.
    fn draft(&mut self, token: &Token<'_>, choice: usize, is_text: bool) -> Draft {
        let mut draft = Draft::default();
        if !self.spend(0, token.raw.len()) {
            draft.push_hole(true);
            return draft;
        }
        draft.word.text.reserve(token.raw.len());
        let push_bare =
            |word: &mut Word, text| if is_text { word.text.push_str(text) } else { word.push_unquoted(text) };
        if token.pieces.is_empty() {
            push_bare(&mut draft.word, token.raw);
        }
        let mut stride: usize = token.pieces.iter().filter(|_| choice > 0).map(alternatives).product();
        for piece in &token.pieces {
            match piece {
                Piece::Bare(text) => push_bare(&mut draft.word, text),
                Piece::Quoted(text) => {
                    draft.has_quotes = true;
                    draft.word.text.push_str(text);
                }
                Piece::Escaped(character) => {
                    (draft.has_quotes, self.has_escapes) = (true, true);
                    draft.word.text.push(*character);
                }
                Piece::Alternatives(list) if choice > 0 => {
                    stride /= alternatives(piece);
                    let chosen = list.split(',').nth((choice - 1) / stride % alternatives(piece));
                    push_bare(&mut draft.word, chosen.unwrap_or_default());
                }
                Piece::Alternatives(list) => {
                    ["{", list, "}"].into_iter().for_each(|text| push_bare(&mut draft.word, text))
                }
                Piece::Range if is_text => draft.push_hole(false),
                Piece::Range => draft.push_number(true),
                Piece::Expansion { expansion, is_quoted } => self.expand(expansion, *is_quoted || is_text, &mut draft),
            }
        }
        // Zsh still expands a `~` or `=` after empty quotes or an empty variable, and bash leaves `~"/a"` as it is.
        let may_lead = |sign| {
            let is_bare = |piece: &Piece<'_>| matches!(piece, Piece::Bare(text) if text.starts_with(sign));
            draft.word.text.starts_with(sign) && token.pieces.iter().skip(1).any(is_bare)
        };
        if (token.raw == "~" || token.raw.starts_with("~/")) && !self.scope.has_other_home {
            draft.word.in_home = true;
        } else if token.raw.starts_with('~') || may_lead('~') {
            draft.word.text.replace_range(..1, "\0");
            (draft.word.in_home, draft.has_text_hole) = (false, true);
        } else if !token.raw.starts_with('=') && may_lead('=') {
            self.script.mark_unknown("a word that zsh may replace with a program's path");
        }
        // Zsh stops at a glob that matches nothing, and at a `~name` or `=name` that it cannot find.
        let is_pattern = !draft.word.wildcards.is_empty() && !matches!(token.raw, "[" | "]");
        if is_pattern || (token.raw.starts_with(['=', '~']) && token.raw.len() > 1 && !draft.word.in_home) {
            self.may_abort();
        }
        self.spend(0, draft.word.text.len().saturating_sub(token.raw.len()));
        draft
    }

    /// Walks the substitutions in a heredoc's body.
    pub(super) fn pieces(&mut self, pieces: &[Piece<'_>]) {
        if !self.spend(0, pieces.len()) {
            return;
        }
        for piece in pieces {
            if let Piece::Expansion { expansion, .. } = piece {
                self.expand(expansion, true, &mut Draft::default());
            }
        }
    }

    fn expand(&mut self, expansion: &Expansion<'_>, is_quoted: bool, draft: &mut Draft) {
        self.script.expands = true;
        if !self.spend(1, 0) {
            return draft.push_hole(true);
        }
        match expansion {
            Expansion::Variable(name) => self.variable(name, is_quoted, draft),
            Expansion::Derived { names, is_list } => {
                names.iter().for_each(|name| drop(self.look_up(name)));
                self.may_abort();
                draft.push_hole(*is_list || !is_quoted);
            }
            Expansion::Length(name) => {
                self.look_up(name);
                self.may_abort();
                draft.push_number(false);
            }
            Expansion::Arithmetic { operands, assigns } => {
                operands.iter().for_each(|operand| self.operand(operand, *assigns));
                self.may_abort();
                draft.push_number(false);
            }
            Expansion::Command(items) => {
                self.subshell(|walker| walker.list(items));
                match Output::of(items) {
                    _ if self.is_blind => draft.push_hole(!is_quoted),
                    Output::Directory => self.variable("PWD", is_quoted, draft),
                    Output::Number => draft.push_number(!is_quoted),
                    Output::Unknown => draft.push_hole(!is_quoted),
                }
            }
            Expansion::Process(items) => {
                let was_unordered = mem::replace(&mut self.scope.is_unordered, true);
                self.subshell(|walker| walker.list(items));
                self.scope.is_unordered = was_unordered;
                draft.word.text.push_str(PIPE);
            }
        }
    }

    fn operand(&mut self, operand: &Expansion<'_>, may_be_assigned: bool) {
        let mut draft = Draft::default();
        self.expand(operand, true, &mut draft);
        if !draft.finish("").is_numeric() {
            self.script.mark_unknown("arithmetic on a value that may not be a number");
        }
        if let Expansion::Variable(name) = operand
            && may_be_assigned
            && self.state.get(name).is_some()
        {
            self.state.set(name, Value::Number);
        }
    }

    /// A variable that the line did not assign may hold a secret of the host's, so no prefix rule allows its use.
    fn look_up(&mut self, name: &str) -> Value {
        if !self.spend(0, name.len()) {
            return Value::Unknown;
        } else if variables::is_always_number(name) {
            return if name.len() == 1 || !self.is_blind { Value::Number } else { Value::Unknown };
        }
        let value = self.state.get(name).cloned();
        if value.is_none() {
            self.may_abort();
            if !variables::is_public(name) {
                self.script.mark_opaque("a variable that it does not set");
            }
        }
        value.unwrap_or(Value::Unknown)
    }

    fn variable(&mut self, name: &str, is_quoted: bool, draft: &mut Draft) {
        let home_would_split = || !is_quoted && self.setting.anchors.home.to_string_lossy().contains(UNSAFE_UNQUOTED);
        match (name, self.state.directories.as_deref()) {
            ("HOME", _) if !home_would_split() && !self.scope.has_other_home => {
                draft.push_value(&Word { in_home: true, ..Word::literal("~") }, is_quoted);
            }
            ("PWD", Some([directory])) if directory.to_str().is_some() => {
                draft.push_value(&Word::literal(&SYSTEM.to_posix(&directory.to_string_lossy())), is_quoted);
            }
            _ => match self.look_up(name) {
                Value::Text(value) if value.in_home && home_would_split() => draft.push_hole(true),
                Value::Text(value) => {
                    draft.push_value(&value, is_quoted);
                    draft.has_value = true;
                }
                // Until a job has started, `$!` is empty and so gives no word.
                Value::Number => draft.push_number(!is_quoted && (name == "!" || !variables::is_always_number(name))),
                Value::Unknown => draft.push_hole(!is_quoted || name == "@"),
            },
        }
    }
}

fn alternatives(piece: &Piece<'_>) -> usize {
    if let Piece::Alternatives(list) = piece { list.split(',').count() } else { 1 }
}

/// What a substitution is known to print.
enum Output {
    Directory,
    Number,
    Unknown,
}

impl Output {
    fn of(items: &List<'_>) -> Self {
        let [item] = &items[..] else { return Self::Unknown };
        let [pipeline] = &item.pipelines[..] else { return Self::Unknown };
        let Some(last) = pipeline.stages.last() else { return Self::Unknown };
        let Body::Simple(simple) = &last.body else { return Self::Unknown };
        let words: Vec<_> = simple.words.iter().take(5).map(|word| word.raw).collect();
        let is_digits = |word: &&str| word.bytes().all(|byte| byte.is_ascii_digit());
        match words[..] {
            _ if !simple.assignments.is_empty() || !pipeline.stages.iter().all(Command::keeps_output) => Self::Unknown,
            // If its input cannot be opened, it prints nothing.
            ["pwd"] if !last.redirects.iter().any(Redirect::may_replace_input) => Self::Directory,
            ["wc", "-c" | "-l" | "-m" | "-w"] | ["date", "+%s"] | ["nproc"] => Self::Number,
            ["seq", ref numbers @ ..] if numbers.len() < 4 && numbers.iter().all(is_digits) => Self::Number,
            _ => Self::Unknown,
        }
    }
}
