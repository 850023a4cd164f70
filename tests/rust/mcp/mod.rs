//! The MCP client, against scripted servers that count what they run, and against real ones.

mod auth;
mod config;
mod content;
mod elicitation;
mod faults;
mod hosted;
mod lists;
mod notices;
mod real;
mod retries;
mod stdio;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use agentcore::{HostFunction, McpOptions, Service, Session, ToolResult, Workspace, WorkspaceOptions};
use serde_json::{Value, json};

use crate::project::{PROJECT, Project, Shorthand, Start, text};

const MCP: &str = "project/.mcp.json";
const TESTS: &str = env!("CARGO_MANIFEST_DIR");

pub fn scripted(flags: &[&str]) -> Value {
    let args = [&[concat!(env!("CARGO_MANIFEST_DIR"), "/servers/scripted.py")], flags].concat();
    json!({"command": "python3", "args": args, "env": {"KEY": "${UNSET_KEY:-very-secret-key}"}})
}

fn features(flags: &[&str]) -> Value {
    json!({"command": "python3", "args": ([&[concat!(env!("CARGO_MANIFEST_DIR"), "/servers/features.py")], flags].concat())})
}

/// Makes `server` the project's, approved and allowed, under the name `s`.
fn serve(project: &Project, server: Value) {
    project.write(MCP, json!({"mcpServers": {"s": server}}));
    project.write(PROJECT, json!({"enabledMcpjsonServers": ["s"], "permissions": {"allow": ["mcp__s"]}}));
}

fn serving(server: Value) -> Project {
    let project = Project::new();
    serve(&project, server);
    project
}

fn session_with(project: &Project, mcp: McpOptions) -> Session {
    Workspace::open(WorkspaceOptions { mcp, ..project.options() }).unwrap().start()
}

/// What the server has logged.
fn calls(project: &Project) -> Vec<String> {
    project.read("project/calls.log").lines().map(str::to_owned).collect()
}

fn count(project: &Project, line: &str) -> usize {
    calls(project).iter().filter(|own| *own == line).count()
}

fn echo(session: &Session, input: Value) -> ToolResult {
    session.run("mcp__s__echo", input)
}

#[track_caller]
fn assert_works(result: ToolResult) {
    assert!(!result.error, "{}", text(&result));
}

#[track_caller]
fn assert_fails(result: ToolResult, cause: &str) {
    assert!(result.error && text(&result).contains(cause), "{:.400}", text(&result));
}

/// Gives the session a service that always answers the same, and keeps what it is asked.
fn record(session: &Session, service: Service, answer: Value) -> Arc<Mutex<Vec<Value>>> {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let kept = asked.clone();
    let function = HostFunction::new(move |argument| {
        kept.lock().unwrap().push(argument.clone());
        Ok(answer.clone())
    });
    session.serve(service, function);
    asked
}

/// A server on loopback, which prints its origin once it listens.
struct Listening {
    process: Child,
    origin: String,
}

impl Listening {
    fn start(project: &Project, command: &mut Command) -> Self {
        let command = command.current_dir(project.path("project")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let (mut process, mut origin) = (command.spawn().unwrap(), String::new());
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut origin).unwrap();
        assert!(origin.contains("://127.0.0.1:"), "{command:?} printed {origin:?}");
        Self { process, origin: origin.trim().to_owned() }
    }

    fn remote(project: &Project, flags: &[&str], port: &str) -> Self {
        Self::start(
            project,
            Command::new("python3").arg(format!("{TESTS}/servers/remote.py")).args(flags).env("PORT", port),
        )
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// A project whose server is `remote.py`. `entry` adds to its entry, or replaces the type.
fn remote(flags: &[&str], mut entry: Value) -> (Project, Listening) {
    let project = Project::new();
    let server = Listening::remote(&project, flags, "0");
    let (kind, path) = if entry["type"] == "sse" { ("sse", "sse") } else { ("http", "mcp") };
    (entry["type"], entry["url"]) = (kind.into(), format!("{}/{path}", server.origin).into());
    serve(&project, entry);
    (project, server)
}
