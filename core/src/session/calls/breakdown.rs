//! What the rules say of each part of a shell command.

use std::path::Path;

use serde::Serialize;

use crate::Result;
use crate::permissions::{Advice, Verdict};
use crate::session::Session;
use crate::wire::{Behavior, Decision, TraceEntry};

/// One simple command or redirection of a command line.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CommandPart {
    pub text: String,
    /// What the rules and the mode say of it. None if that is left to the part that starts it, as with `sh -c`.
    pub behavior: Option<Behavior>,
    pub reason: Option<String>,
    /// The rules that match it.
    pub trace: Vec<TraceEntry>,
}

impl Session {
    /// The parts of a decided shell command, each judged by the rules alone. Any other call has none. It runs nothing.
    pub fn command_parts(&self, decision: &Decision) -> Result<Vec<CommandPart>> {
        let view = self.view()?;
        let (mut tool, mut input) = (decision.tool.clone(), decision.input.clone());
        view.translate(&mut tool, &mut input);
        let mut parts = Vec::new();
        view.call(&tool, &input, Path::new(&decision.cwd)).for_each_part(|text, call, is_indirect| {
            let mut assessment = view.assess(call, None);
            let (behavior, reason) = match assessment.verdict(Advice::default(), view.mode) {
                Verdict::Allow(reason) => ((!is_indirect).then_some(Behavior::Allow), reason),
                Verdict::Defer(reason) => (Some(Behavior::Defer), reason),
                Verdict::Ask { reason, .. } => (Some(Behavior::Ask), Some(reason)),
                Verdict::Deny(reason) => (Some(Behavior::Deny), Some(reason)),
            };
            parts.push(CommandPart { text, behavior, reason, trace: assessment.trace });
        });
        Ok(parts)
    }
}
