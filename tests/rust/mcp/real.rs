//! The official servers and SDKs, which `tests/run` installs.

use std::process::{Command, Stdio};

use agentcore::{Invoker, McpOptions, Service};
use serde_json::{Value, json};

use super::{Listening, TESTS, assert_fails, assert_works, echo, record, serve, session_with};
use crate::project::{Project, Shorthand, USER, text};

/// Only these tools are called: others of this server fetch a public URL, or give away its environment.
#[test]
fn server_everything_works_over_its_three_transports() {
    let script = format!("{TESTS}/../tools/node_modules/@modelcontextprotocol/server-everything/dist/index.js");
    for (mode, kind, path) in [("stdio", "stdio", ""), ("streamableHttp", "http", "mcp"), ("sse", "sse", "sse")] {
        let (project, mut command) = (Project::new(), Command::new("node"));
        command.args(["--require", &format!("{TESTS}/servers/loopback.cjs"), &script, mode]).stderr(Stdio::null());
        let server = (kind != "stdio").then(|| Listening::start(&project, &mut command));
        let url = server.as_ref().map(|server| format!("{}/{path}", server.origin));
        serve(&project, json!({"type": kind, "url": url, "command": "node", "args": [script, mode]}));
        let session = project.session();
        assert_eq!(text(&echo(&session, json!({"message": "héllo"}))), "Echo: héllo", "{mode}");
        assert!(session.run("mcp__s__get-tiny-image", json!({})).content.iter().any(|block| block["type"] == "image"));

        let reports = record(&session, Service::Progress, Value::Null);
        assert_works(session.run("mcp__s__trigger-long-running-operation", json!({"duration": 0.1, "steps": 2})));
        assert_eq!(reports.lock().unwrap().len(), 2);

        let asked = record(&session, Service::Elicit, json!({"action": "accept", "content": {"name": "Ada"}}));
        assert!(
            json!(session.run("mcp__s__trigger-elicitation-request", json!({})).content).to_string().contains("Ada")
        );
        assert_works(
            session.run("mcp__s__trigger-url-elicitation", json!({"url": "https://pay.invalid/", "errorPath": true})),
        );
        assert_eq!(asked.lock().unwrap()[1]["mode"], "url");

        let listed: Value = serde_json::from_str(text(&session.run("ListMcpResourcesTool", json!({})))).unwrap();
        assert_works(session.run("ReadMcpResourceTool", listed["resources"][0].clone()));
        assert!(
            session.invoke_skill("mcp__s__args-prompt", "Oslo", Invoker::User).wait().unwrap().text.contains("Oslo")
        );
    }
}

#[test]
fn the_python_sdk_works_in_both_eras() {
    let (python, script) = (format!("{TESTS}/../.venv/bin/python"), format!("{TESTS}/servers/sdk.py"));
    for (kind, path, newest) in
        [("stdio", "", "2026-07-28"), ("http", "mcp", "2026-07-28"), ("sse", "sse", "2025-11-25")]
    {
        let project = Project::new();
        let server = (kind != "stdio").then(|| Listening::start(&project, Command::new(&python).args([&script, kind])));
        let url = server.as_ref().map(|server| format!("{}/{path}", server.origin));
        serve(&project, json!({"type": kind, "url": url, "command": python, "args": [script, kind]}));
        for (legacy_only, version) in [(false, newest), (true, "2025-11-25")] {
            let options =
                McpOptions { legacy_only: Some(legacy_only), connect_timeout_ms: Some(90_000), ..Default::default() };
            let session = session_with(&project, options);
            assert_eq!(text(&echo(&session, json!({"text": "héllo"}))), "héllo");
            assert_eq!(session.servers().unwrap()[0].protocol.as_deref(), Some(version), "{kind}");
        }
    }
}

#[test]
fn a_websocket_server_behind_mtls_needs_the_authority_and_the_clients_certificate() {
    let (project, mut command) = (Project::new(), Command::new(format!("{TESTS}/../.venv/sdk1/bin/python")));
    let server = Listening::start(&project, command.arg(format!("{TESTS}/servers/sdk_websocket.py")));
    serve(&project, json!({"type": "ws", "url": server.origin, "headers": {"X-Team": "blue"}}));
    let with = |authority: &str, certificate: &str, key: &str, passphrase: &str| {
        let file = |name: &str| if name.is_empty() { String::new() } else { format!("$ROOT/project/{name}") };
        let env = json!({
            "NODE_EXTRA_CA_CERTS": file(authority),
            "CLAUDE_CODE_CLIENT_CERT": file(certificate),
            "CLAUDE_CODE_CLIENT_KEY": file(key),
            "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE": passphrase,
        });
        project.write(USER, json!({"env": env}));
        echo(&project.session(), json!({"text": "héllo"}))
    };
    assert_eq!(text(&with("ca.pem", "client.pem", "plain.key", "")), "héllo");
    assert_eq!(text(&with("ca.pem", "client.pem", "sealed.key", "open sesame")), "héllo");
    assert_fails(with("ca.pem", "client.pem", "sealed.key", "wrong"), "the passphrase does not open it");
    assert_fails(with("", "client.pem", "plain.key", ""), "UnknownIssuer");
    assert_fails(with("ca.pem", "", "", ""), "MCP server \"s\": ");
}
