//! The files that redirects open.

use super::Walker;
use super::expansions::PIPE;
use crate::paths::Access;
use crate::shell::syntax::{Redirect, Token};
use crate::shell::{FileUse, Word};

impl Walker<'_> {
    /// Returns whether `word` names no file, and so needs no check.
    pub(super) fn is_stream(&mut self, word: &Word, access: Access) -> bool {
        let names_descriptor = word.text.starts_with("/dev/std") || (word.text.contains("/fd/") && word.text != PIPE);
        self.reopens_output |= names_descriptor && access == Access::Write;
        let is_pipe = word.text == PIPE && word.raw.starts_with(['<', '>']);
        is_pipe || matches!(word.fixed(), Some("/dev/null" | "/dev/stdout" | "/dev/stderr"))
    }

    /// In `1<file >/dev/stdout`, Linux opens the file again for writing.
    pub(super) fn account_for_reopening(&mut self) {
        let inputs = self.script.redirects.iter().filter(|file| self.reopens_output && file.access == Access::Read);
        let outputs: Vec<_> = inputs.map(|file| FileUse { access: Access::Write, ..file.clone() }).collect();
        self.script.redirects.extend(outputs);
    }

    pub(super) fn redirects(&mut self, redirects: &[Redirect<'_>]) {
        for redirect in redirects {
            self.script.has_inline_input |= matches!(redirect, Redirect::HereString(_) | Redirect::Heredoc(_));
            match redirect {
                _ if !self.spend(1, 0) => return,
                Redirect::File { operator, target, .. } => self.open(operator, target),
                Redirect::Descriptor { .. } => {}
                Redirect::HereString(token) => drop(self.text(token)),
                Redirect::Heredoc(body) => body.get().into_iter().for_each(|pieces| self.pieces(pieces)),
            }
        }
    }

    /// Zsh opens every file that braces or a glob name, and dash opens the word as it is written.
    fn open(&mut self, operator: &str, target: &Token<'_>) {
        let mut words = vec![self.word(target)];
        if target.has_alternatives() {
            self.add_words(target, &mut words);
        }
        let accesses = [('<', Access::Read), ('>', Access::Write)];
        for (_, access) in accesses.into_iter().filter(|(sign, _)| operator.contains(*sign)) {
            for word in &words {
                if !self.is_stream(word, access) {
                    self.may_have_changed_files |= access == Access::Write;
                    self.script.redirects.push(FileUse::new(word.clone(), access, &self.state.directories).narrowed());
                }
            }
        }
    }
}
