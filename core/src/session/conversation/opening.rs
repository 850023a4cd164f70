//! The system prompt and the tools that a conversation starts with.

use super::Start;
use crate::session::Context;
use crate::wire::Format;
use crate::{Result, ServerState, Severity};

/// A server's instructions are cut here, so that one server cannot fill the prompt.
const INSTRUCTION_CHARS: usize = 2048;

/// Returns the faults in the configuration that may have cost the user a guard.
pub(super) fn warnings(context: &Context) -> Vec<String> {
    let errors = context.view.snapshot.diagnostics.iter().filter(|fault| fault.severity == Severity::Error);
    errors.filter(|_| context.session.agent_id().is_none()).map(ToString::to_string).collect()
}

/// It starts the MCP servers, and adds a line to `messages` for each one that the user needs to look at.
pub(super) async fn build(context: &Context, format: Format, messages: &mut Vec<String>) -> Result<Start> {
    let (view, session) = (&context.view, &context.session);
    let tools = context.tools_for_model().await;
    let agent = view.agent_type.as_ref().and_then(|name| view.snapshot.agent(name));
    let mut sections = Vec::from_iter(agent.map(|(agent, _)| agent.prompt(view.start())));
    sections.push(format!("The working directory is {}.", view.cwd().display()));
    if tools.iter().any(|tool| tool.name == "Skill") {
        sections.push(format!(
            "# Skills\n\nLoad one with the Skill tool when it fits the task.\n\n{}",
            session.skill_listing()?
        ));
    }
    for server in session.servers()? {
        let instructions = server.instructions.filter(|text| !text.trim().is_empty());
        sections
            .extend(instructions.map(|text| format!("# The MCP server {}\n\n{text:.INSTRUCTION_CHARS$}", server.name)));
        let is_missing = !matches!(server.state, ServerState::Connected | ServerState::Disabled | ServerState::Idle);
        let reason = server.reason.filter(|_| is_missing);
        messages.extend(reason.map(|reason| format!("The MCP server {} is not connected: {reason}", server.name)));
    }
    sections.retain(|section| !section.trim().is_empty());
    let tools = tools.iter().filter_map(|tool| format.tool(tool).as_object().cloned()).collect();
    Ok(Start { system: sections.join("\n\n"), tools, messages: Vec::new() })
}
