//! The client that the official MCP conformance suite drives. It uses nothing but the public API.

use std::env;
use std::error::Error;

use agentcore::{
    HostFunction, Invoker, McpOptions, Mode, ServerState, ServerStatus, Service, Session, SessionOptions, Tool,
    ToolCall, Workspace, WorkspaceOptions,
};
use serde_json::{Value, json};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const SERVER: &str = "suite";

/// Follows the sign-in page's redirect by hand, as a user who pastes the URL does.
fn browse(page: &Value) -> agentcore::Answer {
    let request = ureq::get(page["url"].as_str().unwrap_or_default()).config().max_redirects(0).proxy(None).build();
    let response = request.call().map_err(|error| error.to_string())?;
    let location = response.headers().get("location").and_then(|location| location.to_str().ok());
    Ok(location.ok_or("the page did not redirect")?.into())
}

fn credentials(context: &Value) -> Value {
    let identity = json!({
        "issuer": context["idp_issuer"],
        "token_endpoint": context["idp_token_endpoint"],
        "client_id": context["idp_client_id"],
        "id_token": context["idp_id_token"],
    });
    let xaa = context.get("idp_id_token").map(|_| identity);
    json!({"client_id": context["client_id"], "client_secret": context["client_secret"], "xaa": xaa})
}

/// As a user would, again if the server has moved to another issuer. A step-up is the library's own business.
fn sign_in(session: &Session) -> Outcome<bool> {
    let ServerStatus { state, reason, .. } = session.servers()?.remove(0);
    let was_wanted = state == ServerState::NeedsAuth && reason.is_some_and(|reason| reason.contains("HTTP 401"));
    if was_wanted && let Err(error) = session.login(SERVER).wait() {
        if !error.message.contains("run out") {
            return Err(error.into());
        }
        session.login(SERVER).wait()?;
    }
    Ok(was_wanted)
}

fn call(session: &Session, tool: &str, input: Value) -> Outcome<Value> {
    let run = || session.call_tool(ToolCall::new(tool, input.clone())?, None).wait();
    let first = run()?;
    Ok(if sign_in(session)? { run()? } else { first }.content.into())
}

fn planned_calls(context: &Value, tools: &[Tool]) -> Vec<(String, Value)> {
    if let Some(calls) = context["toolCalls"].as_array() {
        let name = |call: &Value| format!("mcp__{SERVER}__{}", call["name"].as_str().unwrap_or_default());
        return calls.iter().map(|call| (name(call), call["arguments"].clone())).collect();
    }
    let own = || tools.iter().filter(|tool| tool.name.starts_with("mcp__"));
    let input = |tool: &Tool| match tool.name.rsplit("__").next() {
        Some("add_numbers") => json!({"a": 2, "b": 3}),
        Some("json_schema_echo") => json!({"schema": own().find(|other| *other != tool).map(|other| &other.schema)}),
        _ => json!({}),
    };
    own().map(|tool| (tool.name.clone(), input(tool))).collect()
}

fn exercise(session: &Session, context: &Value) -> Outcome {
    session.connect_all().wait()?;
    sign_in(session)?;
    session.servers()?.remove(0).reason.map_or(Ok(()), Err)?;
    let tools = session.tools().wait()?;
    for (tool, input) in planned_calls(context, &tools) {
        call(session, &tool, input)?;
    }
    let listed = call(session, "ListMcpResourcesTool", json!({}))?;
    let listed: Value = serde_json::from_str(listed[0]["text"].as_str().unwrap_or_default())?;
    for resource in listed["resources"].as_array().into_iter().flatten() {
        call(session, "ReadMcpResourceTool", json!({"server": SERVER, "uri": resource["uri"]}))?;
    }
    for prompt in &session.servers()?[0].prompts {
        session.invoke_skill(prompt, "", Invoker::User).wait()?;
    }
    Ok(())
}

fn main() -> Outcome {
    let context: Value = serde_json::from_str(&env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or("{}".into()))?;
    let folder = tempfile::tempdir()?;
    let mcp = McpOptions {
        legacy_only: Some(env::var("MCP_CONFORMANCE_PROTOCOL_VERSION").is_ok_and(|version| &*version < "2026")),
        client_metadata_url: Some("https://conformance-test.local/client-metadata.json".into()),
        ..McpOptions::default()
    };
    let workspace = Workspace::open(WorkspaceOptions {
        cwd: Some(folder.path().into()),
        home: Some(folder.path().into()),
        config_dir: Some(folder.path().into()),
        managed_dir: Some(folder.path().into()),
        mcp_servers: serde_json::from_value(json!({SERVER: {"type": "http", "url": env::args().next_back()}}))?,
        mcp,
        ..WorkspaceOptions::default()
    })?;
    let session = workspace.session(SessionOptions { mode: Some(Mode::BypassPermissions), ..Default::default() })?;
    let supplied = credentials(&context);
    session.serve(Service::Authenticate, HostFunction::new(move |_| Ok(supplied.clone())));
    session.serve(Service::OpenUrl, HostFunction::new(browse));
    session.serve(
        Service::Elicit,
        HostFunction::new(|question| {
            let required =
                question["requested_schema"]["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let field = |name: &str| &question["requested_schema"]["properties"][name];
            let sample = |name| if field(name)["type"] == "boolean" { json!(true) } else { json!("yes") };
            let content: Value =
                required.filter(|name| field(name)["default"].is_null()).map(|name| (name, sample(name))).collect();
            Ok(json!({"action": "accept", "content": content}))
        }),
    );
    let outcome = exercise(&session, &context);
    workspace.close().wait()?;
    outcome
}
