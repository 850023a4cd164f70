//! What the checks have found about one action.

use crate::suggest::Suggestions;
use crate::{Behavior, Reason, ReasonKind, Rule, TraceEntry, TraceKind, limits};

/// A reason not to run a call. It stands until somebody who may answer it has done so.
pub(crate) struct Objection {
    /// Never `Allow`.
    pub behavior: Behavior,
    pub reason: Reason,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub objections: Vec<Objection>,
    pub trace: Vec<TraceEntry>,
    pub suggestions: Suggestions,
}

impl Findings {
    /// Adds an objection, unless there are enough of its kind to say the same.
    pub fn object(&mut self, behavior: Behavior, kind: ReasonKind, message: impl FnOnce() -> String) {
        let alike = || self.objections.iter().filter(|own| own.behavior == behavior && own.reason.kind == kind);
        if alike().count() < limits::REASONS_OF_A_KIND {
            let message = message();
            if alike().all(|own| own.reason.message != message) {
                self.objections.push(Objection { behavior, reason: Reason { kind, message } });
            }
        }
    }

    pub fn ask(&mut self, kind: ReasonKind, message: impl FnOnce() -> String) {
        self.object(Behavior::Ask, kind, message);
    }

    pub fn deny(&mut self, kind: ReasonKind, message: impl FnOnce() -> String) {
        self.object(Behavior::Deny, kind, message);
    }

    /// Notes in the trace that `rule` mattered for `part` of the call.
    pub fn record(&mut self, rule: &Rule, part: Option<&str>) {
        let entry = TraceEntry::new(TraceKind::Rule, &rule.text, Some(rule.behavior), &rule.origin);
        let entry = TraceEntry { part: part.map(abridge), ..entry };
        if !self.trace.iter().rev().take(8).any(|earlier| *earlier == entry) {
            self.trace.push(entry);
        }
    }
}

/// The most of a call's text that a person is shown in one place.
pub(crate) const SHOWN_BYTES: usize = 500;

/// Shortens a text from the call to fit in one line of a reason. A command can be a whole file.
pub(crate) fn abridge(text: &str) -> String {
    let shown = text[..text.floor_char_boundary(SHOWN_BYTES)].replace('\n', r"\n");
    if text.len() <= SHOWN_BYTES { shown } else { shown + "…" }
}
