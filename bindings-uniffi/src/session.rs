//! `Session`.

use std::sync::Arc;

use agentcore::{CallbackId, ToolCall};
use serde_json::Value;

use crate::drive::drive;
use crate::error::Result;
use crate::functions::{HostFunction, function};
use crate::json::{Json, to_core, to_host};
use crate::types::{
    AgentOptions, AvailableSkill, CallbackOptions, Decision, EventName, Invocation, Invoker, Mode, Notice, Outcome,
    Part, PermissionUpdate, ServerStatus, Tool, ToolResult,
};

/// What else can be said of a tool call.
#[derive(uniffi::Record)]
pub struct CallOptions {
    /// The model's id for it. Until the call is finished, asking again with the same id and input runs no hook twice.
    #[uniffi(default)]
    pub id: Option<String>,
    /// Where the host's shell now stands.
    #[uniffi(default)]
    pub cwd: Option<String>,
    /// What it amounts to, if that is several known calls. The strictest decides.
    #[uniffi(default)]
    pub parts: Vec<Part>,
    /// For `callTool`: a person has approved this very call. A deny still holds.
    #[uniffi(default)]
    pub approved: bool,
}

fn call(tool: String, input: &Json, CallOptions { id, cwd, parts, approved }: CallOptions) -> Result<ToolCall> {
    let (input, parts) = (input.parse("input")?, to_core("parts", parts)?);
    Ok(ToolCall { tool, input, id, cwd: cwd.map(Into::into), parts, approved })
}

/// One conversation: its mode, callbacks, granted rules and active skills.
#[derive(uniffi::Object)]
pub struct Session(pub agentcore::Session);

#[uniffi::export]
impl Session {
    /// A subagent has its parent's.
    fn id(&self) -> String {
        self.0.id().into()
    }

    /// A subagent's own id.
    fn agent_id(&self) -> Option<String> {
        self.0.agent_id().map(Into::into)
    }

    /// The permission mode in force.
    fn mode(&self) -> Result<Mode> {
        to_host(self.0.mode()?)
    }

    /// Registers a callback for this session and its subagents, and gives the id to remove it by.
    #[uniffi::method(default(options))]
    fn on(&self, event: EventName, callback: Arc<dyn HostFunction>, options: CallbackOptions) -> Result<u64> {
        Ok(self.0.on(to_core("event", event)?, function(callback), &to_core("options", options)?)?.0)
    }

    fn off(&self, id: u64) {
        self.0.off(CallbackId(id));
    }

    /// Fires an event with its own fields. The session adds the common ones.
    #[uniffi::method(default(fields))]
    async fn emit(&self, event: EventName, fields: Option<Json>) -> Result<Outcome> {
        let fields = fields.map(|fields| fields.parse("fields")).transpose()?;
        drive(self.0.emit(to_core("event", event)?, fields.unwrap_or_default())).await
    }

    /// Decides a call short of asking the user. Only `allow` means run.
    #[uniffi::method(default(options))]
    async fn authorize(&self, tool: String, input: Json, options: CallOptions) -> Result<Decision> {
        drive(self.0.authorize(call(tool, &input, options)?)).await
    }

    /// The same, running nothing.
    #[uniffi::method(default(options))]
    fn explain(&self, tool: String, input: Json, options: CallOptions) -> Result<Decision> {
        to_host(self.0.explain(call(tool, &input, options)?)?)
    }

    /// Fires the after-hooks for a call that you ran.
    #[uniffi::method(default(output), default(error))]
    async fn finish(&self, decision: Decision, output: Option<Json>, error: Option<String>) -> Result<Outcome> {
        let output = output.map_or(Ok(Value::Null), |output| output.parse("output"))?;
        drive(self.0.finish(to_core("decision", decision)?, error.map_or(Ok(output), Err))).await
    }

    /// Decides a call, asks the user if need be, runs it and fires the after-hooks. Without `run`, the tool must be
    /// one of `tools()`.
    #[uniffi::method(default(options), default(run))]
    async fn call_tool(
        &self,
        tool: String,
        input: Json,
        options: CallOptions,
        run: Option<Arc<dyn HostFunction>>,
    ) -> Result<ToolResult> {
        drive(self.0.call_tool(call(tool, &input, options)?, run.map(function))).await
    }

    /// `Skill` and every MCP tool, for the model. This starts the servers.
    async fn tools(&self) -> Result<Vec<Tool>> {
        drive(self.0.tools()).await
    }

    /// One line for each skill that the model may use.
    fn skill_listing(&self) -> Result<String> {
        Ok(self.0.skill_listing()?)
    }

    /// The same skills, in the open format's XML.
    fn skill_catalog(&self) -> Result<String> {
        Ok(self.0.skill_catalog()?)
    }

    /// Every skill that can be invoked now, for a menu.
    fn skills(&self) -> Result<Vec<AvailableSkill>> {
        to_host(self.0.skills()?)
    }

    /// Says that the model has read or edited a file, and gives the skills that this brings to light.
    fn touch(&self, path: String) -> Result<Vec<AvailableSkill>> {
        to_host(self.0.touch(path)?)
    }

    /// Renders a skill, and adds its grants and hooks to the session. By default it is the user who asks.
    #[uniffi::method(default(args), default(by))]
    async fn invoke_skill(&self, name: String, args: String, by: Option<Invoker>) -> Result<Invocation> {
        drive(self.0.invoke_skill(&name, &args, to_core::<Option<_>>("by", by)?.unwrap_or_default())).await
    }

    /// Starts a subagent's session.
    #[uniffi::method(default(options))]
    fn agent(&self, name: String, options: AgentOptions) -> Result<Session> {
        Ok(Self(self.0.agent(&name, to_core("options", options)?)?))
    }

    /// How each MCP server stands. It starts none.
    fn servers(&self) -> Result<Vec<ServerStatus>> {
        to_host(self.0.servers()?)
    }

    /// Connects every server that may start.
    async fn connect_all(&self) -> Result<Vec<ServerStatus>> {
        drive(self.0.connect_all()).await
    }

    /// Signs in to a server with OAuth. The service `openUrl` gets the page to open.
    async fn login(&self, server: String) -> Result<ServerStatus> {
        drive(self.0.login(&server)).await
    }

    /// Forgets a server's tokens.
    async fn logout(&self, server: String) -> Result<ServerStatus> {
        drive(self.0.logout(&server)).await
    }

    /// Takes what has happened between calls. If there is nothing yet, it waits for up to `wait` seconds.
    #[uniffi::method(default(wait))]
    async fn notices(&self, wait: f64) -> Result<Vec<Notice>> {
        drive(self.0.notices(agentcore::seconds("wait", wait)?)).await
    }

    /// Shell code to run before each Bash command: the settings' `env`, and what hooks have set.
    fn env_script(&self) -> String {
        self.0.env_script()
    }

    /// Adds a message to the transcript that hooks read. `content` is a JSON string, or a list of blocks.
    fn record(&self, role: String, content: Json) -> Result<()> {
        Ok(self.0.record(&role, content.parse("content")?)?)
    }

    /// Applies permission updates, such as a decision's suggestions, from the next call on.
    fn apply(&self, updates: Vec<PermissionUpdate>) -> Result<()> {
        Ok(self.0.apply(&to_core::<Vec<_>>("updates", updates)?)?)
    }

    /// Its state, to pass as the option `state`.
    fn save(&self) -> Result<String> {
        Ok(self.0.save()?)
    }

    /// Lets go of its functions, and refuses further calls. It fires no event.
    fn shutdown(&self) {
        self.0.close();
    }
}
