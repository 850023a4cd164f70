//! The checks on a shell command: deny and ask need any one part, and allow needs every part.

use super::assess::{Assessor, abridge, note};
use super::by_prefix::ByPrefix;
use super::command::{CommandPattern, Shell};
use super::folder_scan::Scan;
use super::operand_checks::Resolved;
use super::path::{Access, Reach};
use super::rule::Rule;
use super::rule_set::RuleSet;
use super::safety;
use super::shell::{self, Effect, HOLE, Part, Script};
use crate::platform::SYSTEM;
use crate::wire::Mode;

impl<'a> Assessor<'a> {
    pub fn assess_command(&mut self, shell: Shell, line: &str, script: &Script, is_tool_allowed: bool) {
        self.restrict_line(shell, line, script);
        let redirects: Vec<_> = script.redirects.iter().map(|file| self.restrict_file(file)).collect();
        let operands: Vec<Vec<_>> =
            script.parts.iter().map(|part| part.files.iter().map(|file| self.restrict_file(file)).collect()).collect();
        self.found.changes_files |= script.parts.iter().any(|part| part.effect == Effect::ChangesFiles);
        if self.gate.blocks_outside_reads {
            script.parts.iter().for_each(|part| self.restrict_outside_words(part));
        }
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

    /// The rules in one `index` of each set that match `text`.
    fn matching<'t>(
        &self,
        index: fn(&RuleSet) -> &ByPrefix,
        shell: Shell,
        text: &'t str,
    ) -> impl Iterator<Item = (&'a Rule, &'a CommandPattern)> + use<'a, 't> {
        let rules = self.gate.rules.iter().flat_map(move |set| index(set).candidates(text));
        rules.filter_map(move |rule| Some((rule, rule.command(shell).filter(|pattern| pattern.matches(text))?)))
    }

    pub fn restrict_text(&mut self, shell: Shell, text: &str, part: &str) {
        for (rule, _) in self.matching(RuleSet::restricted_commands, shell, text) {
            self.apply(rule, Some(part));
        }
    }

    /// A deny or ask rule that matches for some value of the holes in `reading`.
    fn possible_restriction(&self, shell: Shell, reading: &str) -> Option<&'a Rule> {
        let (head, _) = reading.split_once(HOLE)?;
        // An exact rule is compared without the blanks around the head.
        let head = if head.starts_with(' ') { "" } else { head.trim_end_matches(' ') };
        let mut rules = self.gate.rules.iter().flat_map(|set| set.restricted_commands().continuations(head));
        rules.find(|rule| rule.command(shell).is_some_and(|pattern| pattern.may_match(reading)))
    }

    fn restrict_line(&mut self, shell: Shell, line: &str, script: &Script) {
        let gate = self.gate;
        for part in &script.parts {
            if SYSTEM.ignores_case() {
                self.restrict_spellings(shell, part);
            }
            let readings = part.readings();
            for reading in &readings {
                self.restrict_text(shell, reading, &readings[0]);
                if let Some(rule) = self.possible_restriction(shell, reading) {
                    self.doubt(rule, "a word that is known only at run time");
                }
            }
        }
        for (rule, pattern) in self.matching(RuleSet::restricted_commands, shell, line) {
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
            self.suspect(shell, line, cause);
        }
    }

    /// The safety checks, for a line that has no analysis.
    fn suspect(&mut self, shell: Shell, line: &str, cause: &str) {
        let (found, plain) = (
            &mut self.found,
            line.replace("\\\n", "")
                .replace('\\', if shell == Shell::Bash { "" } else { "/" })
                .replace(['"', '\''], ""),
        );
        if safety::may_remove_anything(&plain) {
            note(&mut found.critical, || format!("the command has {cause}, and may remove anything"));
        }
        if (shell == Shell::PowerShell || safety::may_write(&plain)) && safety::names_protected(&plain) {
            note(&mut found.protected, || format!("the command has {cause}, and may write to a protected path"));
        }
        if self.gate.blocks_outside_reads {
            note(&mut found.demanded, || {
                format!("the command has {cause}, and may read outside the working directories")
            });
        }
        found.changes_files = true;
    }

    fn allow_text(&mut self, shell: Shell, text: &str, accepts: impl Fn(&CommandPattern) -> bool) -> bool {
        let is_suspended = |pattern: &CommandPattern| self.gate.mode == Mode::Auto && pattern.allows_any_code();
        let mut rules = self.matching(RuleSet::allowed_commands, shell, text);
        let rule =
            rules.find(|(rule, pattern)| rule.grants_to(self.call.tool) && accepts(pattern) && !is_suspended(pattern));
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
        let are_files_approved = files.iter().all(|file| file.0.is_a_guess || self.approve_file(file, true));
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
                let mut matched = location.named[0].iter().rev().take(file.word.text.split('/').count());
                let could_be_option =
                    file.word.is_glob() && matched.any(|name| name.as_encoded_bytes().starts_with(b"-"));
                !could_be_option
                    && self.scan(location, reach, access, access == Access::Write && !file.is_removal) == Scan::Clear
            })
        };
        (part.effect == Effect::ReadOnly || (part.effect == Effect::Edits && gate.accepts_edits()))
            && files.iter().all(is_plain)
    }
}
