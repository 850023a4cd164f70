//! What a session tells its host besides the result of a call.

use schemars::JsonSchema;
use serde::Serialize;

use super::Failure;

/// What a notice is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    /// A hook that nobody waited for has ended.
    Hook,
    /// The same, and it asks that the model be woken, even if it is idle.
    Rewake,
    /// A watched file changed, and the FileChanged hooks have run.
    File,
    /// An edit to the configuration is in force.
    Reloaded,
    /// An edit to the configuration is not in force.
    Held,
    /// An MCP server's state or one of its lists changed.
    Server,
}

/// Something that happened between calls.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Notice {
    pub kind: NoticeKind,
    /// The hook's command, the file's path or the server's name.
    pub subject: String,
    /// Text for the model.
    pub context: Vec<String>,
    /// Text for the user.
    pub messages: Vec<String>,
    pub failures: Vec<Failure>,
    /// For an edit that waits for the user: pass it to `reload` if they agree to what `messages` lists.
    pub digest: Option<String>,
}

impl Notice {
    pub(crate) fn new(kind: NoticeKind, subject: impl Into<String>) -> Self {
        let (context, messages, failures) = Default::default();
        Self { kind, subject: subject.into(), context, messages, failures, digest: None }
    }
}

/// How far a hook or an MCP call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Started,
    /// An MCP server has reported how far it is.
    Working,
    Success,
    Error,
    /// It timed out.
    Cancelled,
}

/// How far a hook or an MCP tool has got.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Progress {
    pub stage: Stage,
    /// The hook's command, or the tool's name.
    pub subject: String,
    /// The hook's `statusMessage`, or the server's words.
    pub message: Option<String>,
    /// What a hook printed, once it has ended.
    pub stdout: Option<String>,
    pub stderr: Option<String>,
    /// A server's count of the work that is done, and of all of it.
    pub done: Option<f64>,
    pub total: Option<f64>,
}

impl Progress {
    pub(crate) fn new(stage: Stage, subject: &str, message: Option<String>) -> Self {
        Self { stage, subject: subject.to_owned(), message, stdout: None, stderr: None, done: None, total: None }
    }
}
