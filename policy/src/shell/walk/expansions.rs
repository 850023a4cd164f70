//! Words, and the commands that their expansions run.

use rable::{Node, NodeKind};

use super::{PIPE, UNREAD_EXPANSION, Walker};
use crate::shell::word::{Word, WordBuilder};

const SPELT_OUT_BYTES: usize = 4096;

impl Walker<'_> {
    /// The words that an argument becomes. Only plain `{a,b}` lists are spelt out; other braces leave a hole.
    pub(super) fn add_words(&mut self, node: &Node, words: &mut Vec<Word>) {
        let word = self.word(node);
        let spellings = word.splits.then(|| spell_out(node)).flatten();
        let finish = |source: &String| {
            let mut builder = WordBuilder::new(source);
            builder.push_source(source);
            Some(builder.finish()).filter(|(_, is_understood)| *is_understood).map(|(word, _)| word)
        };
        match spellings.and_then(|all| all.iter().filter(|source| !source.is_empty()).map(finish).collect()) {
            Some(mut all) => words.append(&mut all),
            None => words.push(word),
        }
    }

    pub(super) fn word(&mut self, node: &Node) -> Word {
        let NodeKind::Word { value, parts, .. } = &node.kind else {
            self.script.mark_unknown(UNREAD_EXPANSION);
            return Word::supplied();
        };
        let mut builder = WordBuilder::new(value);
        for piece in parts {
            self.piece(piece, value, &mut builder);
        }
        let (word, is_understood) = builder.finish();
        if !is_understood || parts.is_empty() {
            self.script.mark_unknown(UNREAD_EXPANSION);
        }
        word
    }

    /// Whether `$HOME` or `$PWD` without quotes might not stay one word.
    fn would_split(&self) -> bool {
        let mut folders =
            self.current.iter().flat_map(|all| all.iter().map(|folder| &**folder)).chain([&*self.setting.anchors.home]);
        folders.any(|folder| folder.to_string_lossy().contains([' ', '\t', '\n', '*', '?', '[']))
    }

    fn piece(&mut self, piece: &Node, raw: &str, builder: &mut WordBuilder) {
        match &piece.kind {
            NodeKind::WordLiteral { value } => return builder.push_source(value),
            NodeKind::AnsiCQuote { content, decoded } => {
                let is_simple = content.split('\\').skip(1).all(|escape| escape.starts_with(['n', 't', 'r', '\'']));
                return if is_simple { builder.push_value(decoded) } else { builder.push_hole(false) };
            }
            NodeKind::BraceExpansion { content } if !content.contains(['$', '`', '(', '\'', '"', '\\']) => {
                self.script.mark_opaque("a brace expansion");
                return builder.push_hole(true);
            }
            NodeKind::CommandSubstitution { command, brace: false } | NodeKind::ProcessSubstitution { command, .. } => {
                // Between backticks a backslash hides nothing, and no comment, quote or bracket hides the closing one.
                // The parser knows neither.
                let between = raw.trim_matches(|c| c != '`');
                if (!between.is_empty() && raw.contains('\\')) || between.contains(['#', '\'', '"', '(', '{', '[', '<'])
                {
                    self.script.mark_unknown(UNREAD_EXPANSION);
                }
                self.subshell(|walker| walker.node(command));
                self.script.expands = true;
                return match piece.kind {
                    NodeKind::ProcessSubstitution { .. } => builder.push_value(PIPE),
                    _ if is_pwd(command) && self.script.opaque.is_none() => {
                        builder.push_folder('.', self.would_split())
                    }
                    _ => builder.push_hole(false),
                };
            }
            NodeKind::ParamExpansion { param, op, arg } if is_plain_parameter(param, op.as_deref(), arg.as_deref()) => {
                self.script.expands = true;
                let is_known =
                    op.is_none() && (matches!(&**param, "HOME" | "PWD" | "?") || self.loop_variables.contains(param));
                if !is_known {
                    self.script.mark_opaque("a variable");
                }
                return match (&**param, op) {
                    ("HOME", None) => builder.push_folder('~', self.would_split()),
                    ("PWD", None) => builder.push_folder('.', self.would_split()),
                    _ => builder.push_hole(param.contains('@')),
                };
            }
            NodeKind::ParamLength { param } if is_plain_parameter(param, None, None) => {
                self.script.mark_opaque("a variable")
            }
            NodeKind::ArithmeticExpansion { .. }
                if !raw.replace("$((", "").contains(|c: char| c.is_alphabetic() || "_$`".contains(c)) => {}
            _ => self.script.mark_unknown(UNREAD_EXPANSION),
        }
        self.script.expands = true;
        builder.push_hole(false);
    }
}

fn is_pwd(command: &Node) -> bool {
    let NodeKind::Command { words, assignments, redirects } = &command.kind else { return false };
    assignments.is_empty()
        && redirects.is_empty()
        && matches!(&words[..], [Node { kind: NodeKind::Word { value, .. }, .. }] if value == "pwd")
}

fn spell_out(node: &Node) -> Option<Vec<String>> {
    let NodeKind::Word { parts, value, .. } = &node.kind else { return None };
    parts.iter().try_fold(vec![String::new()], |spellings, piece| {
        let choices: Vec<_> = match &piece.kind {
            NodeKind::WordLiteral { value } => vec![&**value],
            NodeKind::BraceExpansion { content } => {
                let list = content
                    .strip_prefix('{')?
                    .strip_suffix('}')
                    .filter(|list| list.contains(',') && !list.contains(['{', '}', '\'', '"', '\\']))?;
                list.split(',').collect()
            }
            _ => return None,
        };
        let is_small = spellings.len() * choices.len() * value.len() <= SPELT_OUT_BYTES;
        is_small.then(|| {
            spellings.iter().flat_map(|start| choices.iter().map(move |choice| format!("{start}{choice}"))).collect()
        })
    })
}

/// Whether `${name op argument}` only gives text. Computed subscripts, offsets and `@P` evaluate a variable's value.
fn is_plain_parameter(name: &str, operator: Option<&str>, argument: Option<&str>) -> bool {
    let is_constant = |index: &str| {
        matches!(index, "@" | "*") || (!index.is_empty() && index.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let element = name.strip_suffix(']').and_then(|rest| rest.split_once('[')).filter(|(_, index)| is_constant(index));
    let name = element.map_or(name, |(array, _)| array);
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_textual =
        |operator: &str| operator.trim_start_matches(':').starts_with(['-', '+', '?', '#', '%', '/', '^', ',']);
    (is_name || matches!(name, "@" | "*" | "?" | "#" | "$" | "!" | "-"))
        && operator.is_none_or(is_textual)
        && argument.is_none_or(|text| !text.contains(['$', '`', '(', '{', '}', '\'', '"', '\\']))
}

/// Whether a `[[ ]]` only compares text and looks at files. Comparing numbers evaluates both sides.
pub(super) fn is_plain_condition(node: &Node) -> bool {
    match &node.kind {
        NodeKind::CondTerm { value, .. } => {
            // From a `[` the parser reads on to a `]`, even past the end of the test.
            let may_overrun = value.contains('[') && value.contains([' ', '\t', '\n', ')']);
            !may_overrun && !value.contains(['`', '(']) && !value.contains("${") && !value.contains("$[")
        }
        NodeKind::UnaryTest { op, operand } => op != "-v" && is_plain_condition(operand),
        NodeKind::BinaryTest { op, left, right } => {
            !op.starts_with('-') && is_plain_condition(left) && is_plain_condition(right)
        }
        NodeKind::CondAnd { left, right } | NodeKind::CondOr { left, right } => {
            is_plain_condition(left) && is_plain_condition(right)
        }
        NodeKind::CondNot { operand: inner } | NodeKind::CondParen { inner } => is_plain_condition(inner),
        _ => false,
    }
}
