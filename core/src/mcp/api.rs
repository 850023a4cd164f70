//! The public types of the MCP client.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use super::options::McpOptions;
pub use super::transport::hosted::Transport;
use crate::Object;

/// How a server's connection stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ServerState {
    /// It starts when it is first needed.
    #[default]
    Idle,
    /// It waits for trust, or for the user's yes.
    PendingApproval,
    /// Policy forbids it.
    Blocked,
    /// A setting turns it off, or its entry cannot be used.
    Disabled,
    Connecting,
    Connected,
    /// It wants a sign-in, or has refused the credentials that it was given.
    NeedsAuth,
    Failed,
}

impl fmt::Display for ServerState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How an MCP server stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct ServerStatus {
    pub name: String,
    pub state: ServerState,
    /// Why it is not connected.
    pub reason: Option<String>,
    /// The revision of the protocol that it speaks.
    pub protocol: Option<String>,
    /// What it wants the model to know.
    pub instructions: Option<String>,
    /// The names of its prompts, for `invoke_skill`.
    pub prompts: Vec<String>,
    /// What was left out of its lists, and why.
    pub problems: Vec<String>,
}

/// A tool that a function of the host's serves.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ServedTool {
    /// Without `mcp__server__`.
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// The JSON Schema of its input. By default, any object.
    pub schema: Option<Object>,
    pub annotations: Option<Object>,
}
