//! The only matcher. Rules, a hook's `if`, a skill's grants, an agent's tools and the sandbox's paths all use it.
//!
//! It errs in opposite directions for the two kinds of rule. A deny or ask rule matches whatever it might mean, and
//! says `Maybe` if the call does not show. An allow rule says `Yes` only to what it surely means.

use std::path::Path;

use crate::effect::{Effect, FileEffect, Run, Unknown};
use crate::paths::{Access, Reach};
use crate::rules::{CommandPattern, PathPattern, Purpose, Scope};
use crate::shell::SimpleCommand;
use crate::subject::Subject;
use crate::tools::Kind;
use crate::{Behavior, Lowered, Rule, SYSTEM, spell};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Match<'a> {
    No,
    /// The rule may match. The text completes the sentence "the call has …".
    Maybe(&'a str),
    Yes,
}

impl Match<'_> {
    fn yes_if(is_match: bool) -> Self {
        if is_match { Self::Yes } else { Self::No }
    }

    fn maybe_if(may_match: bool, cause: &str) -> Match<'_> {
        if may_match { Match::Maybe(cause) } else { Match::No }
    }
}

/// Tests one rule against one effect of `call`. A rule that stands in for a broken one never says `Yes`.
pub(crate) fn matches<'a>(rule: &'a Rule, call: &Lowered<'_>, effect: &Effect<'a>) -> Match<'a> {
    let found = match (&rule.pattern.scope, effect) {
        _ if rule.stands_for.as_ref().is_some_and(|text| call.policy.tools.declared(text).is_some()) => Match::No,
        (_, Effect::Invoke) => invocation(rule, call),
        (_, Effect::Run(run)) => command_pattern(rule, call).map_or(Match::No, |pattern| command(rule, pattern, run)),
        (_, Effect::File(file)) => restricted_file(rule, call, file),
        (Scope::Domain(domain), Effect::Fetch(host)) => Match::yes_if(domain.matches(host)),
        (_, Effect::Unknown(unknown)) if rule.is_restriction() => hidden(rule, call, *unknown),
        _ => Match::No,
    };
    rule.fault.as_deref().filter(|_| found != Match::No).map_or(found, Match::Maybe)
}

fn names_tool(rule: &Rule, call: &Lowered<'_>) -> bool {
    rule.pattern.names_tool(call.tool, call.info.server.as_deref())
}

/// Tests what a rule says of the call as a whole: its tool, a parameter, a name or the entire command line.
fn invocation(rule: &Rule, call: &Lowered<'_>) -> Match<'static> {
    let has_parameter = rule.pattern.parameter.as_ref().is_some_and(|(field, value)| {
        let given =
            call.action.input.get(field).filter(|given| !given.is_object() && !given.is_array() && !given.is_null());
        given.is_some_and(|given| value.matches(&spell(given)))
    });
    match (&rule.pattern.scope, call.subject) {
        _ if has_parameter && names_tool(rule, call) => Match::Yes,
        (Scope::Names(names), Subject::Name(called)) if names_tool(rule, call) => {
            let own = call.info.skill.as_ref().map_or(called, |(name, _)| name);
            let others = call.info.aliases.iter().chain([called]).filter(|_| rule.is_restriction());
            Match::yes_if([own].into_iter().chain(others).any(|name| names.iter().any(|rule| rule.matches(name))))
        }
        (Scope::Command(_), Subject::Command(_, script)) => match command_pattern(rule, call).zip(call.line()) {
            Some((pattern, (_, line))) if pattern.is_exact && pattern.matches(line) => Match::Yes,
            // A hook reads the whole line itself, so it runs whenever the line could interest it.
            Some((pattern, (_, line))) if rule.pattern.purpose == Purpose::Condition => {
                Match::maybe_if(pattern.matches(line) || (script.expands && pattern.tests_arguments()), "an expansion")
            }
            Some((pattern, (_, line))) => Match::maybe_if(
                rule.is_restriction() && pattern.spans_parts && pattern.matches(line),
                "the same operators",
            ),
            None => Match::No,
        },
        _ => Match::yes_if(rule.covers_tool(call.tool, call.info.server.as_deref())),
    }
}

/// Returns the rule's pattern if it is for this call's shell. An allow of `Monitor(..)` does not cover Bash.
fn command_pattern<'r>(rule: &'r Rule, call: &Lowered<'_>) -> Option<&'r CommandPattern> {
    let Scope::Command(pattern) = &rule.pattern.scope else { return None };
    let is_for_tool = rule.is_restriction() || rule.pattern.tool.prefix() != "Monitor" || call.tool == "Monitor";
    (call.kind == Some(Kind::Shell(pattern.shell)) && is_for_tool).then_some(pattern)
}

fn command(rule: &Rule, pattern: &CommandPattern, run: &Run<'_>) -> Match<'static> {
    if !rule.is_restriction() {
        return Match::yes_if(run.command.is_some_and(|command| {
            allows_command(pattern, command, &run.readings[0])
                || command.with_plain_names().is_some_and(|plain| allows_command(pattern, &plain, &plain.written(0)))
        }));
    }
    if run.readings.iter().any(|reading| pattern.matches(reading)) {
        Match::Yes
    } else if run.readings.iter().any(|reading| pattern.may_match(reading)) {
        Match::Maybe("a word that is known only at run time")
    } else {
        let is_respelt = SYSTEM.ignores_case() && run.command.is_some_and(|command| pattern.respells(command));
        Match::maybe_if(is_respelt, "a program that this system also runs under another name")
    }
}

/// An allow rule is tested against the command as written, and against what follows its harmless wrappers.
fn allows_command(pattern: &CommandPattern, command: &SimpleCommand, written: &str) -> bool {
    // A rule that starts before the program must go on to name it, since `timeout *` would allow anything.
    let program = command.programs.iter().copied().find(|&program| program >= command.harmless);
    [command.harmless, 0].into_iter().any(|start| {
        let names_program = |program| {
            let lead = command.offset_of(program) - command.offset_of(start);
            lead == 0 || pattern.prefix().len() > lead
        };
        let is_usable = match pattern.is_exact {
            true => command.is_single_spaced,
            false => !command.needs_exact_rule && program.is_some_and(names_program),
        };
        is_usable && written.get(command.offset_of(start)..).is_some_and(|text| pattern.matches(text))
    })
}

/// Returns the rule's pattern if it bears on `access` by this call. Allowing an edit allows a read, and denying a read
/// denies an edit.
pub(crate) fn path_pattern<'r>(rule: &'r Rule, call: &Lowered<'_>, access: Access) -> Option<&'r PathPattern> {
    let implying = if access == Access::Read { Behavior::Allow } else { Behavior::Deny };
    match &rule.pattern.scope {
        Scope::Files(own, pattern) => (*own == access || rule.behavior == implying).then_some(pattern),
        Scope::ToolFiles(own, pattern) => (*own == access && names_tool(rule, call)).then_some(pattern),
        _ => None,
    }
}

/// Tests a rule against one form of a path. An allow needs every form, and may take a different rule for each.
pub(crate) fn matches_path(rule: &Rule, call: &Lowered<'_>, access: Access, path: &Path) -> bool {
    let anchors = call.policy.anchors;
    path_pattern(rule, call, access).is_some_and(|pattern| {
        pattern.matches(path, anchors) && !rule.exemptions().iter().any(|own| own.exempts(path, pattern, anchors))
    })
}

/// A deny or ask rule needs only one form of a path.
fn restricted_file(rule: &Rule, call: &Lowered<'_>, file: &FileEffect<'_>) -> Match<'static> {
    let Some(pattern) = path_pattern(rule, call, file.access).filter(|_| rule.is_restriction()) else {
        return Match::No;
    };
    if file.location.forms().any(|form| matches_path(rule, call, file.access, form)) {
        return Match::Yes;
    }
    if file.location.is_unknown(file.access) {
        return Match::Maybe("a path that may lead to any file");
    }
    let changes_tree = file.access == Access::Write && *file.reach != Reach::Itself;
    let holds_match = changes_tree && file.location.forms().any(|form| pattern.lies_within(form));
    Match::maybe_if(holds_match, "a folder that it changes whole")
}

/// Tests whether what is unknown could hide something that a deny or ask rule matches.
fn hidden(rule: &Rule, call: &Lowered<'_>, unknown: Unknown<'_>) -> Match<'static> {
    let is_about = |access| path_pattern(rule, call, access).is_some();
    let governs_tool = || match call.kind {
        Some(Kind::Shell(_)) => {
            command_pattern(rule, call).is_some() || is_about(Access::Read) || is_about(Access::Write)
        }
        Some(Kind::File(access, _)) => is_about(access),
        Some(Kind::Search) => is_about(Access::Read),
        _ => names_tool(rule, call),
    };
    match unknown {
        Unknown::Code(cause) => Match::maybe_if(governs_tool(), cause),
        Unknown::Program => Match::maybe_if(governs_tool(), "a program that this system also runs under another name"),
        Unknown::Path(file) => Match::maybe_if(is_about(file.access), "a path that is known only at run time"),
        Unknown::Field(_) | Unknown::Unmapped(_) => {
            let is_for_tool = governs_tool() || names_tool(rule, call) || rule.covers_tool(call.tool, None);
            Match::maybe_if(is_for_tool, "an input that cannot be read in full")
        }
        Unknown::Construct | Unknown::Word(_) => Match::No,
    }
}
