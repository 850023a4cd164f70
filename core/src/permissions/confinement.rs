//! A list of rules outside of which nothing may be done: an agent's `tools`, or a skill's `allowed-tools`.

use std::sync::Arc;

use super::assess::{Assessment, Gate, note};
use super::call::{Call, Subject};
use super::rule::Rule;
use super::rule_set::RuleSet;
use crate::wire::{Behavior, Mode};

pub(crate) struct Confinement {
    rules: Vec<Arc<Rule>>,
    set: RuleSet,
    /// Whose list it is.
    source: String,
}

impl Confinement {
    pub fn new(rules: Vec<Arc<Rule>>, source: String) -> Self {
        Self { set: RuleSet::new(rules.iter().cloned(), Vec::new()), rules, source }
    }

    /// Whether some call of `tool` is within it.
    pub fn names(&self, tool: &str, server: Option<&str>) -> bool {
        self.rules.iter().any(|rule| rule.pattern.names_tool(tool, server))
    }

    /// Denies the call unless the rules would allow it, with no help from the mode or the working directories.
    pub fn apply(&self, gate: &Gate<'_>, call: &Call<'_>, assessment: &mut Assessment) {
        let is_command = matches!(call.subject, Subject::Command { .. });
        let directories = if is_command { gate.directories } else { &[] };
        let own = Gate { rules: &[&self.set], mode: Mode::Default, directories, readable: &[], ..*gate }.assess(call);
        let is_listed = is_command || own.trace.iter().any(|entry| entry.behavior == Some(Behavior::Allow));
        if !self.names(call.tool, call.known.server.as_deref()) || !is_listed || own.unapproved.is_some() {
            note(&mut assessment.denied, || format!("This call of {} is not among {}.", call.tool, self.source));
        }
    }
}
