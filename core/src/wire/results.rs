//! What a session answers.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Behavior, Object, Part, PermissionUpdate, Reason, TraceEntry};
use crate::source::Source;

/// A hook that did not end well.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    /// Its command, or else what it calls.
    pub hook: String,
    pub message: String,
    pub source: Source,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
}

/// Whether a tool call may run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub behavior: Behavior,
    /// The messages of `reasons`, one on each line. Give a deny's reason to the model, and show the others to the user.
    pub reason: Option<String>,
    /// Every reason for the behavior, the worst first.
    pub reasons: Vec<Reason>,
    pub tool: String,
    /// The call's id, as hooks saw it.
    pub id: String,
    /// The directory that the call was judged in.
    pub cwd: String,
    /// The input to run the tool with. A hook may have rewritten it.
    pub input: Object,
    /// The parts that the host gave, which were judged too.
    pub parts: Vec<Part>,
    /// Text for the model.
    pub context: Vec<String>,
    /// Text for the user.
    pub messages: Vec<String>,
    /// A bell, title or notification from hooks, to write to the terminal.
    pub terminal_sequence: Option<String>,
    /// A hook or the user stopped the agent.
    pub stopped: bool,
    pub failures: Vec<Failure>,
    /// Updates that would allow such calls from now on.
    pub suggestions: Vec<PermissionUpdate>,
    /// Updates that a hook asked for and only the host may apply.
    pub requested: Vec<PermissionUpdate>,
    pub trace: Vec<TraceEntry>,
}

/// The part of a [`Decision`] that says which call it was.
#[derive(Clone, Debug, Deserialize)]
pub struct DecidedCall {
    /// A call that was denied or deferred cannot be finished.
    #[serde(default)]
    pub behavior: Option<Behavior>,
    pub tool: String,
    pub id: String,
    pub cwd: String,
    pub input: Object,
    #[serde(default)]
    pub parts: Vec<Part>,
}

impl From<&Decision> for DecidedCall {
    fn from(decision: &Decision) -> Self {
        let Decision { behavior, tool, id, cwd, input, parts, .. } = decision;
        Self {
            behavior: Some(*behavior),
            tool: tool.clone(),
            id: id.clone(),
            cwd: cwd.clone(),
            input: input.clone(),
            parts: parts.clone(),
        }
    }
}

/// What the hooks of one event said, together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Outcome {
    /// A hook blocked what the event announces.
    pub blocked: bool,
    /// A hook stopped the agent.
    pub stopped: bool,
    pub reason: Option<String>,
    /// Text for the model.
    pub context: Vec<String>,
    /// Text for the user.
    pub messages: Vec<String>,
    pub failures: Vec<Failure>,
    /// The hooks' advice on a tool call or model switch. No rule has been consulted.
    pub permission: Option<Behavior>,
    /// The event's own values under their keys in hook output, such as `updatedInput` and `updatedToolOutput`.
    pub values: Object,
}

/// How hard a model should think.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl fmt::Display for Effort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl std::str::FromStr for Effort {
    type Err = crate::Error;

    fn from_str(name: &str) -> crate::Result<Self> {
        crate::error::from_name("effort", name)
    }
}

/// A skill's request to run as a subagent.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Fork {
    /// The type of subagent.
    pub agent: String,
    /// The conversation need not wait for it.
    pub background: bool,
}

/// A skill that a session knows of.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct AvailableSkill {
    pub name: String,
    pub description: String,
    pub argument_hint: Option<String>,
    pub user_invocable: bool,
    /// Its line for the model, if the model may use it.
    pub listing: Option<String>,
}

/// A rendered skill.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Invocation {
    pub name: String,
    /// What to add to the conversation.
    pub text: String,
    /// The same as MCP content blocks.
    pub content: Vec<Object>,
    /// Rules that the skill allows until the next user message.
    pub grants: Vec<String>,
    /// If set, the text is a subagent's task and not for this conversation. Start that with `session.agent`, naming
    /// this skill, so that its grants and hooks apply there.
    pub fork: Option<Fork>,
    /// The model and the effort that the skill asks for, until the turn or the fork ends.
    pub model: Option<String>,
    pub effort: Option<Effort>,
    /// Files that the text names as `@path`, and that may be read. Attach them.
    pub files: Vec<String>,
    /// The conversation holds this very text already.
    pub repeated: bool,
    /// Text for the model, from hooks.
    pub context: Vec<String>,
    /// Text for the user, from hooks.
    pub messages: Vec<String>,
    pub failures: Vec<Failure>,
}

/// A whole tool call.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ToolResult {
    /// MCP content blocks for the model.
    pub content: Vec<Object>,
    /// An MCP server's own result, if `content` does not hold all of it and no hook has replaced it.
    pub raw: Option<Object>,
    /// The call was refused, or failed.
    pub error: bool,
    /// A PostToolUse hook gave `content` in place of the tool's output.
    pub replaced: bool,
    /// What the `Skill` tool loaded: the model, effort and files that it asks for are the host's to apply.
    pub invocation: Option<Invocation>,
    pub decision: Decision,
    /// Text for the model, from the hooks before and after.
    pub context: Vec<String>,
    /// Text for the user, from the hooks before and after.
    pub messages: Vec<String>,
    /// A bell, title or notification from the hooks after, to write to the terminal.
    pub terminal_sequence: Option<String>,
    pub failures: Vec<Failure>,
    /// A hook or the user stopped the agent.
    pub stopped: bool,
}

/// A tool to offer to the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its input.
    pub schema: Object,
    /// An MCP server's hints, such as `readOnlyHint`. Nothing vouches for them.
    pub annotations: Option<Object>,
    /// An MCP tool's `_meta`.
    pub meta: Option<Object>,
}

impl Tool {
    pub(crate) fn built_in(name: &str, description: &str, properties: Value, required: &[&str]) -> Self {
        let schema = object([("type", "object".into()), ("properties", properties), ("required", required.into())]);
        Self { name: name.into(), description: description.into(), schema, annotations: None, meta: None }
    }
}

pub(crate) fn object<const N: usize>(members: [(&str, Value); N]) -> Object {
    members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

pub(crate) fn add_reason(reason: &mut Option<String>, later: Option<String>) {
    *reason = reason.take().into_iter().chain(later).reduce(|all, more| format!("{all}\n{more}"));
}

pub(crate) fn text_block(text: impl Into<String>) -> Object {
    object([("type", "text".into()), ("text", text.into().into())])
}

/// The answer to "may this call run?" from a PermissionRequest hook, the host's prompt or a callback.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "true, false, allow() or deny()")]
pub struct Approval {
    pub behavior: Behavior,
    /// The reason.
    pub message: Option<String>,
    /// With a deny: stop the agent too.
    pub interrupt: Option<bool>,
    /// Run the call with this input instead. The rules judge it again.
    pub updated_input: Option<Object>,
    pub updated_permissions: Option<Vec<PermissionUpdate>>,
}
