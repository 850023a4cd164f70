//! Walks a syntax tree in the order in which it would run, and lists its commands and redirects.
//!
//! The walk follows the shell's directory and variables. Where the shells differ, or a command may fail, it follows
//! every way and keeps only what holds on all of them.

mod builtins;
mod expansions;
mod flow;
mod redirects;
mod simple;
mod state;

use std::mem;

use state::State;

use super::{FileUse, Script, Setting, SimpleCommand, loose, syntax};
use crate::limits;

pub(super) fn analyse(command: &str, setting: Setting<'_>) -> Script {
    let mut walker = Walker {
        setting,
        script: Script::default(),
        state: State::new(Some([setting.cwd.to_owned()].into())),
        failed: None,
        aborted: None,
        jumped: None,
        scope: Scope::default(),
        is_blind: false,
        may_have_changed_files: false,
        reopens_output: false,
        has_escapes: false,
        steps_left: limits::SHELL_WORDS,
        bytes_left: limits::SHELL_BYTES * 4,
    };
    if command.len() > limits::SHELL_BYTES {
        walker.script.mark_unknown("text that is too long");
    } else {
        walker.source(command);
        walker.account_for_reopening();
    }
    walker.script
}

/// What holds for all the commands within a construct.
#[derive(Clone, Copy, Default)]
struct Scope {
    depth: usize,
    /// Another command starts them, as `sh -c` does.
    is_indirect: bool,
    /// The loose reader found them.
    is_guess: bool,
    /// Commands that come later in the text may run before them, as in a loop or a pipeline.
    is_unordered: bool,
    is_in_loop: bool,
    /// A wrapper such as `sudo` or `env -i` may have changed `HOME` for them.
    has_other_home: bool,
    /// An error may end the text of `eval` anywhere, and the shell then goes on.
    is_in_eval: bool,
    /// A program such as `find` starts them, so none is a builtin.
    is_outside_shell: bool,
}

struct Walker<'a> {
    setting: Setting<'a>,
    script: Script,
    /// The state if the last command succeeded.
    state: State,
    /// The state if it failed, where that differs.
    failed: Option<State>,
    /// The states in which an error may make the shell skip to the next line.
    aborted: Option<State>,
    /// The states at each `break` and `continue`.
    jumped: Option<State>,
    scope: Scope,
    /// A function, a trap or an attribute may now change any variable or the directory unseen.
    is_blind: bool,
    may_have_changed_files: bool,
    /// The line writes to a path such as `/dev/stdout`.
    reopens_output: bool,
    /// A word so far has had `$'\n'` or the like, which is other text in dash.
    has_escapes: bool,
    steps_left: usize,
    bytes_left: usize,
}

impl Walker<'_> {
    /// Reads `text` and walks it, as the shell that is now being followed would run it.
    fn source(&mut self, text: &str) {
        if !self.spend(1, text.len()) {
            return;
        }
        if self.has_escapes {
            self.script.mark_unknown("shell text that dash may read in another way");
        }
        self.scope.is_outside_shell = false;
        let (items, refusal) = syntax::parse(text, self.scope.depth);
        let mut all_aborted = self.aborted.take();
        for item in &items {
            self.item(item);
            self.settle();
            if let Some(aborted) = self.aborted.take_if(|_| item.ends_line) {
                self.state.join(&aborted);
                aborted.add_to(&mut all_aborted);
            }
        }
        // An error within `eval` may end that command alone, or the whole line.
        if let Some(aborted) = self.aborted.take() {
            self.state.join(&aborted);
            aborted.add_to(&mut all_aborted);
        }
        self.aborted = all_aborted;
        if let Some(cause) = refusal {
            self.script.mark_unknown(cause);
            self.guess(text);
        }
    }

    fn guess(&mut self, text: &str) {
        let here = State::new(Some([self.setting.cwd.to_owned()].into()));
        self.within(Scope { is_guess: true, ..self.scope }, |walker| {
            for guess in loose::guesses(&loose::flatten(text)) {
                if !walker.spend(guess.redirects.len(), 0) {
                    break;
                }
                walker.state = here.clone();
                let files =
                    guess.redirects.into_iter().map(|(access, word)| FileUse::new(word, access, &here.directories));
                walker.script.redirects.extend(files);
                let assignments = guess.words.iter().take_while(|word| word.text.contains('=')).count();
                walker.run(SimpleCommand { words: guess.words, ..SimpleCommand::default() }, assignments, None);
            }
        });
    }

    /// Returns whether the limits leave room for this much more work. Loops and `eval` repeat their text, so the length
    /// of a command does not bound it.
    fn spend(&mut self, steps: usize, bytes: usize) -> bool {
        let left = self.steps_left.checked_sub(steps).zip(self.bytes_left.checked_sub(bytes));
        (self.steps_left, self.bytes_left) = left.unwrap_or_default();
        if left.is_none() {
            self.script.mark_unknown("too many words");
        }
        left.is_some()
    }

    /// Every recursion of the walk goes through here.
    fn within(&mut self, scope: Scope, walk: impl FnOnce(&mut Self)) {
        if scope.depth >= limits::SHELL_NESTING {
            return self.script.mark_unknown("text that is too deeply nested");
        }
        let outer = mem::replace(&mut self.scope, Scope { depth: scope.depth + 1, ..scope });
        walk(self);
        self.scope = outer;
    }

    /// Walks commands that run in a copy of the shell, and returns the state that the copy ends in.
    fn subshell(&mut self, walk: impl FnOnce(&mut Self)) -> State {
        let outer = (self.state.clone(), self.failed.take(), self.aborted.take(), self.jumped.take());
        walk(self);
        self.settle();
        let inner = mem::replace(&mut self.state, outer.0);
        (self.failed, self.aborted, self.jumped) = (outer.1, outer.2, outer.3);
        inner
    }

    /// Goes on whether or not the last command succeeded.
    fn settle(&mut self) {
        if let Some(failed) = self.failed.take() {
            self.state.join(&failed);
        }
    }

    /// Notes that an error here may make the shell skip the rest of the line.
    fn may_abort(&mut self) {
        self.state.add_to(&mut self.aborted);
    }

    fn go_blind(&mut self) {
        (self.is_blind, self.state) = (true, State::default());
    }
}
