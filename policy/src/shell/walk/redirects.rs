//! Redirects and heredocs.

use std::mem;

use rable::{Node, NodeKind};

use super::{PIPE, UNREAD_EXPANSION, Walker};
use crate::paths::Access;
use crate::shell::{FileUse, Word, heredoc, parse};

impl Walker<'_> {
    /// Whether `word` names no file, and so needs no check.
    pub(super) fn is_stream(&mut self, word: &Word, access: Access) -> bool {
        let is_output = matches!(word.fixed(), Some("/dev/stdout" | "/dev/stderr"));
        self.reopens_output |= is_output && access == Access::Write;
        is_output || matches!(word.fixed(), Some("/dev/null" | PIPE))
    }

    /// In `1<file >/dev/stdout`, Linux opens the file again for writing.
    pub(super) fn account_for_reopening(&mut self) {
        let inputs = self.script.redirects.iter().filter(|file| self.reopens_output && file.access == Access::Read);
        let outputs: Vec<_> = inputs.map(|file| FileUse { access: Access::Write, ..file.clone() }).collect();
        self.script.redirects.extend(outputs);
    }

    pub(super) fn redirects(&mut self, nodes: &[Node]) {
        for node in nodes {
            match &node.kind {
                NodeKind::Redirect { varfd: Some(_), .. } => {
                    self.script.mark_unknown("a redirect that sets a variable")
                }
                NodeKind::Redirect { op, target, .. } => self.redirect(op, target),
                NodeKind::HereDoc { delimiter, content, quoted, strip_tabs, .. } => {
                    self.heredoc(delimiter, content, *quoted, *strip_tabs)
                }
                _ => self.script.mark_unknown("a redirect that is not known"),
            }
        }
    }

    fn redirect(&mut self, operator: &str, target: &Node) {
        let word = self.word(target);
        let is_descriptor =
            operator.contains('&') && !operator.starts_with('&') && word.text.bytes().all(|byte| byte.is_ascii_digit());
        if operator == "<<<"
            || is_descriptor
            || self.is_stream(&word, if operator.contains('>') { Access::Write } else { Access::Read })
        {
            return;
        }
        // Bash expands the target of `>&` twice.
        if operator == ">&"
            && word.fixed().is_none_or(|path| path.contains(['$', '`', '(', '\\', '\'', '"', '*', '?', '[', '~', '{']))
        {
            self.script.mark_unknown(UNREAD_EXPANSION);
        }
        if operator.contains('<') {
            self.script.redirects.push(FileUse::new(word.clone(), Access::Read, &self.current));
        }
        if operator.contains('>') {
            self.script.redirects.push(FileUse::new(word, Access::Write, &self.current));
        }
    }

    fn heredoc(&mut self, delimiter: &str, content: &str, quoted: bool, strips_tabs: bool) {
        let body = heredoc::index(content).and_then(|index| self.bodies.get_mut(index));
        // What looked like its opener may have been quoted text, beside a real one that reads the body otherwise.
        let opener = (delimiter, quoted, strips_tabs);
        let Some(body) =
            body.filter(|body| (&*body.delimiter, body.quoted, body.strips_tabs) == opener && !body.confirmed)
        else {
            return self.script.mark_unknown("a heredoc whose end is unclear");
        };
        body.confirmed = true;
        let text = mem::take(&mut body.expandable);
        if !text.contains(['$', '`']) {
            return;
        }
        // It expands as double-quoted text does, except that a quote is plain outside substitutions.
        let has_substitution = ["$(", "$[", "`"].iter().any(|opener| text.contains(opener));
        if has_substitution && text.contains('"') {
            return self.script.mark_unknown("a heredoc that mixes quotes and substitutions");
        }
        let parsed =
            parse::with_tree(&format!(": \"{}\"", text.replace('"', "x")), &*self.setting.anchors.files, |nodes| {
                match nodes {
                    [Node { kind: NodeKind::Command { words, redirects, .. }, .. }]
                        if words.len() == 2 && redirects.is_empty() =>
                    {
                        self.word(&words[1]);
                    }
                    _ => self.script.mark_unknown(UNREAD_EXPANSION),
                }
            });
        parsed.unwrap_or_else(|cause| self.script.mark_unknown(cause));
    }
}
