//! Servers in the host's own process.

use agentcore::Behavior::Deny;
use agentcore::{HostFunction, ServedTool, Transport, Workspace, WorkspaceOptions};
use serde_json::{Value, json};

use super::{assert_fails, echo};
use crate::project::{MANAGED, Project, Shorthand, Start, USER, text};

fn open(project: &Project) -> Workspace {
    project.write(USER, json!({"permissions": {"allow": ["mcp__s__echo", "mcp__s__fail"]}}));
    let mcp_servers = serde_json::from_value(json!({"s": {"type": "sdk"}})).unwrap();
    Workspace::open(WorkspaceOptions { mcp_servers, ..project.options() }).unwrap()
}

fn tools() -> Vec<(ServedTool, HostFunction)> {
    let named = |name: &str| ServedTool { name: name.into(), ..Default::default() };
    vec![
        (named("echo"), HostFunction::new(|input| Ok(input["text"].clone()))),
        (named("fail"), HostFunction::new(|_| Err("out of ink".into()))),
        (named("unallowed"), HostFunction::new(|_| panic!("it passed the gate"))),
    ]
}

/// Answers until it is told to hang up, and gives how many calls it got.
fn carry(transport: Transport) -> usize {
    let mut calls = 0;
    while let Some(message) = transport.receive().wait().unwrap() {
        let message: Value = serde_json::from_str(&message).unwrap();
        calls += usize::from(message["method"] == "tools/call");
        let result = match (message["method"].as_str().unwrap(), &message["params"]["arguments"]["text"]) {
            ("initialize", _) => json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}),
            ("tools/list", _) => json!({"tools": [{"name": "echo", "inputSchema": {}}]}),
            ("tools/call", Value::Null) => break,
            ("tools/call", text) => json!({"content": [{"type": "text", "text": text}]}),
            _ => continue,
        };
        transport.send(json!({"jsonrpc": "2.0", "id": message["id"], "result": result}).to_string()).unwrap();
    }
    calls
}

#[test]
fn a_hosts_functions_are_tools_like_any_other() {
    let project = Project::new();
    let workspace = open(&project);
    let session = workspace.start();
    assert_fails(echo(&session, json!({})), "has given it no tools");
    workspace.serve_tools("s", tools()).unwrap();
    assert_eq!(session.tools().wait().unwrap().len(), 3);
    assert_eq!(text(&echo(&session, json!({"text": "hi"}))), "hi");
    assert!(text(&echo(&session, json!({"text": "x".repeat(100_001)}))).contains("100001 characters"));
    assert_fails(session.run("mcp__s__fail", json!({})), "MCP server \"s\": out of ink");
    assert_eq!(session.run("mcp__s__unallowed", json!({})).decision.behavior, Deny);
    assert!(workspace.serve_tools("other", tools()).unwrap_err().message.contains("declare \"other\""));
    assert!(workspace.serve_tools("s", [tools(), tools()].concat()).unwrap_err().message.contains("already named"));

    project.write(MANAGED, json!({"deniedMcpServers": [{"serverName": "s"}]}));
    workspace.reload().unwrap();
    assert_fails(echo(&session, json!({})), "deniedMcpServers");
}

#[test]
fn a_host_can_carry_the_messages_itself() {
    let project = Project::new();
    let workspace = open(&project);
    let (session, attach) = (workspace.start(), || workspace.attach("s").unwrap());
    let transport = attach();
    let first = std::thread::spawn(|| carry(transport));
    assert_eq!(text(&echo(&session, json!({"text": "hi"}))), "hi");
    assert_fails(echo(&session, json!({})), "the host closed its transport; the call may have run");

    let unused = attach();
    unused.close();
    assert_eq!(unused.receive().wait().unwrap(), None);
    let transport = attach();
    let second = std::thread::spawn(|| carry(transport));
    assert_eq!(text(&echo(&session, json!({"text": "again"}))), "again");
    workspace.close().wait().unwrap();
    assert_eq!([first, second].map(|thread| thread.join().unwrap()), [2, 1]);
}
