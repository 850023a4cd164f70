//! Tool calls. `tools` runs one, `authorizer` decides it, and `finish` follows it.

pub(super) mod authorizer;
pub(super) mod finish;
pub(super) mod history;
pub(super) mod hook_grants;
pub(super) mod own_tools;
pub(super) mod prompts;
pub(super) mod reply;
pub(super) mod shapes;
pub(super) mod tools;
pub(super) mod updates;

use std::path::PathBuf;

use agentcore_policy::{Action, CommandPart};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use self::authorizer::Authorizer;
use crate::session::{Context, Operation, Session};
use crate::wire::{Decision, Object, Part};
use crate::{Error, Result};

/// A call that the model wants to make.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolCall {
    pub tool: String,
    pub input: Object,
    /// The model's id for it, which hooks get as `tool_use_id`. Until the call is finished, asking again with the same
    /// id and input runs no hook twice.
    pub id: Option<String>,
    /// Where the host's shell now stands. By default, where the last CwdChanged left it, or the start directory.
    pub cwd: Option<PathBuf>,
    /// The known calls that it amounts to. They are judged as well as the call itself, and the strictest decides.
    #[serde(default)]
    pub parts: Vec<Part>,
    /// For `call_tool`: a person has approved what `authorize` showed for this id. A deny still holds.
    #[serde(default)]
    pub approved: bool,
}

impl ToolCall {
    /// `input` must be an object.
    pub fn new(tool: impl Into<String>, input: Value) -> Result<Self> {
        let Value::Object(input) = input else { return Err(Error::invalid_input("a tool's input must be an object")) };
        Ok(Self { tool: tool.into(), input, ..Self::default() })
    }
}

impl Session {
    /// Decides a call short of asking the user, so the answer may be `ask`.
    pub fn authorize(&self, call: ToolCall) -> Operation<Decision> {
        self.operate(|context| async move { Authorizer::start(context, call).await.authorize().await })
    }

    /// Returns what the rules and the mode say, with the hooks that would run in its trace. It runs and changes nothing.
    pub fn explain(&self, call: ToolCall) -> Result<Decision> {
        let context =
            Context { view: self.view()?, session: self.clone(), port: Default::default(), hook_directory: None };
        Ok(Authorizer::new(context, call).explain())
    }

    /// Returns the parts of a decided shell command, each judged by the rules alone. Any other call has none.
    pub fn command_parts(&self, Decision { tool, input, cwd, .. }: &Decision) -> Result<Vec<CommandPart>> {
        let view = self.view()?;
        let policy = view.policy();
        Ok(agentcore_policy::command_parts(&policy, &Action::new(&policy, tool, input.clone(), cwd.into())))
    }
}
