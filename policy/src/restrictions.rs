//! The objections that deny and ask rules bring. One effect is enough for each.

use crate::effect::{Effect, Unknown};
use crate::findings::{Findings, abridge};
use crate::matcher::{self, Match};
use crate::paths::{Access, Reach};
use crate::reach::Handover;
use crate::rules::Scope;
use crate::scan::{Concern, Scan, scan};
use crate::shell::HOLE;
use crate::{Behavior, Lowered, ReasonKind, Rule, RuleSet, SYSTEM, Source, holes};

/// Tests the deny and ask rules against `call`, and against the same call under the host's own name.
pub(crate) fn check(call: &Lowered<'_>, found: &mut Findings) {
    call.effects.iter().for_each(|effect| check_effect(call, effect, found));
    if let Some(own) = call.action.own.as_deref().filter(|own| own.tool != call.tool || own.input != call.action.input)
    {
        let own = crate::lower(call.policy, own);
        // The host's tool need not have the fields of a known tool that happens to share its name.
        let effects = own.effects.iter().filter(|effect| !matches!(effect, Effect::Unknown(Unknown::Field(_))));
        effects.for_each(|effect| check_effect(&own, effect, found));
    }
}

fn check_effect(call: &Lowered<'_>, effect: &Effect<'_>, found: &mut Findings) {
    let mut test = |rule: &Rule| rule.is_restriction() && apply(rule, call, effect, found);
    for set in call.policy.rules {
        likely_rules(set, call, effect, &mut test);
        possible_rules(set, call, effect, &mut test);
    }
    // A search that does not leave restricted files out of its results would show them.
    // What `find` hands to another program counts as that program's operands.
    if let Effect::File(file) = effect
        && (file.word.is_none() || matches!(file.reach, Reach::Selected(own) if own.handover != Handover::None))
        && !call.action.filters_results
    {
        match scan(call, (&file.location, file.reach, file.access), Concern::Restricted) {
            Scan::Clear => {}
            Scan::Found(path) => found.ask(ReasonKind::RestrictedSearch, || {
                format!("the search takes in {}, which a rule guards", abridge(&path.to_string_lossy()))
            }),
            Scan::Unfinished => found.ask(ReasonKind::RestrictedSearch, || {
                let folder = abridge(&file.location.name());
                format!("{folder} is too large, or cannot be read, to check for files that a rule guards")
            }),
        }
    }
}

/// Visits every rule of `set` that could say `Yes` to the effect.
fn likely_rules(set: &RuleSet, call: &Lowered<'_>, effect: &Effect<'_>, test: &mut impl FnMut(&Rule) -> bool) {
    let visit = |rule| _ = test(rule);
    match effect {
        Effect::Invoke => {
            let by_field = call.action.input.keys().flat_map(|field| set.for_field(field));
            let by_line = call.line().into_iter().flat_map(|(_, line)| set.restricted_commands.candidates(line));
            set.for_tool(call.tool).chain(by_field).chain(by_line).for_each(visit);
        }
        Effect::Run(run) => {
            run.readings.iter().flat_map(|text| set.restricted_commands.candidates(text)).for_each(visit)
        }
        Effect::File(file) => file.location.forms().flat_map(|form| set.for_path(form)).for_each(visit),
        Effect::Fetch(host) => set.for_host(host).for_each(visit),
        Effect::Unknown(_) => {}
    }
}

/// Visits the other rules until one says `Maybe`. Hundreds may, and one is reason enough to ask.
fn possible_rules(
    set: &RuleSet,
    call: &Lowered<'_>,
    effect: &Effect<'_>,
    test: &mut impl FnMut(&Rule) -> bool,
) -> bool {
    match effect {
        Effect::Run(run) if !SYSTEM.ignores_case() => {
            // An exact rule is compared without the blanks around the text before the hole.
            let heads = run.readings.iter().filter_map(|reading| Some(reading.split_once(HOLE)?.0));
            let heads = heads.map(|head| if head.starts_with(' ') { "" } else { head.trim_end_matches(' ') });
            heads.flat_map(|head| set.restricted_commands.continuations(head)).any(test)
        }
        Effect::File(file) if file.location.is_unknown(file.access) => set.restrictions().any(test),
        Effect::File(file) if file.access == Access::Read || *file.reach == Reach::Itself => false,
        Effect::Invoke | Effect::Fetch(_) | Effect::Unknown(Unknown::Construct) => false,
        Effect::Unknown(Unknown::Unmapped(_)) => set.for_tool(call.tool).chain(set.restrictions()).any(test),
        _ => set.restrictions().any(test),
    }
}

/// Adds what `rule` says of the effect, and returns whether it says `Maybe`.
///
/// A `Yes` must not end the search for a `Maybe`: a hook may approve the first, and only a person the second.
fn apply(rule: &Rule, call: &Lowered<'_>, effect: &Effect<'_>, found: &mut Findings) -> bool {
    let Rule { behavior, text, origin, .. } = rule;
    match (matcher::matches(rule, call, effect), effect) {
        (Match::No, _) => return false,
        (Match::Maybe(fault), _) if rule.fault.is_some() => found.ask(ReasonKind::BrokenRule, || fault.to_owned()),
        (Match::Maybe(_), Effect::Unknown(Unknown::Unmapped(cause))) => {
            found.ask(ReasonKind::UnmappedInput, || (*cause).to_owned());
        }
        (Match::Maybe(_), Effect::Unknown(Unknown::Path(file))) if holes::rules_out(rule, call, file) => return false,
        (Match::Maybe(cause), _) => {
            found.record(rule, None);
            let what = if call.line().is_some() { "command" } else { "call" };
            found.ask(ReasonKind::PossibleRule, || {
                format!("the {what} has {cause}, so the {behavior} rule {text} in {origin} may apply")
            });
        }
        (Match::Yes, _) if is_skipped(rule, call) => return false,
        (Match::Yes, _) => {
            let part = matched_part(rule, call, effect);
            found.record(rule, part.as_deref());
            if *behavior == Behavior::Deny {
                found.deny(ReasonKind::DenyRule, || {
                    let command = call.line().map(|(_, line)| format!(" with command {}", abridge(line)));
                    let object = command.or_else(|| Some(format!(" on {}", abridge(&part?)))).unwrap_or_default();
                    format!("Permission to use {}{object} has been denied. The rule is {text}.", call.tool)
                });
            } else {
                found.ask(ReasonKind::AskRule, || format!("the rule {text} in {origin} asks first"));
            }
            return false;
        }
    }
    true
}

fn matched_part(rule: &Rule, call: &Lowered<'_>, effect: &Effect<'_>) -> Option<String> {
    match effect {
        Effect::Invoke if matches!(rule.pattern.scope, Scope::Command(_)) => call.line().map(|(_, line)| line.into()),
        Effect::Run(run) => Some(run.readings[0].clone()),
        Effect::File(file) => {
            let form = file.location.forms().find(|form| matcher::matches_path(rule, call, file.access, form))?;
            Some(form.to_string_lossy().into_owned())
        }
        _ => None,
    }
}

/// Returns whether `webFetchAllowRulesSkipAsk` lets a managed allow of this domain beat `rule`.
fn is_skipped(rule: &Rule, call: &Lowered<'_>) -> bool {
    let is_managed = |rule: &Rule, behavior| rule.origin.source == Source::Managed && rule.behavior == behavior;
    let is_allowed = |effect: &Effect<'_>| {
        let Effect::Fetch(host) = effect else { return false };
        let mut rules = call.policy.rules.iter().flat_map(|set| set.for_host(host));
        rules.any(|own| is_managed(own, Behavior::Allow) && matcher::matches(own, call, effect) == Match::Yes)
    };
    call.policy.switches.managed_domains_skip_ask
        && is_managed(rule, Behavior::Ask)
        && rule.text == "WebFetch"
        && call.effects.iter().any(is_allowed)
}
