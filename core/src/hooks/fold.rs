//! What the statements of an event's hooks add up to.

use std::cmp::Reverse;

use serde::Deserialize;
use serde_json::Value;

use super::{Ending, Rewriter, Selected, Statement};
use crate::wire::{Action, Behavior, Event, Outcome, TraceEntry, TraceKind};

/// Values that replace an input field whole, and the field that each replaces.
const REWRITES: [(&str, &str); 2] = [("updatedInput", "tool_input"), ("updatedToolOutput", "tool_response")];
const CLASSIFIER_UNITS: usize = 2000;

pub(crate) type Report = (Selected, Statement);

#[derive(Default)]
pub(crate) struct Folded {
    pub outcome: Outcome,
    /// The hooks' advice, before a guard without a verdict turns it into ask.
    pub advice: Option<Behavior>,
    pub silent_guard: Option<String>,
    /// Who supplied the `updatedInput` that won.
    pub rewriter: Rewriter,
}

impl Folded {
    /// Adds what the host's and policy's guards said of the rewritten input.
    pub fn overrule(&mut self, later: Self) {
        let (own, said) = (&mut self.outcome, later.outcome);
        // No earlier allow covers what they have now rewritten.
        if later.advice > self.advice || (later.rewriter.hook.is_some() && self.advice == Some(Behavior::Allow)) {
            (self.advice, own.permission, own.reason) = (later.advice, later.advice, said.reason);
        }
        if later.rewriter.hook.is_some() {
            self.rewriter = later.rewriter;
        }
        self.silent_guard = self.silent_guard.take().or(later.silent_guard);
        own.stopped |= said.stopped;
        own.blocked = said.blocked;
        for (all, more) in [(&mut own.context, said.context), (&mut own.messages, said.messages)] {
            all.extend(more.into_iter().filter(|text| !all.contains(text)).collect::<Vec<_>>());
        }
        own.failures.extend(said.failures);
        own.values.extend(said.values);
    }

    /// For a host that fires the event itself.
    pub fn into_outcome(mut self) -> Outcome {
        if self.silent_guard.is_some() && self.advice < Some(Behavior::Ask) {
            (self.outcome.permission, self.outcome.reason) = (Some(Behavior::Ask), self.silent_guard);
        }
        self.outcome
    }
}

/// For endings that are no command's, and so do not need the event's subject.
pub(crate) fn reports(selected: Vec<Selected>, endings: impl IntoIterator<Item = Ending>) -> Vec<Report> {
    let report = |(selected, ending): (Selected, Ending)| {
        let statement = Statement::new(&selected.hook, "", ending);
        (selected, statement)
    };
    selected.into_iter().zip(endings).map(report).collect()
}

pub(crate) fn trace(reports: &[Report]) -> impl Iterator<Item = TraceEntry> {
    reports.iter().map(|(selected, said)| {
        TraceEntry::new(TraceKind::Hook, &selected.hook.label, said.permission, &selected.hook.origin)
    })
}

/// `is_original` tells whether a value equals the input field of that name. It is asked only about rewrites.
pub(crate) fn fold(event: Event, mut reports: Vec<Report>, is_original: impl Fn(&str, &Value) -> bool) -> Folded {
    let mut folded = Folded::default();
    if reports.iter().any(|(_, said)| said.has_values()) {
        for (selected, said) in &mut reports {
            if !selected.may_allow {
                said.values.shift_remove("updatedPermissions");
            }
            for (key, field) in REWRITES {
                match said.values.get(key) {
                    Some(value) if is_original(field, value) => {}
                    // Its allow was for the input that it may not write.
                    Some(_) if !selected.may_rewrite => selected.may_allow = false,
                    _ => continue,
                }
                said.values.shift_remove(key);
            }
        }
        merge_values(&reports, &mut folded);
    }
    let Folded { outcome, advice, silent_guard, .. } = &mut folded;
    for (selected, said) in &mut reports {
        // An allow covers only the input that its hook saw or made.
        let is_for_other_input = said.values.get("updatedInput") != outcome.values.get("updatedInput");
        if said.permission == Some(Behavior::Allow) && (!selected.may_allow || is_for_other_input) {
            (said.permission, said.reason) = (None, None);
        }
        *advice = said.permission.max(*advice);
        outcome.stopped |= said.stops;
        outcome.blocked |= said.blocks;
    }
    if outcome.stopped && event.is_guard() {
        *advice = Some(Behavior::Deny);
    }
    for (Selected { hook, .. }, said) in reports {
        let reason = said.reason.filter(|_| said.blocks || said.permission == *advice);
        for text in said.stop_reason.into_iter().chain(reason) {
            outcome.reason = Some(outcome.reason.take().map_or_else(String::new, |earlier| earlier + "\n") + &text);
        }
        outcome.context.extend(said.context);
        outcome.messages.extend(said.messages);
        if let Some(message) = said.failure {
            if said.is_silenced && event.is_guard() {
                silent_guard.get_or_insert_with(|| {
                    format!("the hook [{}] in {} gave no verdict: {message}", hook.label, hook.origin)
                });
            }
            outcome.failures.push(hook.failure(message));
        }
    }
    outcome.blocked &= !outcome.stopped;
    outcome.permission = *advice;
    if *advice == Some(Behavior::Defer) {
        // The hooks run again when the call is resumed.
        outcome.context.clear();
        outcome.values.shift_remove("updatedInput");
    }
    folded
}

/// The most refusing answer to an elicitation wins a conflict, then policy, then the host's callbacks, then the first in listing order.
fn merge_values(reports: &[Report], folded: &mut Folded) {
    let mut ranked: Vec<_> = reports.iter().collect();
    ranked.sort_by_key(|(selected, said)| {
        let refusal = said.values.get("action").and_then(|action| Action::deserialize(action).ok());
        (Reverse(refusal), Reverse(selected.hook.rank()), !selected.hook.is_callback())
    });
    let Outcome { values, messages, .. } = &mut folded.outcome;
    for (selected, said) in ranked {
        for (key, value) in &said.values {
            match (values.get_mut(key), value) {
                (None, _) => {
                    values.insert(key.clone(), value.clone());
                    if key == "updatedInput" {
                        folded.rewriter = Rewriter { rank: selected.hook.rank(), hook: Some(selected.hook.clone()) };
                    }
                }
                (Some(held), _) if held == value => {}
                (Some(Value::Array(all)), Value::Array(more)) if key != "updatedToolOutput" => {
                    all.extend(more.iter().filter(|item| !all.contains(item)).cloned().collect::<Vec<_>>());
                }
                (Some(Value::Bool(held)), Value::Bool(more)) if key != "updatedToolOutput" => *held |= more,
                (Some(Value::String(held)), Value::String(more)) if key == "terminalSequence" => held.push_str(more),
                (Some(Value::String(held)), Value::String(more)) if key == "classifierContext" => {
                    held.extend(["\n", more])
                }
                _ => messages.push(format!("The {key} of the hook [{}] lost to another hook's.", selected.hook.label)),
            }
        }
    }
    if let Some(Value::String(text)) = values.get_mut("classifierContext") {
        let mut units = 0;
        text.retain(|character| {
            units += character.len_utf16();
            units <= CLASSIFIER_UNITS
        });
    }
}
