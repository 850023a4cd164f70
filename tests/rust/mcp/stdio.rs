//! Stdio servers: which may start, and what a bad one costs.

use std::task::Waker;

use agentcore::Behavior::{Ask, Deny};
use agentcore::{McpOptions, State, Workspace, WorkspaceOptions};
use serde_json::json;

use super::{MCP, assert_fails, assert_works, calls, count, echo, features, scripted, serving, session_with};
use crate::project::{
    MANAGED, PROJECT, Project, Shorthand, Start, USER, call, eventually, hook, is_running, printing, text,
};

#[test]
fn a_file_is_read_through_server_filesystem_and_an_unallowed_write_never_reaches_it() {
    let server = concat!(env!("CARGO_MANIFEST_DIR"), "/../tools/node_modules/.bin/mcp-server-filesystem");
    let project = Project::new()
        .with(
            MCP,
            json!({"mcpServers": {"fs": {"command": "sh", "args": ["-c", "tee $ROOT/wire | \"$0\" .", server]}}}),
        )
        .with(PROJECT, json!({"enabledMcpjsonServers": ["fs"], "permissions": {"allow": ["mcp__fs__read_text_file"]}}))
        .with("project/notes.txt", "héllo");
    let workspace = project.open();
    let session = workspace.start();
    assert!(session.tools().wait().unwrap().iter().any(|tool| tool.name == "mcp__fs__write_file"));
    assert_eq!(
        text(&session.run("mcp__fs__read_text_file", json!({"path": project.path("project/notes.txt")}))),
        r#"{"content":"héllo"}"#
    );
    let write = session.run("mcp__fs__write_file", json!({"path": project.path("project/new.txt"), "content": "x"}));
    workspace.close().wait().unwrap();
    assert!(write.error && write.decision.behavior == Deny && !project.path("project/new.txt").exists());
    assert!(project.read("wire").contains("read_text_file") && !project.read("wire").contains("write_file"));
}

#[test]
fn a_project_server_needs_approval_and_the_hosts_yes_ends_with_an_edit() {
    let project = Project::new().with(MCP, json!({"mcpServers": {"s": scripted(&[])}}));
    let held = project.open().inventory().servers.remove(0);
    assert_eq!(held.state, State::Held);
    assert!(
        text(&project.session().run("mcp__s__echo", json!({}))).contains("needs approval")
            && calls(&project).is_empty()
    );
    let state = || {
        Workspace::open(WorkspaceOptions { approved_servers: vec![held.digest.clone()], ..project.options() })
            .unwrap()
            .inventory()
            .servers[0]
            .state
    };
    assert_eq!(state(), State::Active);
    project.write(MCP, json!({"mcpServers": {"s": scripted(&["--other"])}}));
    assert_eq!(state(), State::Held);
}

#[test]
fn policy_and_the_user_can_keep_a_server_from_starting() {
    for (file, settings) in [
        (USER, json!({"disabledMcpjsonServers": ["s"]})),
        (MANAGED, json!({"deniedMcpServers": [{"serverCommand": ["x"]}]})),
        (MANAGED, json!({"deniedMcpServers": "s"})),
        (MANAGED, json!({"allowedMcpServers": []})),
        (MANAGED, json!({"allowedMcpServers": [{"serverName": "s"}, {"serverCommand": ["y"]}]})),
        (MANAGED, json!({"strictPluginOnlyCustomization": ["mcp"]})),
        ("managed/managed-mcp.json", json!("{")),
        ("home/.claude.json", json!({"projects": {"$ROOT/project": {"disabledMcpServers": ["s"]}}})),
    ] {
        let project = serving(json!({"command": "x"})).with(file, settings.clone());
        assert_eq!(project.open().inventory().servers[0].state, State::Disabled, "{settings}");
    }
}

#[test]
fn a_server_starts_on_first_use_once_and_lists_its_good_tools_unchanged() {
    let project = serving(scripted(&[])).with(USER, json!({"permissions": {"deny": ["mcp__s__die"]}}));
    let workspace = project.open();
    assert!(workspace.start().run("mcp__s__die", json!({})).error && calls(&project).is_empty());
    let (first, second) =
        futures::executor::block_on(async { futures::join!(workspace.start().tools(), workspace.start().tools()) });
    let tools = first.unwrap();
    assert_eq!((tools.len(), &tools, calls(&project)), (14, &second.unwrap(), vec!["started".to_owned()]));
    assert_eq!(tools[0].schema["properties"].to_string(), r#"{"z":true,"a":{}}"#);

    let session = workspace.start();
    assert_eq!(session.decide("mcp__s__needs_person", json!({})).behavior, Ask);
    session.run("mcp__s__grow", json!({}));
    eventually(|| session.tools().wait().unwrap().len() == 15);
}

#[test]
fn a_misbehaving_call_costs_only_itself_and_is_never_sent_twice() {
    let mut server = scripted(&[]);
    server["timeout"] = 3000.into();
    let project = serving(server);
    let session = project.session();
    for (tool, is_error, expected) in [
        ("noisy", false, "{}"),
        ("half_emoji", false, "cut \u{fffd}"),
        ("flood", false, "{}"),
        ("fail", true, "{}"),
        ("broken", true, "not valid JSON"),
        ("text_id", false, "{}"),
        ("no_id", true, "for no call in particular"),
        ("huge", true, "larger than 16 MiB"),
        ("secret", true, "bad key [hidden]"),
        ("hang", true, "no answer in 3 s"),
        ("die", true, "MCP server \"s\": it ended (exit status: 1); its last output was: "),
    ] {
        let result = session.run(&format!("mcp__s__{tool}"), json!({}));
        assert!(result.error == is_error && text(&result).contains(expected), "{tool}: {:.300}", text(&result));
        assert_eq!(text(&session.run("mcp__s__echo", json!({"a": 1}))), "{\"a\": 1}");
        assert_eq!(calls(&project).iter().filter(|call| *call == tool).count(), 1);
    }
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let cause = |server| {
        let project = serving(server);
        let workspace = project.open();
        assert!(workspace.start().tools().wait().unwrap().is_empty());
        workspace.inventory().servers.remove(0).reason.unwrap()
    };
    assert!(cause(json!({"command": "no-such-program"})).contains("not on PATH"));
    let complaint = cause(json!({"command": "sh", "args": ["-c", "echo bad $0 >&2; exit 3", "--token=${PATH}"]}));
    assert!(complaint.ends_with("bad --token=[hidden]"), "{complaint}");
}

#[test]
fn a_server_that_the_probe_kills_is_started_again_as_legacy() {
    let project = serving(scripted(&["--fragile"]));
    assert!(!project.session().run("mcp__s__echo", json!({})).error);
    assert_eq!(calls(&project), ["started", "started", "echo"]);
}

#[test]
fn hooks_rewrite_what_a_server_gets_and_gives() {
    let project = serving(scripted(&[]))
        .with(USER, hook("PreToolUse", printing("PreToolUse", json!({"updatedInput": {"b": 2}}))))
        .with(
            MANAGED,
            hook(
                "PostToolUse",
                format!("cat > $ROOT/seen; {}", printing("PostToolUse", json!({"updatedMCPToolOutput": "redacted"}))),
            ),
        );
    assert_eq!(text(&project.session().run("mcp__s__echo", json!({"a": 1}))), "redacted");
    assert!(project.read("seen").contains(r#""text":"{\"b\": 2}""#));
}

#[test]
fn a_cancelled_call_tells_the_server_and_keeps_the_connection() {
    let project = serving(scripted(&[]));
    let session = project.session();
    let operation = std::cell::RefCell::new(session.call_tool(call("mcp__s__hang", json!({})), None));
    eventually(|| {
        matches!(operation.borrow_mut().step(Waker::noop()), agentcore::Yield::Pending) && calls(&project).len() == 2
    });
    drop(operation);
    eventually(|| calls(&project) == ["started", "hang", "cancelled"]);
    assert!(!session.run("mcp__s__echo", json!({})).error);
}

#[test]
fn no_child_outlives_a_close_a_drop_or_its_removal() {
    let pids = |workspace: &Workspace| text(&workspace.start().run("mcp__s__pids", json!({}))).to_owned();
    let project = serving(scripted(&["--stubborn"]));
    let workspace = project.open();
    let running = pids(&workspace);
    assert!(running.split(' ').all(is_running));
    workspace.close().wait().unwrap();
    assert!(!running.split(' ').any(is_running));

    let project = serving(scripted(&[]));
    let running = pids(&project.open());
    eventually(|| !running.split(' ').any(is_running));

    let workspace = project.open();
    let running = pids(&workspace);
    workspace.reload().unwrap();
    assert_eq!(pids(&workspace).split(' ').next(), running.split(' ').next());
    project.write(MCP, "{}");
    workspace.reload().unwrap();
    eventually(|| !running.split(' ').any(is_running));
}

#[test]
fn a_settings_file_that_cannot_be_read_may_have_turned_a_server_off() {
    let project = serving(scripted(&[])).with(USER, "{\"disabledMcpjsonServers\": [\"s\"],,");
    assert_eq!(project.open().inventory().servers[0].state, State::Held);
}

#[test]
fn a_reload_restarts_a_server_whose_environment_changed_and_a_close_ends_the_old_one() {
    let project = serving(scripted(&[]));
    let workspace = project.open();
    let operation = std::cell::RefCell::new(workspace.start().call_tool(call("mcp__s__hang", json!({})), None));
    eventually(|| {
        matches!(operation.borrow_mut().step(Waker::noop()), agentcore::Yield::Pending) && calls(&project).len() == 2
    });
    project.write(USER, json!({"env": {"REGION": "north"}}));
    workspace.reload().unwrap();
    workspace.start().run("mcp__s__echo", json!({}));
    assert_eq!(calls(&project), ["started", "hang", "started", "echo"]);
    workspace.close().wait().unwrap();
    assert!(operation.into_inner().wait().unwrap().error);
}

#[test]
fn an_answer_that_rmcp_would_drop_is_repaired_or_fails_its_own_call_alone() {
    let project = serving(scripted(&[]));
    let session = project.session();
    let mut bystander = session.call_tool(call("mcp__s__hang", json!({})), None);
    while count(&project, "hang") == 0 {
        assert!(matches!(bystander.step_within(std::time::Duration::from_millis(5)), agentcore::Yield::Pending));
    }
    let result = r#""result":{"content":[{"type":"text","text":"fine"}]}"#;
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    for (raw, is_error, expected) in [
        (format!(r#"{{"jsonrpc":"2.0","id":$ID,{}}}"#, result.replace("fine", "f\u{ff}ne")), false, "f\u{fffd}ne"),
        (format!(r#"{{"jsonrpc":"2.0","id":$ID,"error":null,{result}}}"#), false, "fine"),
        (format!(r#"[{{"jsonrpc":"2.0","id":$ID,{result}}}]"#), false, "fine"),
        (format!("[INFO] cache hit for \"result\"\n{{\"result\": none}}\n{{\"id\":$ID,{result}}}"), false, "fine"),
        (format!(r#"Loading...{{"jsonrpc":"2.0","id":$ID,{result}}}"#), false, "fine"),
        (
            format!("{{\"id\":$ID,\"error\":{{}},\"level\":1}}\n{{\"jsonrpc\":\"2.0\",\"id\":$ID,{result}}}"),
            false,
            "fine",
        ),
        (format!(r#"{{"result":{{"id":2,"deep":{deep}}},"jsonrpc":"2.0","id":$ID}}"#), true, "not valid JSON"),
        (r#"{"jsonrpc":"2.0","id":$ID,"result":7}"#.into(), true, "not an object; the call may have run"),
        (r#"{"jsonrpc":"2.0","id":$ID,"error":"plain"}"#.into(), true, "plain"),
    ] {
        let result = echo(&session, json!({"raw": raw}));
        assert!(result.error == is_error && text(&result).contains(expected), "{raw:.80}: {}", text(&result));
    }
    assert_fails(session.run("mcp__s__huge", json!({})), "larger than 16 MiB");
    assert_works(echo(&session, json!({})));
    assert!(matches!(bystander.step(Waker::noop()), agentcore::Yield::Pending));
}

#[test]
fn a_child_that_died_between_calls_is_started_again_in_the_era_that_it_spoke() {
    let project = serving(scripted(&["--fragile"]));
    let session = project.session();
    let pids = text(&session.run("mcp__s__pids", json!({}))).to_owned();
    assert!(std::process::Command::new("kill").arg(pids.split(' ').next().unwrap()).status().unwrap().success());
    eventually(|| !pids.split(' ').any(is_running));
    assert_works(echo(&session, json!({})));
    assert_eq!(calls(&project), ["started", "started", "pids", "started", "echo"]);
}

#[test]
fn a_server_that_ignores_the_probe_is_spoken_to_as_legacy() {
    let project = serving(scripted(&["--deaf"]));
    assert_works(echo(
        &session_with(&project, McpOptions { connect_timeout_ms: Some(9000), ..Default::default() }),
        json!({}),
    ));
    assert_eq!(calls(&project), ["started", "echo"]);
}

#[test]
fn a_server_that_never_gets_ready_delays_no_other_and_is_ended() {
    let mute = json!({"command": "sh", "args": ["-c", "echo $$ > pid; exec sleep 600"]});
    let project = serving(features(&[])).with("home/.claude.json", json!({"mcpServers": {"mute": mute}}));
    let workspace = project.open();
    let mut connecting = workspace.start().connect_all();
    while project.read("project/pid").is_empty() {
        assert!(matches!(connecting.step_within(std::time::Duration::from_millis(5)), agentcore::Yield::Pending));
    }
    assert_works(echo(&workspace.start(), json!({})));
    workspace.close().wait().unwrap();
    assert!(!is_running(&project.read("project/pid")));

    let session = session_with(&project, McpOptions { connect_timeout_ms: Some(100), ..Default::default() });
    assert_fails(session.run("mcp__mute__any", json!({})), "not ready in 0.1 s");
}

#[test]
fn a_minimal_environment_holds_only_the_basics_and_the_servers_own() {
    let mut server = features(&[]);
    server["env"] = json!({"OWN": "1"});
    let project = serving(server);
    for (minimal_env, variable, is_minimal) in
        [(None, "0", false), (Some(true), "0", true), (None, "1", true), (Some(false), "1", false)]
    {
        project.write(USER, json!({"env": {"AMBIENT": "1", "CLAUDE_CODE_MCP_ALLOWLIST_ENV": variable}}));
        let result =
            session_with(&project, McpOptions { minimal_env, ..Default::default() }).run("mcp__s__env", json!({}));
        assert!(text(&result).contains("\"OWN\"") && text(&result).contains("\"AMBIENT\"") != is_minimal);
    }
}

#[test]
fn a_hook_can_approve_a_call_that_no_rule_allows() {
    let project = serving(scripted(&[])).with(PROJECT, json!({"enabledMcpjsonServers": ["s"]}));
    assert_eq!(echo(&project.session(), json!({})).decision.behavior, Deny);
    project.write(USER, hook("PreToolUse", printing("PreToolUse", json!({"permissionDecision": "allow"}))));
    assert_works(echo(&project.session(), json!({})));
    assert_eq!(count(&project, "echo"), 1);
}

#[test]
fn a_secret_on_stderr_is_hidden_however_it_is_cut() {
    let long: String = (0..99).map(|line| format!("line {line} of the secret\n")).collect();
    for secret in ["one-line-secret\n", &long] {
        let server = json!({"command": "sh", "args": ["-c", "echo bad: $KEY >&2; exit 3"], "env": {"KEY": secret}});
        let result = echo(&serving(server).session(), json!({}));
        assert!(text(&result).contains("[hidden]") && !text(&result).contains("secret"), "{}", text(&result));
    }
}

#[test]
fn only_a_modern_result_that_asks_for_something_is_sent_again() {
    let result = json!({"resultType": "input_required", "content": [{"type": "text", "text": "done"}]});
    for (era, expected) in [("--legacy", "done"), ("--modern", "the call may have run")] {
        let project = serving(features(&[era]));
        assert!(text(&project.session().run("mcp__s__give", result.clone())).ends_with(expected), "{era}");
        assert_eq!(count(&project, "give"), 1);
    }
}

#[test]
fn a_server_that_asks_without_reading_loses_its_connection() {
    let project = serving(scripted(&[]));
    let session = project.session();
    assert_fails(echo(&session, json!({"pester": 100_000})), "does not read the answers");
    assert_works(echo(&session, json!({})));
}
