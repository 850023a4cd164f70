//! What the conversation API takes and returns.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::wire::{Decision, Effort, Failure, Object, Outcome, PermissionUpdate, ToolResult};

/// What every request to the model needs. Neither `system` nor `tools` changes during a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Start {
    /// The system prompt. Put your own instructions before it.
    pub system: String,
    /// The tools, in the shape of the session's `format`.
    // Each provider's SDK has its own type for these, and accepts only that type or an untyped value.
    #[schemars(with = "Vec<Value>", extend("tsType" = "any[]"))]
    pub tools: Vec<Object>,
    /// Lines for the user. The first step has them instead, if you do not call `start` yourself.
    pub messages: Vec<String>,
}

/// What the host is to do after a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    /// Call the model, and pass its reply to `answer`.
    Continue,
    /// The turn is over. Wait for the user's next prompt.
    #[default]
    Done,
    /// A call needs a person. Pass their answer to `resolve`.
    Waiting,
}

/// The result of one operation of a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Step {
    /// What to do next.
    pub status: StepStatus,
    /// Messages to append to the history, in the shape of the session's `format`.
    #[schemars(with = "Vec<Value>", extend("tsType" = "any[]"))]
    pub history: Vec<Object>,
    /// The text of the model's reply, as hooks want it shown.
    pub text: String,
    /// Lines for the user, which include failed hooks and why a turn ended.
    pub messages: Vec<String>,
    /// The calls that wait for a person, each with the `id` to resolve and the `input` that would run.
    pub pending: Vec<Decision>,
    /// The calls that have ended, for display.
    pub calls: Vec<ToolResult>,
    /// The model that a skill asks for, until the turn ends.
    pub model: Option<String>,
    /// The effort that a skill asks for, until the turn ends.
    pub effort: Option<Effort>,
    /// A bell, title or notification from hooks, to write to the terminal.
    pub terminal_sequence: Option<String>,
}

/// A person's answer to a pending call.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resolution {
    /// Whether the call may run.
    pub approve: bool,
    /// Who answered. The decision's reason names them.
    pub by: Option<String>,
    /// Their own words. The model is told those of a refusal.
    pub reason: Option<String>,
    /// The suggestions that they accepted. These are applied only if the call is allowed.
    #[serde(default)]
    pub updates: Vec<PermissionUpdate>,
}

impl Step {
    pub(in crate::session) fn report(&mut self, messages: Vec<String>, failures: &[Failure]) {
        self.messages.extend(messages);
        self.messages.extend(failures.iter().map(|own| format!("The hook {} failed: {}", own.hook, own.message)));
    }

    fn ring(&mut self, sequence: Option<&str>) {
        sequence.into_iter().for_each(|sequence| self.terminal_sequence.get_or_insert_default().push_str(sequence));
    }

    /// Takes what an event's hooks have for the user, and leaves the rest in `outcome`.
    pub(in crate::session) fn take_from(&mut self, outcome: &mut Outcome) {
        self.report(std::mem::take(&mut outcome.messages), &outcome.failures);
        self.ring(outcome.values.get("terminalSequence").and_then(Value::as_str));
    }

    pub(super) fn add_call(&mut self, result: ToolResult) {
        self.report(result.messages.clone(), &result.failures);
        self.ring(result.decision.terminal_sequence.as_deref());
        self.ring(result.terminal_sequence.as_deref());
        if result.decision.stopped {
            self.messages.extend(result.decision.reason.clone());
        }
        if let Some(skill) = &result.invocation {
            (self.model, self.effort) = (skill.model.clone().or(self.model.take()), skill.effort.or(self.effort));
        }
        self.calls.push(result);
    }

    pub(super) fn add_history(&mut self, messages: Vec<Value>) {
        let objects = messages.into_iter().filter_map(|mut message| message.as_object_mut().map(std::mem::take));
        self.history.extend(objects);
    }
}
