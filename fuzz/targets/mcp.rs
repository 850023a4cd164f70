//! A method's name on the first line, then what a server sends before its answer to that. `$ID` is the request's id.
#![no_main]

use std::pin::pin;
use std::sync::LazyLock;

use agentcore::{ToolCall, ToolResult, Transport, Workspace};
use agentcore_fuzz::{options, start};
use futures::executor::block_on;
use futures::future::{pending, select};
use serde_json::{Value, json};

static WORKSPACE: LazyLock<Workspace> = LazyLock::new(|| {
    let mut options = options(json!({"permissions": {"allow": ["mcp__s"]}}));
    options.mcp_servers = serde_json::from_value(json!({"s": {"type": "sdk"}})).unwrap();
    Workspace::open(options).unwrap()
});

async fn serve(transport: &Transport, method: &str, noise: &str, calls: &mut usize) {
    while let Some(request) = transport.receive().await.unwrap() {
        let request: Value = serde_json::from_str(&request).expect("the client sends only JSON");
        let result = match request["method"].as_str().unwrap_or_default() {
            "initialize" => json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}, "prompts": {}}}),
            "tools/list" => json!({"tools": [{"name": "echo", "inputSchema": {}}]}),
            "tools/call" => json!({"content": [{"type": "text", "text": "done"}]}),
            list if list.ends_with("/list") => json!({}),
            _ => continue,
        };
        *calls += usize::from(request["method"] == "tools/call");
        for line in noise.lines().filter(|_| request["method"] == method) {
            drop(transport.send(line.replace("$ID", &request["id"].to_string())));
        }
        drop(transport.send(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string()));
    }
    pending().await
}

/// It must end, and is never sent twice.
fn call(method: &str, noise: &str) -> ToolResult {
    let (transport, mut calls) = (WORKSPACE.attach("s").unwrap(), 0);
    let operation = start(&WORKSPACE).call_tool(ToolCall::new("mcp__s__echo", json!({})).unwrap(), None);
    let result = match block_on(select(operation, pin!(serve(&transport, method, noise, &mut calls)))) {
        futures::future::Either::Left((result, _)) => result.unwrap(),
        futures::future::Either::Right(_) => unreachable!("the server waits for ever"),
    };
    assert!(calls <= 1, "the call was sent {calls} times");
    result
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((method, noise)) = text.split_once('\n') else { return };
    if call(method, noise).error {
        let next = call("", "");
        assert!(!next.error, "the next connection fails too: {:?}", next.content);
    }
});
