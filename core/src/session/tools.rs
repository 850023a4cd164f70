//! Our tools for the model, and a whole tool call: gate, run, after-hooks.

use std::sync::Arc;

use futures::future::join_all;
use serde_json::Value;

use super::{Context, Operation, Session, ToolCall};
use crate::mcp::{Server, ServerConfig};
use crate::wire::{self, Behavior, DecidedCall, Decision, Object, Outcome, Tool, ToolResult};
use crate::{Argument, HostFunction, Result};

enum Runner {
    Host(HostFunction),
    Skill,
    /// With the server's own name for the tool.
    Server(Arc<Server>, String),
}

fn are_blocks(value: &Value) -> bool {
    let is_block = |block: &Value| match block["type"].as_str() {
        Some("text") => block["text"].is_string(),
        Some("image" | "audio") => block["data"].is_string(),
        Some("resource") => block["resource"].is_object(),
        Some("resource_link") => block["uri"].is_string(),
        _ => false,
    };
    value.as_array().is_some_and(|blocks| !blocks.is_empty() && blocks.iter().all(is_block))
}

/// Whether it has the shape of an MCP tool's result, and nothing besides.
fn is_mcp_result(value: &Value) -> bool {
    let is_known = |key: &String| matches!(&**key, "content" | "isError" | "structuredContent" | "_meta");
    are_blocks(&value["content"]) && value.as_object().is_some_and(|result| result.keys().all(is_known))
}

/// A tool's output as content blocks: they themselves, an MCP result that holds them, text, or any JSON as text.
fn content(output: &Value) -> Vec<Object> {
    match output {
        Value::Null => Vec::new(),
        Value::Array(blocks) if are_blocks(output) => blocks.iter().filter_map(Value::as_object).cloned().collect(),
        _ if is_mcp_result(output) => content(&output["content"]),
        _ => vec![wire::text_block(wire::spell(output))],
    }
}

/// What a tool gave.
struct Ran {
    content: Vec<Object>,
    /// As the after-hooks get it, or `None` if it failed.
    response: Option<Value>,
}

impl Ran {
    fn of(output: Result<Value, String>) -> Self {
        match output {
            Ok(output) => Self {
                content: content(&output),
                response: (!is_mcp_result(&output) || output["isError"] != true).then_some(output),
            },
            Err(cause) => Self { content: vec![wire::text_block(cause)], response: None },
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
        context: decision.context.iter().cloned().chain(after.context).chain(for_model).collect(),
        messages: decision.messages.iter().cloned().chain(after.messages).chain(for_user).collect(),
        failures: decision.failures.iter().cloned().chain(after.failures).collect(),
        stopped: decision.stopped || after.stopped,
        decision,
    }
}

fn refusal(decision: Decision) -> ToolResult {
    let reason = decision.reason.clone().unwrap_or_else(|| "A hook deferred this call.".into());
    result(decision, vec![wire::text_block(reason)], true, Outcome::default())
}

impl Session {
    /// `Skill` and every MCP tool, in a stable order. This starts the servers; the inventory says why one is missing.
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
    pub(super) async fn tools(&self) -> Vec<Tool> {
        let view = &self.view;
        let servers: Vec<_> = view.servers().into_iter().map(|config| self.server(config)).collect();
        let lists = join_all(servers.iter().map(|server| server.tools())).await;
        let listed = lists.iter().filter_map(|list| list.as_deref().ok()).flatten().map(|listed| listed.tool.clone());
        let mut tools: Vec<_> = self.skill_tool().into_iter().chain(listed).collect();
        tools.retain(|tool| !view.hides(&tool.name));
        tools.sort_by(|left, right| left.name.cmp(&right.name));
        tools.dedup_by(|later, earlier| later.name == earlier.name);
        tools
    }

    pub(super) async fn call_tool(&self, call: ToolCall, run: Option<HostFunction>) -> Result<ToolResult> {
        let runner = match run {
            Some(function) => Ok(Runner::Host(function)),
            // No server is started for a tool that is denied whatever its input.
            None if self.view.hides(&call.tool) => return Ok(refusal(self.approve(call).await?)),
            None => self.runner(&call.tool).await,
        };
        match runner {
            Ok(runner) => self.gate_and_run(call, runner).await,
            Err(cause) => {
                Ok(refusal(Decision { behavior: Behavior::Deny, reason: Some(cause), ..self.undecided(call) }))
            }
        }
    }

    pub(super) fn server(&self, config: &Arc<ServerConfig>) -> Arc<Server> {
        self.view.workspace.pool.server(config, &self.view.snapshot.environment, self.view.start())
    }

    async fn runner(&self, tool: &str) -> Result<Runner, String> {
        if tool == "Skill" {
            return Ok(Runner::Skill);
        }
        let mut failure = None;
        for server in self.view.servers_of(tool).into_iter().map(|config| self.server(config)).collect::<Vec<_>>() {
            match server.tools().await {
                Ok(tools) => {
                    if let Some(listed) = tools.iter().find(|listed| listed.tool.name == tool) {
                        return Ok(Runner::Server(server, listed.own_name.clone()));
                    }
                }
                Err(cause) => failure = Some(cause),
            }
        }
        let mut named = self
            .view
            .snapshot
            .servers
            .iter()
            .filter(|config| tool.starts_with(&format!("mcp__{}__", config.tool_prefix)));
        let withheld = || {
            named.find_map(|config| {
                Some(format!("MCP server {:?} is not started: {}", config.name, config.standing.reason()?))
            })
        };
        Err(failure.or_else(withheld).unwrap_or_else(|| format!("There is no tool named {tool:?}.")))
    }

    async fn gate_and_run(&self, call: ToolCall, runner: Runner) -> Result<ToolResult> {
        let decision = self.approve(call).await?;
        if decision.behavior != Behavior::Allow {
            return Ok(refusal(decision));
        }
        // The user may have taken a while to answer.
        self.session.view()?;
        let input = &decision.input;
        let Ran { content: blocks, response } = match runner {
            Runner::Host(function) => {
                Ran::of(self.port.ask(&function, Argument::Json(Arc::new(input.clone().into()))).await)
            }
            Runner::Skill => {
                Ran::of(self.run_skill_tool(input).await.map(|skill| skill.text.into()).map_err(|error| error.message))
            }
            Runner::Server(server, name) => match server.call(&name, input.clone()).await {
                Ok((content, is_error)) => Ran { response: (!is_error).then(|| content.clone().into()), content },
                Err(cause) => Ran::of(Err(cause)),
            },
        };
        let is_error = response.is_none();
        let error = || blocks.iter().filter_map(|block| block.get("text")?.as_str()).collect::<Vec<_>>().join("\n");
        let after = self.finish(&DecidedCall::from(&decision), response.ok_or_else(error)).await?;
        Ok(result(decision, after.values.get("updatedToolOutput").map_or(blocks, content), is_error, after))
    }
}
