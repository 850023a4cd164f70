//! The main job on the example workspace: the gate, a skill and an MCP tool, in one session.
#![expect(clippy::print_stdout, reason = "it is a program, and this is its output")]

use agentcore::{
    CallbackOptions, Event, HostFunction, Invoker, SessionOptions, ToolCall, Trust, Workspace, WorkspaceOptions,
};
use serde_json::{Value, json};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // An empty home and managed folder make the output the same on any machine. A real host leaves both out.
    let empty = tempfile::tempdir()?;
    let workspace = Workspace::open(WorkspaceOptions {
        cwd: Some(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/workspace").into()),
        trust: Trust::Trusted,
        home: Some(empty.path().into()),
        managed_dir: Some(empty.path().into()),
        ..Default::default()
    })?;
    let session = workspace.session(SessionOptions::default())?;
    let no_sudo = HostFunction::new(|event| match event["tool_input"]["command"].as_str() {
        Some(command) if command.contains("sudo") => Ok(agentcore::deny("no sudo here")),
        _ => Ok(Value::Null),
    });
    session.on(Event::PreToolUse, no_sudo, &CallbackOptions::matching("Bash"))?;

    let decide = |command: &str| -> agentcore::Result<()> {
        let decision = session.authorize(ToolCall::new("Bash", json!({"command": command}))?).wait()?;
        let notes = decision.reason.into_iter().chain(decision.context).map(|note| format!("\n    {note}"));
        println!("{command} -> {}{}", decision.behavior, notes.collect::<String>());
        Ok(())
    };
    ["git add -A", "git commit -m wip", "sudo make install", "cat .env", "git tag v1.2.0"]
        .into_iter()
        .try_for_each(decide)?;

    println!("\n{}\n", session.skill_listing()?);
    println!("{}", session.invoke_skill("release-notes", "1.2.0", Invoker::User).wait()?.text);
    decide("git tag v1.2.0")?;

    for tool in ["mcp__notes__search", "mcp__notes__add"] {
        let result = session.call_tool(ToolCall::new(tool, json!({"text": "parser"}))?, None).wait()?;
        println!(
            "{tool} -> {}\n    {}",
            result.decision.behavior,
            result.content[0]["text"].as_str().unwrap_or_default()
        );
    }
    Ok(workspace.close().wait()?)
}
