//! Words, and the commands that their expansions run.

use rable::{Node, NodeKind};

use super::{UNREAD_EXPANSION, Walker};
use crate::permissions::shell::word::{Word, WordBuilder};

impl Walker<'_> {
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
                // Between backticks a backslash hides nothing, and the parser does not know that.
                if raw.contains('`') && raw.contains('\\') {
                    self.script.mark_unknown(UNREAD_EXPANSION);
                }
                self.subshell(|walker| walker.node(command));
            }
            NodeKind::ParamExpansion { param, op, arg } if is_plain_parameter(param, op.as_deref(), arg.as_deref()) => {
                self.script.expands = true;
                let is_known =
                    op.is_none() && (matches!(&**param, "HOME" | "PWD" | "?") || self.loop_variables.contains(param));
                if !is_known {
                    self.script.mark_opaque("a variable");
                }
                if param != "HOME" || op.is_some() || !builder.push_home() {
                    builder.push_hole(param == "@");
                }
                return;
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

/// Whether `${name op argument}` only gives text. Subscripts, offsets and `@P` evaluate a variable's value.
fn is_plain_parameter(name: &str, operator: Option<&str>, argument: Option<&str>) -> bool {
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
            !value.contains(['`', '(']) && !value.contains("${") && !value.contains("$[")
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
