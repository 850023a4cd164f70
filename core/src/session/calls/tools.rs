//! Our tools for the model, and a whole tool call: gate, run, after-hooks, caps.

use std::sync::Arc;
use std::time::Instant;

use agentcore_policy::Permit;
use serde_json::{Value, json};

use super::authorizer::Authorizer;
use crate::session::mcp::{Target, output, resources};
use crate::session::{Context, Operation, Session, ToolCall};
use crate::wire::{self, DecidedCall, Decision, Event, Invocation, Object, Outcome, Tool, ToolResult};
use crate::{Argument, HostFunction, Result, Service};

enum Runner {
    Host(HostFunction),
    /// The `run_tool` service, with the tool's name.
    Service(HostFunction, String),
    Skill,
    Server(Target),
    ListResources,
    ReadResource,
}

/// What a tool gave.
enum Ran {
    Output(Value),
    /// An MCP server's result.
    Result(Value),
    Skill(Box<Invocation>),
    Failed(String),
}

impl Ran {
    fn of(output: Result<Value, String>) -> Self {
        output.map_or_else(Self::Failed, Self::Output)
    }

    /// What the after-hooks get: the output, or the text of the error. A large result is copied only if one `is_read`.
    fn response(&self, is_read: bool) -> Result<Value, String> {
        match self {
            Self::Failed(cause) => Err(cause.clone()),
            Self::Output(raw) if output::is_mcp_result(raw) && raw["isError"] == true => {
                Err(output::text_of(&output::content(raw)))
            }
            Self::Result(raw) if raw["isError"] == true => Err(output::text_of(&output::take_blocks(&mut raw.clone()))),
            _ if !is_read => Ok(Value::Null),
            Self::Output(raw) => Ok(raw.clone()),
            Self::Skill(skill) => Ok(skill.text.clone().into()),
            Self::Result(raw) => Ok(output::take_blocks(&mut raw.clone()).into()),
        }
    }
}

fn result(decision: Decision, content: Vec<Object>, error: bool, after: Outcome) -> ToolResult {
    // A block after the fact undoes nothing: its reason goes to the model. A stop's reason goes to the user.
    let (for_model, for_user) = if after.stopped { (None, after.reason) } else { (after.reason, None) };
    ToolResult {
        content,
        raw: None,
        error,
        replaced: false,
        invocation: None,
        context: decision.context.iter().cloned().chain(after.context).chain(for_model).collect(),
        messages: decision.messages.iter().cloned().chain(after.messages).chain(for_user).collect(),
        terminal_sequence: after.values.get("terminalSequence").and_then(Value::as_str).map(str::to_owned),
        failures: decision.failures.iter().cloned().chain(after.failures).collect(),
        stopped: decision.stopped || after.stopped,
        decision,
    }
}

fn refusal(decision: Decision) -> ToolResult {
    let reason = decision.reason.clone().unwrap_or_default();
    result(decision, vec![wire::text_block(reason)], true, Outcome::default())
}

impl Session {
    /// `Skill` and every MCP tool, in a stable order. This starts the servers; [`servers`](Self::servers) says why one
    /// is missing.
    pub fn tools(&self) -> Operation<Vec<Tool>> {
        self.operate(|context| async move { Ok(context.tools().await) })
    }

    /// Decides a call, asks the user if need be, runs it and fires the after-hooks. `run` takes the input and gives the
    /// output; without it the tool must be one of [`tools`](Self::tools). A denied or failed call is a result too.
    pub fn call_tool(&self, call: ToolCall, run: Option<HostFunction>) -> Operation<ToolResult> {
        self.operate(|context| async move { context.call_tool(call, run).await })
    }
}

impl Context {
    pub(in crate::session) async fn tools(&self) -> Vec<Tool> {
        // First, since the servers may bring skills.
        let mut tools = self.server_tools().await;
        tools.extend(self.skill_tool().filter(|tool| !self.view.hides(&tool.name)));
        tools.sort_by(|left, right| left.name.cmp(&right.name));
        tools
    }

    pub(in crate::session) async fn call_tool(
        &self,
        mut call: ToolCall,
        run: Option<HostFunction>,
    ) -> Result<ToolResult> {
        let served = || Some(Runner::Service(self.service_for(&call.tool)?, call.tool.clone()));
        let runner = match (run.map(Runner::Host).or_else(served), &*call.tool) {
            (Some(runner), _) => runner,
            // No server is started for a tool that is denied whatever its input.
            (None, tool) if self.view.hides(tool) => return Ok(refusal(Box::pin(self.approve(call)).await?.0)),
            (None, "Skill") => Runner::Skill,
            (None, resources::LIST) => Runner::ListResources,
            (None, resources::READ) => Runner::ReadResource,
            (None, tool) => match self.find_target(tool).await {
                Ok(target) => {
                    call.tool.clone_from(&target.listed().tool.name);
                    Runner::Server(target)
                }
                Err(cause) => return Ok(refusal(Authorizer::new(self.clone(), call).refuse(cause))),
            },
        };
        self.gate_and_run(call, runner).await
    }

    fn service_for(&self, tool: &str) -> Option<HostFunction> {
        self.session
            .options()
            .agent_tools
            .iter()
            .any(|own| own.name == tool)
            .then(|| self.session.service(Service::RunTool))?
    }

    /// Decides a call, and asks a person if need be. Only the permit lets a tool run.
    pub(in crate::session) async fn approve(&self, call: ToolCall) -> Result<(Decision, Option<Permit>)> {
        Authorizer::start(self.clone(), call).await.approve().await
    }

    async fn run_tool(&self, runner: &Runner, permit: Permit) -> Ran {
        let input = permit.into_input();
        match runner {
            Runner::Host(function) => Ran::of(self.port.ask(function, Argument::Json(Arc::new(input.into()))).await),
            Runner::Service(function, tool) => {
                Ran::of(self.port.ask(function, Argument::Json(json!({"tool": tool, "input": input}).into())).await)
            }
            Runner::Skill => match Box::pin(self.run_skill_tool(&input)).await {
                Ok(skill) => Ran::Skill(skill.into()),
                Err(error) => Ran::Failed(error.message),
            },
            Runner::Server(target) => self.call_server(target, input).await.map_or_else(Ran::Failed, Ran::Result),
            Runner::ListResources => Ran::of(Box::pin(self.list_resources(&input)).await),
            Runner::ReadResource => Ran::of(Box::pin(self.read_resource(&input)).await),
        }
    }

    /// The blocks for the model, and a server's result if they do not hold all of it. Only now may a file be written,
    /// so that what a hook has taken out never reaches the disk.
    fn present(&self, runner: &Runner, ran: Ran) -> (Vec<Object>, Option<Object>) {
        let declared = if let Runner::Server(target) = runner { target.listed().output_chars } else { None };
        let mut blocks = match ran {
            Ran::Result(raw) => return self.present_result(raw, declared),
            Ran::Failed(cause) => vec![wire::text_block(cause)],
            Ran::Skill(skill) => skill.content,
            Ran::Output(mut output) => {
                if let Runner::ReadResource = runner {
                    self.save_blobs(&mut output);
                }
                output::content(&output)
            }
        };
        if !matches!(runner, Runner::Host(_) | Runner::Service(..) | Runner::Skill) {
            self.fit(&mut blocks, declared);
        }
        (blocks, None)
    }

    fn present_result(&self, mut result: Value, declared: Option<usize>) -> (Vec<Object>, Option<Object>) {
        let is_shown = |key: &String| matches!(&**key, "content" | "isError" | "resultType");
        let has_more = result.as_object().is_some_and(|result| !result.keys().all(is_shown));
        let given = has_more.then(|| result.get("content").cloned());
        let mut blocks = output::take_blocks(&mut result);
        let original = self.fit(&mut blocks, declared);
        match given.or_else(|| Some(Some(original?.into()))) {
            None => return (blocks, None),
            Some(Some(content)) => result["content"] = content,
            Some(None) => {}
        }
        (blocks, result.as_object_mut().map(std::mem::take))
    }

    async fn gate_and_run(&self, call: ToolCall, runner: Runner) -> Result<ToolResult> {
        let (decision, permit) = self.approve(call).await?;
        let Some(permit) = permit else { return Ok(refusal(decision)) };
        // The user may have taken a while to answer.
        Self { view: self.session.view()?, ..self.clone() }.run_permitted(decision, permit, runner).await
    }

    async fn run_permitted(&self, decision: Decision, permit: Permit, runner: Runner) -> Result<ToolResult> {
        let start = Instant::now();
        let ran = self.run_tool(&runner, permit).await;
        let response = ran.response(self.view.hooks_of(Event::PostToolUse).next().is_some());
        let is_error = response.is_err();
        let mut after = self.finish(DecidedCall::from(&decision), response, Some(start.elapsed())).await?;
        let invocation = if let Ran::Skill(skill) = &ran { Some(Invocation::clone(skill)) } else { None };
        if let Some(Invocation { context, messages, failures, .. }) = &invocation {
            after.context.splice(..0, context.clone());
            after.messages.splice(..0, messages.clone());
            after.failures.splice(..0, failures.clone());
        }
        let replacement = after.values.shift_remove("updatedToolOutput");
        let replaced = replacement.is_some();
        let (content, raw) = self.present(&runner, replacement.map_or(ran, Ran::Output));
        Ok(ToolResult { raw, replaced, invocation, ..result(decision, content, is_error, after) })
    }
}
