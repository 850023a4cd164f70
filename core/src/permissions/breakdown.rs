//! Takes a shell command apart, so that each part can be judged as it stands in the whole.

use std::mem;

use super::call::{Call, Subject};
use super::path::Access;
use super::shell::Script;

impl Call<'_> {
    /// Visits each simple command and redirection, with this call narrowed to it. A part keeps the directory that
    /// the `cd`s before it lead to. The last argument says whether another part starts it, as `sh -c` does.
    pub fn for_each_part(mut self, mut visit: impl FnMut(String, &Self, bool)) {
        let Subject::Command { script, .. } = &mut self.subject else { return };
        let Script { parts, redirects, .. } = mem::take(script);
        let parts = parts
            .into_iter()
            .map(|part| (part.written(0), part.is_indirect, Script { parts: vec![part], ..Script::default() }));
        let redirects = redirects.into_iter().map(|file| {
            let text = format!("{} {}", if file.access == Access::Read { '<' } else { '>' }, file.word.raw);
            (text, false, Script { redirects: vec![file], ..Script::default() })
        });
        for (text, is_indirect, alone) in parts.chain(redirects) {
            if let Subject::Command { script, .. } = &mut self.subject {
                *script = alone;
            }
            visit(text, &self, is_indirect);
        }
    }
}
