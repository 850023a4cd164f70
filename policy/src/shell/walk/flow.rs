//! Lists, pipelines, conditionals and loops.

use std::mem;

use super::Walker;
use super::state::{State, Value};
use crate::limits;
use crate::shell::Word;
use crate::shell::syntax::{Body, Command, Item, List, Pipeline, Redirect, Token};

impl Walker<'_> {
    pub(super) fn list(&mut self, items: &List<'_>) {
        self.within(self.scope, |walker| {
            for item in items {
                walker.settle();
                walker.item(item);
            }
        });
    }

    pub(super) fn item(&mut self, item: &Item<'_>) {
        let goes_on_in_dash = |pipeline: &Pipeline<'_>| pipeline.stages.iter().any(Command::is_background_in_dash);
        let is_concurrent = item.is_background || item.pipelines.iter().any(goes_on_in_dash);
        let (before, was_unordered) = (is_concurrent.then(|| self.state.clone()), self.scope.is_unordered);
        self.scope.is_unordered |= is_concurrent;
        for (index, pipeline) in item.pipelines.iter().enumerate() {
            match index {
                0 => self.pipeline(pipeline),
                _ => self.next_pipeline(pipeline, before.as_ref().filter(|_| goes_on_in_dash(pipeline))),
            }
            // Bash runs a background list in a copy of the shell, and zsh runs only its last pipeline there.
            if let Some(before) = before.as_ref().filter(|_| item.is_background || goes_on_in_dash(pipeline)) {
                self.settle();
                self.state.join(before);
            }
        }
        self.scope.is_unordered = was_unordered;
    }

    /// Walks a pipeline after `&&` or `||`. Where it is skipped, the list keeps the status that it had.
    ///
    /// Dash runs what follows a `&>` as a new list, in the state `restart` that the whole list began in.
    fn next_pipeline(&mut self, pipeline: &Pipeline<'_>, restart: Option<&State>) {
        let mut skipped = self.failed.take().unwrap_or_else(|| self.state.clone());
        if pipeline.is_fallback {
            mem::swap(&mut self.state, &mut skipped);
        }
        restart.into_iter().for_each(|restart| self.state.join(restart));
        self.pipeline(pipeline);
        let failed = self.failed.get_or_insert_with(|| self.state.clone());
        if pipeline.is_fallback { &mut self.state } else { failed }.join(&skipped);
    }

    fn pipeline(&mut self, pipeline: &Pipeline<'_>) {
        match &pipeline.stages[..] {
            [only] => self.command(only, None),
            stages => self.stages(stages),
        }
        if pipeline.is_negated {
            self.settle();
        }
    }

    fn stages(&mut self, stages: &[Command<'_>]) {
        let was_unordered = mem::replace(&mut self.scope.is_unordered, true);
        let first = self.script.parts.len();
        let mut source = first;
        for (index, stage) in stages.iter().enumerate() {
            let before = self.script.parts.len();
            let piped = (index > 0).then_some(source);
            if index + 1 < stages.len() {
                self.subshell(|walker| walker.command(stage, piped));
            } else {
                // Zsh runs the last stage in the shell itself.
                let before = self.state.clone();
                self.command(stage, piped);
                self.settle();
                self.state.join(&before);
            }
            let is_one_command = matches!(stage.body, Body::Simple(_)) && self.script.parts.len() == before + 1;
            if !is_one_command || !stage.keeps_output() || stage.redirects.iter().any(Redirect::may_replace_input) {
                source = self.script.parts.len();
            }
        }
        let end = self.script.parts.len();
        if !was_unordered && end - first == stages.len() && stages.iter().all(|own| matches!(own.body, Body::Simple(_)))
        {
            self.script.parts[first..].iter_mut().for_each(|part| part.overlaps_until = end);
        }
        self.scope.is_unordered = was_unordered;
    }

    /// If the command reads a pipe, `source` is the first of the parts that fill it.
    fn command(&mut self, command: &Command<'_>, source: Option<usize>) {
        if !self.spend(1, 0) {
            return;
        } else if self.is_blind {
            self.state = State::default();
        }
        if self.scope.is_in_eval {
            self.may_abort();
        }
        if let Body::Simple(simple) = &command.body {
            return self.simple(simple, &command.redirects, source);
        }
        self.redirects(&command.redirects);
        // A redirect that fails keeps the command from running.
        let skipped = (!command.redirects.is_empty()).then(|| self.state.clone());
        self.compound(&command.body);
        if let Some(skipped) = skipped {
            self.settle();
            self.state.join(&skipped);
        }
    }

    fn compound(&mut self, body: &Body<'_>) {
        match body {
            Body::Simple(_) => {}
            Body::Subshell(items) => drop(self.subshell(|walker| walker.list(items))),
            Body::Group(items) => {
                self.script.mark_opaque("a brace group");
                self.list(items);
            }
            Body::If(branches, otherwise) => self.conditional(branches, otherwise),
            Body::Loop { condition, body } => self.in_loop(|walker| walker.while_loop(condition, body)),
            Body::For { name, words, body } => self.in_loop(|walker| walker.for_loop(name, words, body)),
            Body::Case(words, branches) => {
                self.script.mark_opaque("a `case`");
                words.iter().for_each(|word| drop(self.word(word)));
                for branch in branches {
                    let end = self.branch(branch);
                    self.state.join(&end);
                }
            }
            Body::Test(words) => self.double_brackets(words),
            Body::Function(body) => {
                self.script.mark_opaque("a function");
                self.go_blind();
                self.command(body, None);
            }
        }
    }

    /// Walks a list that may not run, and returns the state after it.
    fn branch(&mut self, items: &List<'_>) -> State {
        let before = self.state.clone();
        self.list(items);
        self.settle();
        mem::replace(&mut self.state, before)
    }

    fn conditional(&mut self, branches: &[(List<'_>, List<'_>)], otherwise: &List<'_>) {
        let mut ends = None;
        for (condition, body) in branches {
            self.list(condition);
            let failed = self.failed.take();
            self.branch(body).add_to(&mut ends);
            failed.into_iter().for_each(|failed| self.state = failed);
        }
        self.state = self.branch(otherwise);
        ends.iter().for_each(|end| self.state.join(end));
    }

    fn in_loop(&mut self, walk: impl FnOnce(&mut Self)) {
        let (outer_jumps, is_nested) = (self.jumped.take(), mem::replace(&mut self.scope.is_in_loop, true));
        walk(self);
        self.scope.is_in_loop = is_nested;
        // A jump such as `break 2` also reaches the loop around this one.
        let jumps = mem::replace(&mut self.jumped, outer_jumps).filter(|_| is_nested);
        jumps.iter().for_each(|jumps| jumps.add_to(&mut self.jumped));
    }

    fn while_loop(&mut self, condition: &List<'_>, body: &List<'_>) {
        self.repeat(|walker| {
            walker.list(condition);
            walker.settle();
            walker.state.add_to(&mut walker.jumped);
            walker.list(body);
        });
    }

    fn for_loop(&mut self, name: &str, tokens: &[Token<'_>], body: &List<'_>) {
        let mut words = Vec::new();
        for token in tokens {
            self.add_words(token, &mut words);
            words.extend(token.has_alternatives().then(|| self.word(token)));
        }
        self.check_loop_variable(name);
        if words.is_empty() || words.len() > limits::SHELL_ROUNDS {
            let value = if words.iter().all(Word::is_numeric) { Value::Number } else { Value::Unknown };
            return self.repeat(|walker| walker.round(name, value.clone(), body));
        }
        // With braces, each round happens only in some of the shells.
        let is_sure = !tokens.iter().any(Token::has_alternatives);
        let directories = self.state.directories.clone();
        for word in words {
            // A glob was expanded where the loop began.
            let has_moved = |walker: &Self| word.is_glob() && walker.state.directories != directories;
            let round = |walker: &mut Self| {
                walker.round(name, if has_moved(walker) { Value::Unknown } else { Value::of(word.clone()) }, body)
            };
            if is_sure && !word.may_be_several() { round(self) } else { self.repeat(round) }
        }
    }

    fn round(&mut self, name: &str, value: Value, body: &List<'_>) {
        self.set_variable(name, value);
        self.list(body);
        self.end_round();
    }

    fn end_round(&mut self) {
        self.settle();
        self.jumped.iter().for_each(|jumped| self.state.join(jumped));
    }

    /// Walks a loop of any number of rounds, from a state that holds at the start of each of them.
    fn repeat(&mut self, round: impl Fn(&mut Self)) {
        let was_unordered = mem::replace(&mut self.scope.is_unordered, true);
        loop {
            let (start, parts, redirects) = (self.state.clone(), self.script.parts.len(), self.script.redirects.len());
            let was_blind = self.is_blind;
            round(self);
            self.end_round();
            let end = mem::replace(&mut self.state, start.clone());
            self.state.join(&end);
            if self.state.directories != start.directories {
                self.state.directories = None;
            }
            if (self.state == start && self.is_blind == was_blind) || self.steps_left == 0 {
                break;
            }
            self.script.parts.truncate(parts);
            self.script.redirects.truncate(redirects);
        }
        self.scope.is_unordered = was_unordered;
    }
}
