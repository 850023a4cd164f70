//! What hooks, the classifier or a person replied about a call, and how that fills in a decision.

use std::path::PathBuf;

use agentcore_policy::{Next, Permit, Ruling};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::hooks::{Folded, Rewriter};
use crate::session::Resolution;
use crate::wire::{Behavior, Decision, Failure, Object, Outcome, Part, PermissionUpdate, TraceEntry};

/// The part of a reply that decides nothing, and only goes on to the host.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::session) struct Notes {
    pub context: Vec<String>,
    pub messages: Vec<String>,
    pub failures: Vec<Failure>,
    pub stopped: bool,
    /// A reply that is recalled rings no bell, and traces no hook, since none has run.
    #[serde(skip)]
    pub terminal_sequence: Option<String>,
    #[serde(skip)]
    pub trace: Vec<TraceEntry>,
}

#[derive(Default)]
pub(in crate::session) struct Reply {
    pub behavior: Option<Behavior>,
    pub reason: Option<String>,
    /// Why one of those who were asked gave no verdict.
    pub failure: Option<String>,
    pub rewrite: Option<Object>,
    pub rewriter: Rewriter,
    pub updates: Vec<PermissionUpdate>,
    pub notes: Notes,
}

impl Reply {
    /// Returns a person's plain yes.
    pub fn approval() -> Self {
        Self { behavior: Some(Behavior::Allow), reason: Some("the user approved it".into()), ..Self::default() }
    }

    pub fn of_person(Resolution { approve, by, reason, updates }: &Resolution) -> Self {
        let (behavior, verb) =
            if *approve { (Behavior::Allow, "approved") } else { (Behavior::Deny, "did not approve") };
        let said = format!("{} {verb} this call", by.as_deref().unwrap_or("The user"));
        let reason = reason.as_ref().map_or_else(|| format!("{said}."), |reason| format!("{said}: {reason}"));
        Self { behavior: Some(behavior), reason: Some(reason), updates: updates.clone(), ..Self::default() }
    }

    pub fn of_hooks(folded: Folded, trace: Vec<TraceEntry>) -> Self {
        let Outcome { stopped, reason, context, messages, failures, mut values, .. } = folded.outcome;
        let terminal_sequence = values.get("terminalSequence").and_then(Value::as_str).map(str::to_owned);
        let updates = values.shift_remove("updatedPermissions").and_then(|all| serde_json::from_value(all).ok());
        Self {
            behavior: folded.advice,
            reason,
            failure: folded.silent_guard,
            rewrite: values.get_mut("updatedInput").and_then(Value::as_object_mut).map(std::mem::take),
            rewriter: folded.rewriter,
            updates: updates.unwrap_or_default(),
            notes: Notes { context, messages, failures, stopped, terminal_sequence, trace },
        }
    }
}

impl Decision {
    /// Returns a decision that asks, and does not yet say about which call.
    pub(super) fn pending(id: String, parts: Vec<Part>) -> Self {
        let (reason, reasons, tool, cwd, input, context, messages) = Default::default();
        let (terminal_sequence, stopped, failures, suggestions, requested, trace) = Default::default();
        let behavior = Behavior::Ask;
        Self {
            behavior,
            reason,
            reasons,
            tool,
            id,
            cwd,
            input,
            parts,
            context,
            messages,
            terminal_sequence,
            stopped,
            failures,
            suggestions,
            requested,
            trace,
        }
    }

    /// A guard that is asked again about a rewritten input tends to repeat itself, so text that is there already is left out.
    pub(super) fn add(&mut self, notes: Notes) {
        for (all, mut more) in [(&mut self.context, notes.context), (&mut self.messages, notes.messages)] {
            more.retain(|text| !all.contains(text));
            all.append(&mut more);
        }
        self.stopped |= notes.stopped;
        self.failures.extend(notes.failures);
        self.trace.extend(notes.trace);
        if let Some(sequence) = notes.terminal_sequence {
            self.terminal_sequence.get_or_insert_default().push_str(&sequence);
        }
    }

    /// Fills in the call and the verdict.
    pub(super) fn with(
        mut self,
        (tool, input, cwd): (String, Object, PathBuf),
        mut ruling: Ruling,
    ) -> (Self, Option<Permit>) {
        (self.behavior, self.reason) = (ruling.behavior(), ruling.reason());
        self.trace.append(&mut ruling.trace);
        let cwd = cwd.into_os_string().into_string().unwrap_or_else(|cwd| cwd.to_string_lossy().into_owned());
        let permit = if let Next::Allow(permit) = ruling.next { Some(permit) } else { None };
        (Self { tool, input, cwd, reasons: ruling.reasons, suggestions: ruling.suggestions, ..self }, permit)
    }
}
