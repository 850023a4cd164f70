//! The checks on a shell command: deny and ask need any one part, and allow needs every part.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::assess::{Assessor, abridge, note};
use super::command::{CommandPattern, Shell};
use super::path::{Access, Location, Reach};
use super::rule::Rule;
use super::safety;
use super::shell::{self, Effect, FileUse, HOLE, Part, Script, Word};
use crate::wire::{Behavior, Mode};
use crate::{files, limits};

/// A file use, and every path that it may mean. `None` if they cannot be told.
type Resolved<'a> = (&'a FileUse, Option<Vec<Location>>);

impl<'a> Assessor<'a> {
    pub fn assess_command(&mut self, shell: Shell, line: &str, script: &Script, is_tool_allowed: bool) {
        self.restrict_line(shell, line, script);
        let redirects: Vec<_> = script.redirects.iter().map(|file| self.restrict_file(file)).collect();
        let operands: Vec<Vec<_>> =
            script.parts.iter().map(|part| part.files.iter().map(|file| self.restrict_file(file)).collect()).collect();
        self.found.is_read_only = !self.found.changes_files
            && script.obstacle().is_none()
            && script.parts.iter().all(|part| part.effect == Effect::ReadOnly);
        if self.found.denied.is_some() || is_tool_allowed || self.allow_text(shell, line, |pattern| pattern.is_exact) {
            return;
        }
        if let Some(construct) = script.obstacle() {
            return note(&mut self.found.unapproved, || {
                format!("the command has {construct}, which no rule can vouch for")
            });
        }
        for (part, files) in script.parts.iter().zip(&operands).filter(|(part, _)| !part.is_indirect) {
            self.approve_part(shell, part, files);
        }
        for redirect in &redirects {
            let word = &redirect.0.word;
            if redirect.0.access == Access::Write && (word.in_home || word.is_glob()) {
                note(&mut self.found.unapproved, || format!("the command writes to {}", word.raw));
            }
            self.approve_file(redirect, self.gate.accepts_edits());
        }
    }

    fn commands(&self, shell: Shell, text: &str) -> Vec<(&'a Rule, &'a CommandPattern)> {
        let rules = self.gate.rules.iter().flat_map(|set| set.for_command(text));
        rules
            .filter_map(|rule| Some((rule, rule.command(shell)?)))
            .filter(|(_, pattern)| pattern.matches(text))
            .collect()
    }

    fn restrict_text(&mut self, shell: Shell, text: &str, part: &str) {
        for (rule, _) in self.commands(shell, text).into_iter().filter(|(rule, _)| rule.is_restriction()) {
            self.apply(rule, Some(part));
        }
    }

    fn restrict_line(&mut self, shell: Shell, line: &str, script: &Script) {
        let gate = self.gate;
        for part in &script.parts {
            let readings = part.readings();
            for reading in &readings {
                self.restrict_text(shell, reading, &readings[0]);
                if reading.contains(HOLE)
                    && let Some(rule) = gate
                        .restrictions()
                        .find(|rule| rule.command(shell).is_some_and(|pattern| pattern.may_match(reading)))
                {
                    self.doubt(rule, "a word that is known only at run time");
                }
            }
        }
        for (rule, pattern) in self.commands(shell, line).into_iter().filter(|(rule, _)| rule.is_restriction()) {
            if pattern.is_exact {
                self.apply(rule, Some(line));
            } else if pattern.spans_parts {
                self.doubt(rule, "the same operators");
            }
        }
        if let Some(cause) = script.unknown {
            for text in [line].into_iter().chain(shell::rough_parts(line)) {
                let text = if shell == Shell::PowerShell { &text.to_lowercase() } else { text };
                self.restrict_text(shell, text, text);
            }
            if let Some(rule) = gate.restrictions().find(|rule| {
                rule.command(shell).is_some() || rule.path(Access::Read).or(rule.path(Access::Write)).is_some()
            }) {
                self.doubt(rule, cause);
            }
            // It may change files, for all we know.
            self.found.changes_files = true;
        }
    }

    fn restrict_file<'f>(&mut self, file: &'f FileUse) -> Resolved<'f> {
        let gate = self.gate;
        if let Some(gap) = gate.gaps().find(|gap| gap.covers_files()) {
            note(&mut self.found.doubted, || gap.reason.clone());
        }
        let locations = self.locations(file);
        for location in locations.iter().flatten() {
            self.restrict_path(location, file.access);
        }
        if locations.is_none() {
            self.found.changes_files |= file.access == Access::Write;
            if let Some(rule) = gate.restrictions().find(|rule| rule.path(file.access).is_some()) {
                self.doubt(rule, "a path that is known only at run time");
            }
        }
        let is_inside = |all: &Vec<Location>| all.iter().all(|location| location.is_within(gate.directories));
        if gate.blocks_outside_reads && !locations.as_ref().is_some_and(is_inside) {
            note(&mut self.found.demanded, || format!("{} may be outside the working directories", file.word.raw));
        }
        if file.is_removal && self.is_critical_removal(file, locations.as_deref()) {
            note(&mut self.found.critical, || {
                format!("removing {} could destroy a whole project, home or system", file.word.raw)
            });
        }
        (file, locations)
    }

    fn locations(&self, file: &FileUse) -> Option<Vec<Location>> {
        let mut paths = self.paths(&file.word, file)?;
        if !file.sources.is_empty() {
            let sources: Vec<_> = file.sources.iter().map(|source| self.paths(source, file)).collect::<Option<_>>()?;
            let names: Vec<_> = sources.iter().flatten().filter_map(|source| source.file_name()).collect();
            let folders: Vec<_> = paths.iter().filter(|path| !path.is_file()).cloned().collect();
            if folders.len() * names.len() > limits::SCANNED_FILES {
                return None;
            }
            paths.extend(folders.iter().flat_map(|folder| names.iter().map(move |name| folder.join(name))));
        }
        Some(paths.iter().map(|path| self.gate.anchors.locate(path)).collect())
    }

    /// The word itself and what it matches as a glob, from each directory that the shell may be in.
    fn paths(&self, word: &Word, file: &FileUse) -> Option<Vec<PathBuf>> {
        let home = &self.gate.anchors.home;
        let root = [PathBuf::from("/")];
        let directories =
            if word.in_home || word.text.starts_with('/') { &root } else { file.directories.as_deref()? };
        if word.has_hole() {
            return None;
        }
        let mut paths: Vec<_> = directories.iter().map(|directory| word.path(directory, home)).collect();
        if word.is_glob() {
            for directory in directories {
                paths.extend(expand(word, if word.in_home { home } else { directory })?);
            }
        }
        Some(paths)
    }

    fn is_critical_removal(&self, file: &FileUse, locations: Option<&[Location]>) -> bool {
        let anchors = self.gate.anchors;
        let precious = [&*anchors.start, &anchors.home, self.call.cwd];
        let Some(locations) = locations else {
            // An empty variable turns `"$D"/*` into `/*`.
            let ends_badly = |tail: &str| tail.starts_with('/') && (tail.trim_matches(['/', '*']).is_empty());
            return file.word.text.rsplit_once(HOLE).is_none_or(|(_, tail)| ends_badly(tail));
        };
        let empties = |folder: &Path| {
            folder != anchors.start
                && safety::is_critical(folder, self.gate.directories.iter().map(PathBuf::as_path).chain(precious))
        };
        let is_sweep = file.word.is_glob()
            && file.word.text.rsplit('/').next().is_some_and(|last| last.trim_matches(['*', '.']).is_empty());
        locations.iter().flat_map(Location::forms).any(|path| safety::is_critical(path, precious))
            || (is_sweep && locations[0].forms().filter_map(Path::parent).any(empties))
    }

    fn allow_text(&mut self, shell: Shell, text: &str, accepts: impl Fn(&CommandPattern) -> bool) -> bool {
        let is_suspended = |pattern: &CommandPattern| self.gate.mode == Mode::Auto && pattern.allows_any_code();
        let mut rules = self.commands(shell, text).into_iter();
        let rule = rules
            .find(|(rule, pattern)| rule.behavior == Behavior::Allow && accepts(pattern) && !is_suspended(pattern));
        rule.inspect(|(rule, _)| self.apply(rule, Some(text))).is_some()
    }

    fn allow_part(&mut self, shell: Shell, part: &Part) -> bool {
        let innermost = part.programs.last().copied().unwrap_or(0);
        let starts = [part.harmless].into_iter().chain((part.harmless > 0).then_some(0));
        starts.into_iter().any(|start| {
            // A rule that starts before the program must go on to name it: `timeout *` would allow anything.
            let program = part.programs.iter().copied().find(|&program| program >= part.harmless).unwrap_or(innermost);
            let lead: usize = part.words[start..program.max(start)].iter().map(|word| word.raw.len() + 1).sum();
            self.allow_text(shell, &part.written(start), |pattern| match pattern.is_exact {
                true => part.is_single_spaced,
                false => {
                    !part.needs_exact_rule && (lead == 0 || pattern.prefix().len() > lead) && !part.programs.is_empty()
                }
            })
        })
    }

    fn approve_part(&mut self, shell: Shell, part: &Part, files: &[Resolved<'_>]) {
        let is_approved = self.allow_part(shell, part) || self.needs_no_rule(part, files);
        let are_files_approved = files.iter().all(|file| self.approve_file(file, true));
        if !is_approved {
            note(&mut self.found.unapproved, || format!("no rule allows `{}`", abridge(&part.written(0))));
            if are_files_approved {
                self.found.suggestions.for_part(self.call.tool, part);
            }
        }
    }

    fn needs_no_rule(&self, part: &Part, files: &[Resolved<'_>]) -> bool {
        let gate = self.gate;
        let is_plain = |(file, locations): &Resolved<'_>| {
            // In zsh, `**` descends.
            let reach = if file.word.text.contains("**") { &Reach::Tree } else { &file.reach };
            // What `cp -r` reads, it also writes.
            let access = if part.effect == Effect::Edits { Access::Write } else { file.access };
            locations.iter().flatten().all(|location| {
                let could_be_option = file.word.is_glob() && files::file_name(&location.named[0]).starts_with('-');
                !could_be_option
                    && !gate.holds_guarded_file(location, reach, access, access == Access::Write && !file.is_removal)
            })
        };
        (part.effect == Effect::ReadOnly || (part.effect == Effect::Edits && gate.accepts_edits()))
            && files.iter().all(is_plain)
    }

    /// `may_write` says whether a write inside the working directories is approved already.
    fn approve_file(&mut self, (file, locations): &Resolved<'_>, may_write: bool) -> bool {
        let gate = self.gate;
        let tool = if file.access == Access::Read { "Read" } else { "Edit" };
        let is_tool_restricted = gate
            .rules
            .iter()
            .flat_map(|set| set.for_tool(tool))
            .any(|rule| rule.is_restriction() && rule.covers_tool(tool, None));
        let is_free =
            |location: &Location| (file.access == Access::Read || may_write) && location.is_within(gate.directories);
        let objection = match locations {
            None => "a path that is known only at run time",
            Some(_) if is_tool_restricted => "a file, and a rule restricts the tool for that",
            Some(all) => {
                match all.iter().find(|location| !is_free(location) && !self.allow_path(location, file.access)) {
                    None => return true,
                    Some(location) if location.is_within(gate.directories) => "a file that no rule lets it change",
                    Some(_) => "a path outside the working directories",
                }
            }
        };
        note(&mut self.found.unapproved, || format!("the command uses {objection}: {}", abridge(&file.word.raw)));
        false
    }
}

/// The paths that a glob matches, or `None` if there are too many to look at.
fn expand(word: &Word, directory: &Path) -> Option<Vec<PathBuf>> {
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let mut budget = limits::SCANNED_FILES;
    let mut paths = vec![directory.to_owned()];
    for (segment, pattern) in word.segments().into_iter().skip(usize::from(word.in_home)) {
        let Some(pattern) = pattern else {
            paths.iter_mut().for_each(|path| path.push(segment));
            continue;
        };
        let pattern = Pattern::new(&pattern).ok()?;
        let mut matches = Vec::new();
        for folder in &paths {
            let entries = files::list(folder).unwrap_or_default();
            budget = budget.checked_sub(entries.len() + 1)?;
            matches.extend(entries.into_iter().filter(|entry| pattern.matches_with(&files::file_name(entry), options)));
            // Before bash 5.2, `.*` matches the parent too.
            matches.extend(pattern.matches_with("..", options).then(|| folder.join("..")));
        }
        paths = matches;
    }
    Some(paths)
}
