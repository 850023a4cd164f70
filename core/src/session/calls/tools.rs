//! Our tools for the model, and a whole tool call: gate, run, after-hooks, caps.

use std::sync::Arc;
use std::time::Instant;

use agentcore_policy::{HostTool, Permit, Tools};
use serde_json::{Value, json};

use super::authorizer::{Asking, Authorizer};
use super::finish::REPLACEMENT;
use super::own_tools::OwnTool;
use super::shapes::Output;
use crate::runtime::lock;
use crate::session::agents::delegation::{AGENT, Delegated, Subagent};
use crate::session::mcp::{Target, output, resources};
use crate::session::{Context, Operation, Resolution, Session, ToolCall};
use crate::wire::{self, Behavior, DecidedCall, Decision, Event, Invocation, Object, Outcome, ReasonKind};
use crate::wire::{Tool, ToolResult, messages};
use crate::{Argument, HostFunction, Result, Service, StandardTool};

pub(in crate::session) enum Runner {
    Host(HostFunction),
    Own(Arc<OwnTool>),
    /// The `run_tool` service, with the tool's name.
    Service(HostFunction, String),
    Standard(StandardTool),
    Skill,
    Agent,
    Server(Target),
    ListResources,
    ReadResource,
}

/// How a call has fared before it runs.
pub(in crate::session) enum Gate {
    Passed(Decision, Permit, Runner),
    /// It needs a person, who will answer later.
    Waiting(Decision),
    Refused(Box<ToolResult>),
}

/// What a tool gave.
pub(in crate::session) enum Ran {
    /// Text, content blocks or any JSON.
    Output(Value),
    /// Blocks for the model, and the object that hooks read.
    Shaped {
        content: Vec<Object>,
        response: Value,
    },
    /// An MCP server's result.
    Result(Value),
    Skill(Box<Invocation>),
    Failed(String),
    /// One of the others, with what hooks said while it ran.
    Reported(Box<Ran>, Box<Outcome>),
}

impl Ran {
    fn of(output: Result<Value, String>) -> Self {
        output.map_or_else(Self::Failed, Self::Output)
    }

    /// Reads what a function of the host's returned for a call of the known tool `tool`.
    fn of_host(tool: &str, value: Value) -> Self {
        match Output::of_host(tool, value) {
            Output { content, response: Some(response) } => {
                Self::Shaped { content: output::content(&content), response }
            }
            Output { content, response: None } => Self::Output(content),
        }
    }

    /// What the after-hooks get: the output, or the text of the error. A large result is copied only if one `is_read`.
    fn output(&self, is_read: bool) -> Result<Output, String> {
        let shaped = |content: Value, response| Ok(Output { content, response: Some(response) });
        match self {
            Self::Reported(ran, _) => ran.output(is_read),
            Self::Failed(cause) => Err(cause.clone()),
            Self::Output(raw) if output::is_mcp_result(raw) && raw["isError"] == true => {
                Err(output::text_of(&output::content(raw)))
            }
            Self::Result(raw) if raw["isError"] == true => Err(output::text_of(&output::take_blocks(&mut raw.clone()))),
            _ if !is_read => Ok(Output::default()),
            Self::Output(raw) => Ok(Output { content: raw.clone(), response: None }),
            Self::Shaped { content, response } => shaped(content.clone().into(), response.clone()),
            Self::Skill(skill) => {
                let mut response = json!({"success": true, "commandName": skill.name, "result": skill.text});
                if !skill.grants.is_empty() {
                    response["allowedTools"] = skill.grants.clone().into();
                }
                shaped(skill.text.clone().into(), response)
            }
            Self::Result(raw) => {
                let blocks = output::take_blocks(&mut raw.clone());
                let response = match &blocks[..] {
                    [_] if !raw["structuredContent"].is_null() => output::text_of(&blocks).into(),
                    _ => blocks.iter().map(messages::from_mcp_block).collect(),
                };
                shaped(blocks.into(), response)
            }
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
    /// The tools that the library runs, in a stable order: the standard tools, `Skill`, `Agent`, every MCP tool and
    /// those that were added. This starts the servers; [`servers`](Self::servers) says why one is missing.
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
    /// Where two tools have one name, the list has the one that [`runner`](Self::runner) picks.
    pub(in crate::session) async fn tools(&self) -> Vec<Tool> {
        // First, since the servers may bring skills.
        let served = self.server_tools().await;
        let mut tools: Vec<_> = self.view.own_tools.iter().map(|own| own.tool.clone()).collect();
        let standard = self.session.options().standard_tools.iter();
        tools.extend(standard.filter(|tool| self.service_for(tool.name()).is_none()).map(StandardTool::definition));
        tools.extend(self.skill_tool());
        tools.extend((self.can_delegate() && self.service_for(AGENT).is_none()).then(|| self.agent_tool()));
        tools.retain(|tool| !self.view.hides(&tool.name));
        tools.extend(served);
        tools.sort_by(|left, right| left.name.cmp(&right.name));
        tools.dedup_by(|later, earlier| later.name == earlier.name);
        tools
    }

    /// The same, after the session's `agent_tools`.
    pub(in crate::session) async fn tools_for_model(&self) -> Vec<Tool> {
        let ours = self.tools().await;
        let is_offered = |own: &&Tool| !self.view.hides(&own.name) && ours.iter().all(|tool| tool.name != own.name);
        let hosts: Vec<_> = self.session.options().agent_tools.iter().filter(is_offered).cloned().collect();
        [hosts, ours].concat()
    }

    pub(in crate::session) async fn call_tool(&self, call: ToolCall, run: Option<HostFunction>) -> Result<ToolResult> {
        self.run_if_passed(self.gate(call, run, Asking::Now).await?).await
    }

    /// Makes a call of a standard tool, even if the session does not offer that tool to the model.
    pub(in crate::session) async fn call_standard(&self, tool: StandardTool, input: Value) -> Result<ToolResult> {
        let call = ToolCall::new(tool.name(), input)?;
        self.run_if_passed(self.gate_for(Runner::Standard(tool), call, Asking::Now).await?).await
    }

    async fn run_if_passed(&self, gate: Gate) -> Result<ToolResult> {
        match gate {
            // The user may have taken a while to answer.
            Gate::Passed(decision, permit, runner) => self.refreshed()?.run_permitted(decision, permit, runner).await,
            Gate::Waiting(decision) => Ok(refusal(decision)),
            Gate::Refused(result) => Ok(*result),
        }
    }

    /// Finds what would run a call, checks its input, and decides it.
    pub(in crate::session) async fn gate(
        &self,
        mut call: ToolCall,
        run: Option<HostFunction>,
        asking: Asking<'_>,
    ) -> Result<Gate> {
        // No server is started for a tool that is denied whatever its input.
        if run.is_none() && self.view.hides(&call.tool) {
            return Ok(Gate::Refused(refusal(Box::pin(self.approve(call)).await?.0).into()));
        }
        match self.runner(&mut call, run).await {
            Ok(runner) => self.gate_for(runner, call, asking).await,
            Err(cause) => Ok(self.refuse(call, ReasonKind::UnknownTool, cause)),
        }
    }

    async fn gate_for(&self, runner: Runner, mut call: ToolCall, asking: Asking<'_>) -> Result<Gate> {
        if let Err(cause) = self.check_input(&runner, &mut call) {
            return Ok(self.refuse(call, ReasonKind::InvalidInput, cause));
        }
        let may_wait = !matches!(asking, Asking::Now);
        Ok(match self.authorizer_for(Some(&runner), call).await.approve(asking).await? {
            (decision, Some(permit)) => Gate::Passed(decision, permit, runner),
            (decision, None) if may_wait && decision.behavior != Behavior::Deny && !decision.stopped => {
                Gate::Waiting(decision)
            }
            (decision, None) => Gate::Refused(refusal(decision).into()),
        })
    }

    async fn authorizer_for(&self, runner: Option<&Runner>, call: ToolCall) -> Authorizer {
        let mut authorizer = Authorizer::start(self.clone(), call).await;
        if let Some(Runner::Standard(StandardTool::Glob | StandardTool::Grep)) = runner {
            authorizer.filter_results();
        }
        authorizer
    }

    /// Decides a call as it would be decided if it ran, short of asking. Returns `None` if its input would be refused.
    pub(in crate::session) async fn preview(&self, mut call: ToolCall) -> Result<Option<Decision>> {
        let runner = self.local_runner(&call.tool);
        if runner.as_ref().is_some_and(|runner| self.check_input(runner, &mut call).is_err()) {
            return Ok(None);
        }
        self.authorizer_for(runner.as_ref(), call).await.preview().await.map(Some)
    }

    /// Refuses a call before any hook has seen it.
    pub(in crate::session) fn refuse(&self, call: ToolCall, kind: ReasonKind, cause: String) -> Gate {
        Gate::Refused(self.refusal_of(call, kind, cause).into())
    }

    pub(in crate::session) fn refusal_of(&self, call: ToolCall, kind: ReasonKind, cause: String) -> ToolResult {
        refusal(Authorizer::new(self.clone(), call).refuse(kind, cause))
    }

    /// Ends a call to which a person has said no, after they were shown `shown`.
    pub(in crate::session) async fn decline(&self, call: ToolCall, shown: &Decision) -> Result<ToolResult> {
        let authorizer = Authorizer::start(self.clone(), call).await;
        Ok(refusal(authorizer.approve(Asking::Answered(shown, &Resolution::default())).await?.0))
    }

    /// An MCP tool's name in `call` becomes its full one.
    async fn runner(&self, call: &mut ToolCall, run: Option<HostFunction>) -> Result<Runner, String> {
        if let Some(runner) = run.map(Runner::Host).or_else(|| self.local_runner(&call.tool)) {
            return Ok(runner);
        }
        let target = self.find_target(&call.tool).await?;
        call.tool.clone_from(&target.listed().tool.name);
        Ok(Runner::Server(target))
    }

    /// Returns what runs `tool`, unless that is an MCP server.
    fn local_runner(&self, tool: &str) -> Option<Runner> {
        let own = self.view.own_tools.iter().find(|own| own.tool.name == tool).cloned().map(Runner::Own);
        let served = || Some(Runner::Service(self.service_for(tool)?, tool.to_owned()));
        let standard = || self.session.options().standard_tools.find(tool).map(Runner::Standard);
        own.or_else(served).or_else(standard).or_else(|| match tool {
            "Skill" => Some(Runner::Skill),
            AGENT | "Task" if self.can_delegate() => Some(Runner::Agent),
            resources::LIST => Some(Runner::ListResources),
            resources::READ => Some(Runner::ReadResource),
            _ => None,
        })
    }

    /// Any MCP tool counts, since only its server can tell.
    pub(in crate::session) fn can_run(&self, tool: &str) -> bool {
        tool.starts_with("mcp__") || self.local_runner(tool).is_some()
    }

    /// An MCP server checks its own input, and so does a function that the host passes with the call.
    fn check_input(&self, runner: &Runner, ToolCall { input, cwd, .. }: &mut ToolCall) -> Result<(), String> {
        match runner {
            Runner::Own(own) => own.tool.check_input(input),
            Runner::Standard(tool) => tool.check_input(&self.view, input, &self.view.cwd_of_call(cwd.as_deref())),
            Runner::Agent => self.check_agent_input(input),
            _ => Ok(()),
        }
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
        Authorizer::start(self.clone(), call).await.approve(Asking::Now).await
    }

    /// `known` is the name under which hooks know the tool.
    async fn run_tool(&self, runner: &Runner, known: &str, cwd: &str, permit: Permit) -> Ran {
        let of_host =
            |answer: Result<Value, String>| answer.map_or_else(Ran::Failed, |value| Ran::of_host(known, value));
        let ask =
            async |function, argument: Value| of_host(self.port.ask(function, Argument::Json(argument.into())).await);
        match runner {
            Runner::Host(function) => ask(function, permit.into_input().into()).await,
            Runner::Own(own) => ask(&own.function, permit.into_input().into()).await,
            Runner::Service(function, tool) => ask(function, json!({"tool": tool, "input": permit.into_input()})).await,
            Runner::Standard(tool) => Box::pin(tool.run(self, permit, cwd.into())).await,
            Runner::Skill => match Box::pin(self.run_skill_tool(&permit.into_input())).await {
                Ok(skill) => Ran::Skill(skill.into()),
                Err(error) => Ran::Failed(error.message),
            },
            Runner::Agent => match Box::pin(Subagent::start(self, permit, false)).await {
                Delegated::Ended(ran) => ran,
                Delegated::Waiting(_) => Ran::Failed("One of the subagent's calls needs a person.".into()),
            },
            Runner::Server(target) => {
                self.call_server(target, permit.into_input()).await.map_or_else(Ran::Failed, Ran::Result)
            }
            Runner::ListResources => Ran::of(Box::pin(self.list_resources(&permit.into_input())).await),
            Runner::ReadResource => Ran::of(Box::pin(self.read_resource(&permit.into_input())).await),
        }
    }

    /// The blocks for the model, and a server's result if they do not hold all of it. Only now may a file be written,
    /// so that what a hook has taken out never reaches the disk.
    fn present(&self, runner: &Runner, ran: Ran) -> (Vec<Object>, Option<Object>) {
        let declared = if let Runner::Server(target) = runner { target.listed().output_chars } else { None };
        let mut blocks = match ran {
            Ran::Result(raw) => return self.present_result(raw, declared),
            Ran::Reported(ran, _) => return self.present(runner, *ran),
            Ran::Failed(cause) => vec![wire::text_block(cause)],
            Ran::Shaped { content, .. } => content,
            Ran::Skill(skill) => skill.content,
            Ran::Output(mut output) => {
                if let Runner::ReadResource = runner {
                    self.save_blobs(&mut output);
                }
                output::content(&output)
            }
        };
        match runner {
            Runner::Host(_) | Runner::Service(..) | Runner::Skill => {}
            Runner::Standard(tool) => tool.fit(&self.session, &mut blocks),
            _ => drop(self.fit(&mut blocks, declared)),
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

    pub(in crate::session) async fn run_permitted(
        &self,
        decision: Decision,
        permit: Permit,
        runner: Runner,
    ) -> Result<ToolResult> {
        let started = Instant::now();
        let known = self.view.declared(&decision.tool).and_then(HostTool::known_name).unwrap_or(&decision.tool);
        let ran = self.run_tool(&runner, known, &decision.cwd, permit).await;
        self.after_run(decision, &runner, ran, started).await
    }

    /// Fires the after-hooks of a call that has run, and makes its result.
    pub(in crate::session) async fn after_run(
        &self,
        decision: Decision,
        runner: &Runner,
        ran: Ran,
        started: Instant,
    ) -> Result<ToolResult> {
        let output = ran.output(self.view.hooks_of(Event::PostToolUse).next().is_some());
        let is_error = output.is_err();
        let (mut after, mut invocation) = match &ran {
            Ran::Reported(_, said) => (Outcome::clone(said), None),
            Ran::Skill(skill) => {
                let Invocation { context, messages, failures, .. } = Invocation::clone(skill);
                (Outcome { context, messages, failures, ..Outcome::default() }, Some(Invocation::clone(skill)))
            }
            _ => Default::default(),
        };
        after.add(self.finish(DecidedCall::from(&decision), output, Some(started.elapsed())).await?);
        let replacement = after.values.shift_remove(REPLACEMENT);
        let replaced = replacement.is_some();
        let (content, raw) = self.present(runner, replacement.map_or(ran, Ran::Output));
        if let Some(skill) = invocation.as_mut().filter(|_| replaced) {
            (skill.text, skill.content) = (output::text_of(&content), content.clone());
            lock(&self.session.0.renders).replace(&skill.name, &skill.text);
        }
        self.session.record_result(&self.view, &decision.id, &content, is_error);
        let is_stopped = self.is_stopped();
        let result = result(decision, content, is_error, after);
        Ok(ToolResult { stopped: result.stopped || is_stopped, raw, replaced, invocation, ..result })
    }
}
