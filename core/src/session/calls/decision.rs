//! Making and filling in a decision: what every step of the gate shares.

use std::path::Path;

use serde_json::{Value, json};

use crate::files;
use crate::hooks::Folded;
use crate::permissions::{Advice, Asked, Assessment, Verdict, path_field};
use crate::session::{Context, ToolCall};
use crate::wire::{self, Behavior, Decision, Mode, Object, Outcome};

impl Decision {
    pub(in crate::session) fn settle(&mut self, behavior: Behavior, reason: Option<String>) {
        (self.behavior, self.reason) = (behavior, reason);
        if behavior != Behavior::Ask {
            self.suggestions.clear();
        }
    }

    /// Takes in what hooks said besides their advice, and gives that.
    pub(in crate::session) fn absorb(&mut self, folded: Folded) -> (Advice, Object) {
        let Outcome { stopped, reason, context, messages, failures, values, .. } = folded.outcome;
        self.stopped |= stopped;
        self.context.extend(context);
        self.messages.extend(messages);
        self.failures.extend(failures);
        if let Some(Value::String(sequence)) = values.get("terminalSequence") {
            self.terminal_sequence.get_or_insert_default().push_str(sequence);
        }
        (Advice { behavior: folded.advice, reason, silent_guard: folded.silent_guard, has_rewritten: false }, values)
    }

    /// Gives the old input, if `values` held a new one.
    pub(in crate::session) fn rewrite(&mut self, values: &mut Object) -> Option<Object> {
        let Value::Object(input) = values.shift_remove("updatedInput")? else { return None };
        Some(std::mem::replace(&mut self.input, input))
    }
}

pub(in crate::session) fn refuse(decision: &mut Decision, preface: &str) {
    decision.settle(Behavior::Deny, Some(format!("{preface}: {}", decision.reason.as_deref().unwrap_or_default())));
}

impl Context {
    /// A decision that nothing has approved yet.
    pub(in crate::session) fn undecided(&self, call: ToolCall) -> Decision {
        let start = self.view.start();
        let cwd = call.cwd.map_or_else(
            || self.view.cwd().to_string_lossy().into_owned(),
            |cwd| files::normalize(&start.join(cwd)).to_string_lossy().into_owned(),
        );
        Decision {
            behavior: Behavior::Ask,
            reason: None,
            tool: self.view.full_name(call.tool),
            id: call.id.unwrap_or_else(|| self.session.next_call_id()),
            cwd,
            input: call.input,
            parts: call.parts,
            context: Vec::new(),
            messages: Vec::new(),
            terminal_sequence: None,
            stopped: false,
            failures: Vec::new(),
            suggestions: Vec::new(),
            requested: Vec::new(),
            trace: Vec::new(),
        }
    }

    /// Hooks get a file tool's path absolute and without `..`, since scripts compare it as text.
    pub(in crate::session) fn with_plain_path(&self, tool: &str, mut input: Object, cwd: &Path) -> Object {
        if let Some(Value::String(path)) = path_field(tool).and_then(|field| input.get_mut(field)) {
            *path = files::normalize(&self.view.workspace.layout.anchors.absolute(path, cwd))
                .to_string_lossy()
                .into_owned();
        }
        input
    }

    pub(in crate::session) fn tool_fields(&self, tool: &str, id: &str, cwd: &str, input: &Object) -> Object {
        let input = self.with_plain_path(tool, input.clone(), Path::new(cwd));
        let mut fields = wire::object([
            ("cwd", cwd.into()),
            ("tool_name", tool.into()),
            ("tool_input", input.into()),
            ("tool_use_id", id.into()),
        ]);
        let server =
            self.view.server_of(tool).map(|(server, _)| json!({"name": server.name, "source": server.origin.source}));
        fields.extend(server.map(|server| ("mcp_server".to_owned(), server)));
        fields
    }

    pub(in crate::session) fn fields_of(&self, Decision { tool, id, cwd, input, .. }: &Decision) -> Object {
        self.tool_fields(tool, id, cwd, input)
    }

    pub(in crate::session) fn assess(&self, decision: &Decision) -> Assessment {
        self.view.assess(&self.view.call(&decision.tool, &decision.input, Path::new(&decision.cwd)), None)
    }

    /// Tools differ on whether `..` goes back along the path or from where a link leads.
    pub(in crate::session) fn path_doubt(&self, Decision { tool, input, cwd, .. }: &Decision) -> Option<String> {
        let path = input.get(path_field(tool)?)?.as_str().filter(|path| path.contains(".."))?;
        let path = self.view.workspace.layout.anchors.absolute(path, Path::new(cwd));
        (files::is_uncertain(&path) || files::resolve(&path) != files::resolve(&files::normalize(&path)))
            .then(|| "its path has .. after a link, so the hooks may have judged another file".into())
    }

    /// Gives who may answer, if the call has to be asked about.
    pub(in crate::session) fn conclude(
        &self,
        decision: &mut Decision,
        mut assessment: Assessment,
        mut advice: Advice,
    ) -> Option<Asked> {
        if self.view.is_unresolved(&decision.tool) {
            advice.silent_guard.get_or_insert_with(|| format!("no server has said which tool {} is", decision.tool));
        }
        if !decision.parts.is_empty() {
            // Its parts need the allow rules.
            assessment.waive_allow_rule();
        }
        let verdict = assessment.verdict(advice, self.view.mode);
        decision.trace.append(&mut assessment.trace);
        match verdict {
            Verdict::Allow(reason) => decision.settle(Behavior::Allow, reason),
            Verdict::Defer(reason) => decision.settle(Behavior::Defer, reason),
            Verdict::Deny(reason) => decision.settle(Behavior::Deny, Some(reason)),
            Verdict::Ask { reason, .. } if self.view.mode == Mode::DontAsk => {
                decision.settle(
                    Behavior::Deny,
                    Some(format!("The call needs approval, which dontAsk mode never gives: {reason}")),
                );
            }
            Verdict::Ask { reason, of, suggestions } => {
                decision.settle(Behavior::Ask, Some(reason));
                if !self.view.permissions.settings.managed_rules_only {
                    decision.suggestions = suggestions;
                }
                return Some(of);
            }
        }
        None
    }

    pub(in crate::session) fn deny_if_unaskable(&self, decision: &mut Decision) {
        if decision.behavior == Behavior::Ask && self.view.permissions.settings.denies_instead_of_prompting {
            refuse(decision, "The call needs approval, and denyInsteadOfPrompting is set");
        }
    }
}
