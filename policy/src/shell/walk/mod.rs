//! Walks a command's syntax tree in the order in which it would run, following `cd`.

mod expansions;
mod redirects;

use std::mem;
use std::path::PathBuf;

use expansions::is_plain_condition;
use rable::{ListItem, ListOperator, Node, NodeKind};

use super::heredoc::{self, Body};
use super::layers::{self, Inner};
use super::{Directories, Impact, Script, Setting, SimpleCommand, Word, parse};
use super::{Site, effects};
use crate::paths::Access;
use crate::{limits, paths};

const MAX_DIRECTORIES: usize = 16;
/// What `<(..)` becomes: a name for a pipe.
const PIPE: &str = "/dev/fd/pipe";
const UNREAD_EXPANSION: &str = "an expansion that may run code";

pub(super) fn analyse(command: &str, setting: Setting<'_>) -> Script {
    let start: Directories = Some([setting.cwd.to_owned()].into());
    let mut walker = Walker {
        setting,
        script: Script::default(),
        current: start.clone(),
        visited: start,
        loop_variables: Vec::new(),
        bodies: Vec::new(),
        depth: 0,
        words_left: limits::SHELL_WORDS,
        is_indirect: false,
        reopens_output: false,
    };
    walker.source(command);
    walker.account_for_reopening();
    walker.script
}

struct Walker<'a> {
    setting: Setting<'a>,
    script: Script,
    /// Where the shell stands if the last command succeeded.
    current: Directories,
    /// Wherever it may stand if not.
    visited: Directories,
    loop_variables: Vec<String>,
    bodies: Vec<Body>,
    depth: usize,
    words_left: usize,
    is_indirect: bool,
    /// It writes to `/dev/stdout` or `/dev/stderr`.
    reopens_output: bool,
}

impl Walker<'_> {
    fn source(&mut self, text: &str) {
        if text.len() > limits::SHELL_BYTES || self.depth > limits::SHELL_NESTING || text.contains('\0') {
            return self.script.mark_unknown("text that is too long, too deeply nested or binary");
        }
        self.depth += 1;
        let outer_bodies = mem::take(&mut self.bodies);
        if !self.source_with_heredocs(text) {
            self.tree(text);
        }
        self.bodies = outer_bodies;
        self.depth -= 1;
    }

    /// Gives false, having changed nothing, if `text` has no heredocs or they were guessed wrongly.
    fn source_with_heredocs(&mut self, text: &str) -> bool {
        let Some((lifted, bodies)) = heredoc::lift(text) else { return false };
        let (script, directories) = (&self.script, (self.current.clone(), self.visited.clone()));
        let before = (script.parts.len(), script.redirects.len(), script.opaque, script.unknown);
        self.bodies = bodies;
        self.tree(&lifted);
        let is_confirmed = mem::take(&mut self.bodies).iter().all(|body| body.confirmed);
        if !is_confirmed {
            self.script.parts.truncate(before.0);
            self.script.redirects.truncate(before.1);
            (self.script.opaque, self.script.unknown) = (before.2, before.3);
            (self.current, self.visited) = directories;
        }
        is_confirmed
    }

    fn tree(&mut self, text: &str) {
        if let Err(cause) = parse::with_tree(text, &*self.setting.anchors.files, |nodes| {
            nodes.iter().for_each(|node| self.statement(node))
        }) {
            self.script.mark_unknown(cause);
        }
    }

    /// A command after which the shell goes on whether or not it succeeded.
    fn statement(&mut self, node: &Node) {
        self.node(node);
        self.current = self.visited.clone();
    }

    fn subshell(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = (self.current.clone(), self.visited.clone());
        self.visited = self.current.clone();
        walk(self);
        (self.current, self.visited) = outer;
    }

    fn node(&mut self, node: &Node) {
        match &node.kind {
            NodeKind::Command { .. } => self.command(node, false),
            NodeKind::List { items } => self.list(items),
            NodeKind::Pipeline { commands, .. } => {
                for (index, stage) in commands.iter().enumerate() {
                    self.subshell(|walker| match stage.kind {
                        NodeKind::Command { .. } => walker.command(stage, index > 0),
                        _ => walker.node(stage),
                    });
                }
            }
            NodeKind::Negation { pipeline } | NodeKind::Time { pipeline, .. } => self.statement(pipeline),
            NodeKind::Subshell { body, redirects } => {
                self.redirects(redirects);
                self.subshell(|walker| walker.node(body));
            }
            NodeKind::If { condition, then_body, else_body, redirects } => {
                self.redirects(redirects);
                [condition, then_body].into_iter().chain(else_body).for_each(|branch| self.statement(branch));
            }
            NodeKind::While { condition, body, redirects } | NodeKind::Until { condition, body, redirects } => {
                self.redirects(redirects);
                self.repeat(&[condition, body]);
            }
            NodeKind::For { var, words, body, redirects } | NodeKind::Select { var, words, body, redirects } => {
                self.redirects(redirects);
                self.for_each(var, words.as_deref(), body);
            }
            NodeKind::BraceGroup { body, redirects } => {
                self.script.mark_opaque("a brace group");
                self.redirects(redirects);
                self.statement(body);
            }
            NodeKind::Case { word, patterns, redirects } => {
                self.script.mark_opaque("a `case`");
                self.redirects(redirects);
                self.word(word);
                for pattern in patterns {
                    pattern.patterns.iter().for_each(|word| drop(self.word(word)));
                    pattern.body.iter().for_each(|body| self.statement(body));
                }
            }
            // The parser reads on from `function f[` as from a subscript, past the commands that bash would run.
            NodeKind::Function { name, .. } if name.contains('[') => self.script.mark_unknown(super::UNPARSED),
            NodeKind::Coproc { command, .. } => {
                // Bash expands its name, and the parser takes an assignment for one.
                self.script.mark_unknown("a coprocess");
                self.statement(command);
            }
            NodeKind::Function { body, .. } => {
                self.script.mark_opaque("a function");
                self.lose_directory();
                self.statement(body);
            }
            NodeKind::ConditionalExpr { body, redirects } => {
                self.script.mark_opaque("a `[[ ]]` test");
                self.redirects(redirects);
                if !is_plain_condition(body) {
                    self.script.mark_unknown(UNREAD_EXPANSION);
                }
            }
            NodeKind::ForArith { body, .. } => {
                self.script.mark_unknown("arithmetic on variables");
                self.repeat(&[body]);
            }
            NodeKind::Empty | NodeKind::Comment { .. } => {}
            _ => self.script.mark_unknown("arithmetic on variables"),
        }
    }

    fn list(&mut self, items: &[ListItem]) {
        let mut may_be_skipped = false;
        for item in items {
            if item.operator == Some(ListOperator::Background) {
                self.script.mark_opaque("a background job");
            }
            self.node(&item.command);
            let needs_success = item.operator == Some(ListOperator::And) || std::ptr::eq(item, &items[items.len() - 1]);
            let is_sequenced = matches!(item.operator, Some(ListOperator::Background | ListOperator::Or));
            if may_be_skipped || is_sequenced || !needs_success {
                self.current = self.visited.clone();
            }
            may_be_skipped |= item.operator == Some(ListOperator::Or);
        }
    }

    fn repeat(&mut self, nodes: &[&Node]) {
        let (before, parts, redirects) = (self.visited.clone(), self.script.parts.len(), self.script.redirects.len());
        nodes.iter().for_each(|node| self.statement(node));
        // Each round starts where the last one ended.
        if self.visited != before || self.script.parts[parts..].iter().any(|part| changes_directory(part).is_some()) {
            self.lose_directory();
            let operands = self.script.parts[parts..].iter_mut().flat_map(|part| &mut part.files);
            operands.chain(&mut self.script.redirects[redirects..]).for_each(|file| file.directories = None);
        }
    }

    fn for_each(&mut self, variable: &str, words: Option<&[Node]>, body: &Node) {
        // The loop assigns to its variable, which must not be one that programs or shells read.
        let is_private = !variable.contains(|c: char| c.is_ascii_uppercase() || c == '[')
            && !variable.ends_with("_proxy")
            && !variable.starts_with("npm_")
            && !matches!(variable, "path" | "cdpath" | "fpath");
        if layers::is_powerful_name(&Word::literal(variable)) {
            self.script.mark_unknown("an assignment that changes how the shell works");
        } else if !is_private || words.is_none() {
            self.script.mark_opaque("a loop over an environment variable");
        }
        words.into_iter().flatten().for_each(|word| drop(self.word(word)));
        self.loop_variables.push(variable.to_owned());
        self.repeat(&[body]);
        self.loop_variables.pop();
    }

    fn lose_directory(&mut self) {
        (self.current, self.visited) = (None, None);
    }

    fn command(&mut self, node: &Node, is_piped: bool) {
        let NodeKind::Command { assignments, words, redirects } = &node.kind else { return };
        let nodes = || assignments.iter().chain(words);
        let is_single_spaced = nodes().zip(nodes().skip(1)).all(|(word, next)| next.span.start == word.span.end + 1);
        let arguments = words;
        let mut words = Vec::with_capacity(assignments.len() + arguments.len());
        words.extend(assignments.iter().map(|word| self.word(word)));
        arguments.iter().for_each(|word| self.add_words(word, &mut words));
        if words[..assignments.len()].iter().any(layers::is_powerful_name) {
            self.script.mark_unknown("an assignment that changes how the shell works");
        }
        self.redirects(redirects);
        let part = SimpleCommand { words, is_single_spaced, ..SimpleCommand::default() };
        self.run(part, assignments.len(), is_piped && redirects.is_empty());
    }

    fn run(&mut self, mut part: SimpleCommand, assignments: usize, is_piped: bool) {
        if part.words.is_empty() {
            return;
        }
        let Some(left) = self.words_left.checked_sub(part.words.len()) else {
            return self.script.mark_unknown("too many words");
        };
        self.words_left = left;
        part.is_indirect = self.is_indirect;
        let inners = layers::peel(&mut part, assignments, self.setting.programs);
        if let Some(&start) = part.programs.last() {
            let site = Site { setting: self.setting, directories: &self.current, is_piped };
            let (words, program) = (&part.words[start..], &part.words[start]);
            (part.impact, part.files) = effects::of(words, part.subcommand.map(|at| at - start), &site);
            part.uses_git = super::base_name(&program.text) == "git";
            let is_tee = program.text == "tee";
            part.files
                .retain(|file| !((file.access == Access::Read || is_tee) && self.is_stream(&file.word, file.access)));
            if program.text == "export"
                && words.len() > 1
                && words[1..].iter().all(|word| self.setting.programs.is_harmless_assignment(&word.text))
            {
                part.impact = Impact::ReadOnly;
            }
            // `./ls` is not `ls`, and `sudo ls` is not harmless.
            if part.impact != Impact::ChangesFiles
                && (part.harmless != start || program.raw.contains(['/', '\'', '"', '\\']))
            {
                part.impact = Impact::Other;
            }
            if program.text == "[" {
                self.script.mark_opaque("a `[ ]` test");
            }
        } else if part.harmless == part.words.len() {
            part.impact = Impact::ReadOnly;
        }
        self.follow(&part);
        self.script.parts.push(part);
        inners.into_iter().for_each(|inner| self.inner(inner));
    }

    fn inner(&mut self, inner: Inner) {
        let was_indirect = mem::replace(&mut self.is_indirect, true);
        let (opaque, loop_variables) = (self.script.opaque, mem::take(&mut self.loop_variables));
        match inner {
            Inner::Unknown(cause) => self.script.mark_unknown(cause),
            // Not as a subshell, since `eval` moves the shell itself.
            Inner::Script(text) => self.source(&text),
            Inner::Command(_, _) if self.depth > limits::SHELL_NESTING => self.script.mark_unknown("too many wrappers"),
            Inner::Command(words, is_elsewhere) => self.subshell(|walker| {
                if is_elsewhere {
                    walker.lose_directory();
                }
                walker.depth += 1;
                walker.run(SimpleCommand { words, ..SimpleCommand::default() }, 0, false);
                walker.depth -= 1;
            }),
        }
        // Whoever approves `sh -c` approves whatever constructs it holds.
        (self.script.opaque, self.loop_variables, self.is_indirect) = (opaque, loop_variables, was_indirect);
    }

    /// Moves to where `part` leaves the shell.
    fn follow(&mut self, part: &SimpleCommand) {
        let Some(words) = changes_directory(part) else { return };
        let (Some(current), Some(visited), [program, target]) = (&self.current, &self.visited, words) else {
            return self.lose_directory();
        };
        if program.text != "cd"
            || target.fixed().is_none_or(|text| text.starts_with('-'))
            || visited.len() > MAX_DIRECTORIES
        {
            return self.lose_directory();
        }
        let moved: Vec<PathBuf> =
            current.iter().map(|from| paths::normalize(&target.path(from, &self.setting.anchors.home))).collect();
        let new = moved.iter().filter(|directory| !visited.contains(directory));
        self.visited = Some(visited.iter().chain(new).cloned().collect());
        // Behind a wrapper such as `env`, `cd` may be a program that moves only itself.
        self.current = if part.programs.len() == 1 && !program.raw.contains('/') {
            Some(moved.into())
        } else {
            self.visited.clone()
        };
    }
}

/// The words from the program on, if it moves the shell.
fn changes_directory(part: &SimpleCommand) -> Option<&[Word]> {
    let words = &part.words[*part.programs.last()?..];
    matches!(&*words[0].text, "cd" | "pushd" | "popd").then_some(words)
}
