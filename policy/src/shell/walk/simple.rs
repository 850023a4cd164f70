//! Simple commands: their assignments, their programs, and whatever those start in turn.

use std::mem;

use super::state::Value;
use super::{Scope, Walker};
use crate::paths::Access;
use crate::shell::layers::{self, Inner};
use crate::shell::syntax::{Assigned, Assignment, Redirect, Simple, Token};
use crate::shell::{FileUse, HOLE, Impact, SimpleCommand, Site, Word, base_name, effects, find, variables, xargs};

pub(super) const SPECIAL_ASSIGNMENT: &str = "an assignment that changes how the shell works";
/// A shell leaves an assignment whole after one of these, but only if it is the first word and is written plainly.
const DECLARATIONS: &[&str] = &["declare", "export", "local", "readonly", "typeset"];

impl Walker<'_> {
    /// If the command reads a pipe, `source` is the first of the parts that fill it.
    pub(super) fn simple(&mut self, simple: &Simple<'_>, redirects: &[Redirect<'_>], source: Option<usize>) {
        let source = source.filter(|_| !redirects.iter().any(Redirect::may_replace_input));
        let skipped = (!redirects.is_empty()).then(|| self.state.clone());
        if simple.words.iter().any(Token::has_alternatives) {
            let in_dash = self.subshell(|walker| walker.reading(simple, &[], source, true));
            self.reading(simple, redirects, source, false);
            self.settle();
            self.state.join(&in_dash);
        } else {
            self.reading(simple, redirects, source, false);
        }
        // A redirect that fails keeps the command from running.
        if let Some(skipped) = skipped {
            self.failed.get_or_insert_with(|| self.state.clone()).join(&skipped);
        }
    }

    fn reading(&mut self, simple: &Simple<'_>, redirects: &[Redirect<'_>], source: Option<usize>, keeps_braces: bool) {
        let mut words = Vec::with_capacity(simple.assignments.len() + simple.words.len());
        let is_declaration = simple.words.first().is_some_and(|program| DECLARATIONS.contains(&program.raw));
        for token in &simple.words {
            match keeps_braces && token.has_alternatives() {
                true => words.push(self.word(token)),
                false if is_declaration && token.is_assignment() && !token.has_alternatives() => {
                    let word = self.word(token);
                    words.push(Word { text: word.outline(), wildcards: Vec::new(), splits: false, ..word });
                }
                false => self.add_words(token, &mut words),
            }
        }
        // The shells differ on whether a redirect sees these assignments, and on whether they outlast a builtin.
        let is_lasting = simple.words.is_empty() && redirects.is_empty();
        if !self.spend(0, simple.assignments.iter().map(|own| own.raw.len()).sum()) {
            return;
        }
        let splits_fields = words.first().is_some_and(|program| program.raw == "read");
        let assignments = simple
            .assignments
            .iter()
            .filter(|own| !(splits_fields && own.name == "IFS" && !own.raw.contains(['`', '(', '{'])));
        let assignments: Vec<_> = assignments.map(|assignment| self.assignment(assignment, is_lasting)).collect();
        let count = assignments.len();
        words.splice(..0, assignments);
        self.redirects(redirects);
        self.run(
            SimpleCommand { words, is_single_spaced: simple.is_single_spaced, ..Default::default() },
            count,
            source,
        );
        // The shell may put the old value back, even if the command itself assigned to the variable.
        simple.assignments.iter().filter(|_| !is_lasting).for_each(|own| self.state.blur(own.name));
    }

    /// Returns the assignment as one word.
    fn assignment(&mut self, Assignment { raw, name, value }: &Assignment<'_>, is_lasting: bool) -> Word {
        let value = match value {
            Assigned::Text(token) => self.text(token),
            Assigned::Array(elements) => {
                elements.iter().for_each(|element| drop(self.word(element)));
                self.may_abort();
                Word::literal(&HOLE.to_string())
            }
        };
        if variables::is_special(name, value.fixed()) {
            self.script.mark_unknown(SPECIAL_ASSIGNMENT);
        }
        let word = Word { raw: (*raw).to_owned(), text: format!("{name}={}", value.outline()), ..Word::default() };
        if !variables::keeps_its_value(name) {
            self.may_abort();
        }
        match is_lasting {
            true => self.set_variable(name, Value::of(value)),
            false => self.state.blur(name),
        }
        word
    }

    pub(super) fn set_variable(&mut self, name: &str, value: Value) {
        if !variables::keeps_its_value(name) {
            self.may_abort();
            self.state.set(name, Value::Unknown);
        } else if !self.is_blind {
            self.state.set(name, value);
        }
    }

    pub(super) fn check_loop_variable(&mut self, name: &str) {
        if variables::is_special(name, None) {
            self.script.mark_unknown(SPECIAL_ASSIGNMENT);
        } else if !variables::is_private(name) {
            self.script.mark_opaque("a loop over an environment variable");
        }
    }

    /// Adds a command whose words start with `assignments` assignments.
    pub(super) fn run(&mut self, mut part: SimpleCommand, assignments: usize, source: Option<usize>) {
        if part.words.is_empty() || !self.spend(part.words.len(), 0) {
            return;
        }
        (part.is_indirect, part.is_guess) = (self.scope.is_indirect, self.scope.is_guess);
        part.directories = self.state.directories.clone();
        part.overlaps_until = if self.scope.is_unordered { usize::MAX } else { 0 };
        let inners = layers::peel(&mut part, assignments, self.setting.programs);
        let mut script = None;
        match part.programs.last() {
            Some(&start) => script = self.program(&mut part, start, source),
            None if part.words.iter().all(|word| self.is_harmless_assignment(word)) => {
                (part.impact, part.harmless) = (Impact::ReadOnly, part.words.len());
            }
            None => {}
        }
        self.may_have_changed_files |= part.impact != Impact::ReadOnly;
        let is_search = part.impact == Impact::ReadOnly && find::words_of(&part).is_some();
        let is_wrapped = part.programs.last() != Some(&part.harmless) && part.programs.len() > 1;
        self.script.parts.push(part);
        let first_inner = self.script.parts.len();
        script.into_iter().for_each(|script| self.evaluate(script));
        let had_other_home = self.scope.has_other_home;
        self.scope.has_other_home |= is_wrapped;
        inners.into_iter().for_each(|inner| self.inner(inner));
        self.scope.has_other_home = had_other_home;
        // The files of a `find` that only reads include those of the commands that it starts.
        for inner in self.script.parts[first_inner..].iter_mut().filter(|_| is_search) {
            (inner.impact, inner.files) = (Impact::ReadOnly, Vec::new());
        }
    }

    fn is_harmless_assignment(&self, word: &Word) -> bool {
        word.text.split_once('=').is_some_and(|(name, _)| variables::is_private(name))
            || self.setting.programs.is_harmless_assignment(&word.text)
    }

    /// Fills in what the program at `start` does. Returns the shell text that it runs, if it is `eval` or `trap`.
    fn program(&mut self, part: &mut SimpleCommand, start: usize, source: Option<usize>) -> Option<Evaluated> {
        let directories = self.state.directories.clone();
        let (words, program) = (&part.words[start..], &part.words[start]);
        // Behind a wrapper or a folder, the name may mean a program that changes nothing in the shell.
        let unchanged = (part.programs.len() > 1 || program.text.contains('/')).then(|| self.state.clone());
        let mut script = None;
        let site = Site { setting: self.setting, directories: &directories, is_piped: source.is_some() };
        let searched = source.and_then(|first| xargs::files_read(&self.script.parts[first..], part, &site));
        let is_search = searched.is_some();
        let (impact, mut files) = searched
            .map(|files| (Impact::ReadOnly, files))
            .or_else(|| self.builtin(words, &mut script))
            .unwrap_or_else(|| effects::of(words, part.subcommand.map(|at| at - start), &site));
        if let Some(unchanged) = unchanged {
            self.settle();
            self.state.join(&unchanged);
        }
        let is_tee = program.text == "tee";
        files.retain(|file| !((file.access == Access::Read || is_tee) && self.is_stream(&file.word, file.access)));
        // `./ls` is not `ls`, and `sudo ls` is not harmless.
        let is_as_listed =
            is_search || impact == Impact::ChangesFiles || (part.harmless == start && !program.text.contains('/'));
        part.uses_git = base_name(&program.text) == "git";
        part.impact = if is_as_listed { impact } else { Impact::Other };
        part.files = files.into_iter().map(FileUse::narrowed).collect();
        script
    }

    /// Walks text that this shell itself runs.
    fn evaluate(&mut self, Evaluated { text, when }: Evaluated) {
        let (was_in_eval, was_blind) = (mem::replace(&mut self.scope.is_in_eval, true), self.is_blind);
        match when {
            When::Now => self.indirectly(|walker| walker.source(&text)),
            When::AtExit => drop(self.subshell(|walker| {
                // By then, the line may have defined any function.
                walker.go_blind();
                walker.indirectly(|walker| walker.source(&text));
                walker.is_blind = was_blind;
            })),
            When::AnyTime => {
                self.go_blind();
                self.indirectly(|walker| walker.source(&text));
            }
        }
        self.scope.is_in_eval = was_in_eval;
    }

    fn inner(&mut self, inner: Inner) {
        let was_blind = self.is_blind;
        self.subshell(|walker| {
            walker.state.forget_variables();
            match inner {
                Inner::Unknown(cause) => walker.script.mark_unknown(cause),
                Inner::Script(text) => walker.indirectly(|walker| walker.source(&text)),
                Inner::Command(words, is_elsewhere) => walker.indirectly(|walker| {
                    walker.scope.is_outside_shell = true;
                    walker.state.directories.take_if(|_| is_elsewhere);
                    walker.run(SimpleCommand { words, ..SimpleCommand::default() }, 0, None);
                }),
            }
        });
        self.is_blind = was_blind;
    }

    /// Whoever approves `sh -c` approves whatever constructs its text holds.
    fn indirectly(&mut self, walk: impl FnOnce(&mut Self)) {
        let opaque = mem::take(&mut self.script.opaque);
        self.within(Scope { is_indirect: true, is_unordered: true, ..self.scope }, walk);
        self.script.opaque = opaque;
    }
}

/// Text that `eval` or `trap` gives the shell to run.
pub(super) struct Evaluated {
    pub text: String,
    pub when: When,
}

pub(super) enum When {
    Now,
    AtExit,
    AnyTime,
}
