//! The grounds on which each effect of a call may be allowed. Every effect needs one.

use std::path::{Path, PathBuf};

use crate::effect::{Effect, FileEffect, Run, Unknown};
use crate::findings::{Findings, abridge};
use crate::matcher::{self, Match};
use crate::paths::{Access, Reach};
use crate::permit::Ground;
use crate::reach::Handover;
use crate::rules::Scope;
use crate::scan::{Concern, Scan, scan};
use crate::shell::{FileUse, Impact, SimpleCommand};
use crate::subject::Subject;
use crate::suggest::{self, Remedy};
use crate::tools::Kind;
use crate::{Lowered, Mode, Policy, ReasonKind, Rule, made, operands};

/// Returns one entry for each effect of `call`, and notes in `found` why any of them has no ground.
///
/// `policy` may be narrower than the one that the call was lowered under, to learn what some rules alone would allow.
/// The restrictions that count are always those of the wider one.
pub(crate) fn find(policy: &Policy<'_>, call: &Lowered<'_>, found: &mut Findings) -> Vec<Option<Ground>> {
    let mut search = Search { policy, call, found };
    let line = call.line().map(|(_, line)| line);
    let by_line =
        line.into_iter().flat_map(|line| policy.rules.iter().flat_map(|set| set.allowed_commands.candidates(line)));
    let rules = policy.rules.iter().flat_map(|set| set.for_tool(call.tool)).chain(by_line);
    if let Some(rule) = search.rule_for(&Effect::Invoke, rules) {
        search.found.record(rule, line.filter(|_| matches!(rule.pattern.scope, Scope::Command(_))));
        return vec![Some(Ground::Rule); call.effects.len()];
    }
    if let Subject::Command(_, script) = call.subject
        && let Some(construct) = script.obstacle()
    {
        search.lack(|| format!("the command has {construct}, which only a rule for the whole line or tool can allow"));
        return vec![None; call.effects.len()];
    }
    let mut grounds = Vec::with_capacity(call.effects.len());
    for group in call.effects.chunk_by(|_, next| !matches!(next, Effect::Run(_))) {
        match group {
            [Effect::Run(run), operands @ ..] => search.command(&group[0], run, operands, &mut grounds),
            _ => grounds.extend(group.iter().map(|effect| search.effect(effect))),
        }
    }
    grounds
}

struct Search<'s> {
    policy: &'s Policy<'s>,
    call: &'s Lowered<'s>,
    found: &'s mut Findings,
}

impl Search<'_> {
    /// Notes an effect that only a rule for the whole line or tool could allow.
    fn lack(&mut self, message: impl FnOnce() -> String) -> Option<Ground> {
        self.lack_with(|| None, message)
    }

    /// Notes an effect that has no ground, and what would give it one.
    fn lack_with(&mut self, remedy: impl FnOnce() -> Remedy, message: impl FnOnce() -> String) -> Option<Ground> {
        self.found.suggestions.add(remedy);
        self.found.ask(ReasonKind::NoRule, message);
        None
    }

    /// In `auto` mode, a rule that would allow any code to run leaves the call to the classifier.
    fn is_suspended(&self, rule: &Rule) -> bool {
        self.policy.mode == Mode::Auto
            && match &rule.pattern.scope {
                Scope::Command(pattern) => self.policy.switches.classifies_all_shell || pattern.allows_any_code(),
                _ => matches!(self.call.kind, Some(Kind::Shell(_) | Kind::Agent)),
            }
    }

    fn rule_for<'r>(&self, effect: &Effect<'_>, mut rules: impl Iterator<Item = &'r Rule>) -> Option<&'r Rule> {
        rules.find(|rule| {
            !rule.is_restriction()
                && matcher::matches(rule, self.call, effect) == Match::Yes
                && !self.is_suspended(rule)
        })
    }

    /// Finds the ground of an effect that belongs to no command.
    fn effect(&mut self, effect: &Effect<'_>) -> Option<Ground> {
        let (policy, call) = (self.policy, self.call);
        match effect {
            Effect::Invoke if call.is_safe_tool() => Some(Ground::Table),
            Effect::Invoke if matches!(call.subject, Subject::Name(_) | Subject::Nothing) => self.lack_tool(),
            Effect::Fetch(host) => {
                match self.rule_for(effect, policy.rules.iter().flat_map(|set| set.for_host(host))) {
                    Some(rule) => {
                        self.found.record(rule, None);
                        Some(Ground::Rule)
                    }
                    None => self.lack_tool(),
                }
            }
            Effect::File(file @ FileEffect { word: None, .. }) => self.file(file),
            Effect::File(FileEffect { word: Some(file), .. }) | Effect::Unknown(Unknown::Path(file)) => {
                self.redirect(effect, file)
            }
            Effect::Invoke | Effect::Unknown(Unknown::Unmapped(_) | Unknown::Word(_) | Unknown::Program) => {
                Some(Ground::OtherEffects)
            }
            Effect::Run(_) | Effect::Unknown(_) => None,
        }
    }

    fn lack_tool(&mut self) -> Option<Ground> {
        let call = self.call;
        let is_undeclared = call.kind.is_none() && !call.tool.starts_with("mcp__");
        let advice = if is_undeclared { ", and the host's option `tools` does not say what it is" } else { "" };
        self.lack_with(|| suggest::for_tool(call), || format!("no rule allows {}{advice}", abridge(call.tool)))
    }

    /// Allow rules must cover a path both as it is named and where it leads.
    fn path_rule(&mut self, FileEffect { access, location, .. }: &FileEffect<'_>) -> Option<Ground> {
        let rule_for = |path: &Path| {
            let mut rules = self.policy.rules.iter().flat_map(|set| set.for_path(path));
            rules.find(|rule| !rule.is_restriction() && matcher::matches_path(rule, self.call, *access, path))
        };
        let rule = location.named.iter().find_map(|named| rule_for(named))?;
        location.real.iter().all(|real| rule_for(real).is_some()).then_some(())?;
        self.found.record(rule, Some(&location.name()));
        Some(Ground::Rule)
    }

    /// Finds the ground for the file of a file tool.
    fn file(&mut self, file: &FileEffect<'_>) -> Option<Ground> {
        let (policy, FileEffect { access, location, .. }) = (self.policy, file);
        let is_inside = policy.is_inside(location);
        let is_readable = |real: &PathBuf| policy.readable.iter().any(|own| real.starts_with(own));
        let is_free = match access {
            Access::Read => is_inside || location.real.iter().all(is_readable),
            Access::Write => is_inside && policy.accepts_edits(),
        };
        self.path_rule(file).or(is_free.then_some(Ground::Mode)).or_else(|| {
            let cause = if is_inside {
                "would be changed, and no rule allows that"
            } else {
                "is outside the working directories"
            };
            self.lack_with(|| suggest::for_file(policy, file), || format!("{} {cause}", abridge(&location.name())))
        })
    }

    fn redirect(&mut self, effect: &Effect<'_>, file: &FileUse) -> Option<Ground> {
        if file.access == Access::Write && (file.word.in_home || file.word.is_glob()) {
            return self.lack(|| format!("the command writes to {}", abridge(&file.word.raw)));
        }
        self.shell_file(effect, file, self.policy.accepts_edits())
    }

    /// `may_write` says whether a write inside the working directories has a ground already.
    fn shell_file(&mut self, effect: &Effect<'_>, file: &FileUse, may_write: bool) -> Option<Ground> {
        let (policy, tool) = (self.policy, if file.access == Access::Read { "Read" } else { "Edit" });
        let is_tool_restricted = || {
            let mut rules = self.call.policy.rules.iter().flat_map(|set| set.for_tool(tool));
            rules.any(|rule| rule.is_restriction() && rule.covers_tool(tool, None))
        };
        let cause = match effect {
            Effect::File(_) if is_tool_restricted() => "a file, and a rule restricts the tool for that",
            Effect::File(known) => match policy.is_inside(&known.location) {
                true if file.access == Access::Read || may_write => return Some(Ground::Mode),
                _ if self.path_rule(known).is_some() => return Some(Ground::Rule),
                true => "a file that no rule lets it change",
                false => "a path outside the working directories",
            },
            _ => "a path that is known only at run time",
        };
        let grantable = match effect {
            Effect::File(known) if !is_tool_restricted() => Some(known),
            _ => None,
        };
        self.lack_with(
            || suggest::for_shell_file(policy, grantable?, may_write),
            || format!("the command uses {cause}: {}", abridge(&file.word.raw)),
        )
    }

    /// Adds the grounds of a command and of the effects that follow it.
    fn command(
        &mut self,
        effect: &Effect<'_>,
        run: &Run<'_>,
        operands: &[Effect<'_>],
        grounds: &mut Vec<Option<Ground>>,
    ) {
        // Whoever allows `sh -c` or `find -exec` allows what it starts.
        let Some(command) = run.command.filter(|command| !command.is_indirect) else {
            return grounds.resize(grounds.len() + 1 + operands.len(), Some(Ground::OtherEffects));
        };
        let (policy, written) = (self.policy, &run.readings[0]);
        let unwrapped = written.get(command.offset_of(command.harmless)..).unwrap_or_default();
        let plain = command.with_plain_names().map(|plain| [plain.harmless, 0].map(|start| plain.written(start)));
        let texts = [unwrapped].into_iter().chain((command.harmless > 0).then_some(&**written));
        let texts = texts.chain(plain.iter().flatten().map(String::as_str));
        let rules =
            texts.flat_map(|text| policy.rules.iter().flat_map(move |set| set.allowed_commands.candidates(text)));
        let rule = self.rule_for(effect, rules).inspect(|rule| self.found.record(rule, Some(unwrapped)));
        let (call, message) = (self.call, || format!("no rule allows `{}`", abridge(written)));
        grounds.push(match rule.map_or_else(|| self.table(command, operands), |_| Ok(Ground::Rule)) {
            Ok(ground) => Some(ground),
            // A wildcard would let every later command of this kind reach the file too, so only the line is suggested.
            Err(Some(Scan::Found(path))) => {
                self.lack(|| format!("{}, which takes in {}", message(), abridge(&path.to_string_lossy())))
            }
            Err(Some(_)) => self.lack(|| format!("{}, which takes in files that cannot all be checked", message())),
            Err(None) => self.lack_with(|| suggest::for_command(call, command), message),
        });
        grounds.extend(operands.iter().map(|operand| match operand.word() {
            Some(file) if !file.is_a_guess => self.shell_file(operand, file, true),
            _ => Some(Ground::OtherEffects),
        }));
    }

    /// The tables allow a command only if its operands hide no option and no restricted file.
    /// The error holds the scan that stood in the way, if one did.
    fn table(&self, command: &SimpleCommand, operands: &[Effect<'_>]) -> Result<Ground, Option<Scan>> {
        let obstacle = |operand: &Effect<'_>| {
            let Effect::File(FileEffect { location, word: Some(file), .. }) = operand else { return None };
            // What `cp -r` reads, it also writes.
            let access = if command.impact == Impact::Edits { Access::Write } else { file.access };
            let concern =
                if access == Access::Write && !file.is_removal { Concern::Spreading } else { Concern::Escapes };
            Some(scan(self.call, (location, &file.reach, access), concern)).filter(|found| *found != Scan::Clear)
        };
        let may_hide_option = |file: &FileUse| match &file.reach {
            Reach::Selected(own) if own.handover == Handover::Split => made::may_reshape(self.call, command),
            _ => operands::may_become_option(self.call, command, file),
        };
        let is_listed =
            self.call.only_reads(command) || (command.impact == Impact::Edits && self.policy.accepts_edits());
        if !is_listed || command.files.iter().any(may_hide_option) {
            return Err(None);
        }
        operands.iter().find_map(obstacle).map_or(Ok(Ground::Table), |found| Err(Some(found)))
    }
}
