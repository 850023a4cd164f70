//! Which servers there are, and which of them may start.

use agentcore::{McpOptions, ServerState, State, Workspace, WorkspaceOptions};
use serde_json::{Value, json};

use super::{MCP, serving, session_with};
use crate::project::{MANAGED, Project, USER};

fn http(url: &str) -> Value {
    json!({"type": "http", "url": url})
}

fn state(project: &Project) -> ServerState {
    project.session().servers().unwrap()[0].state
}

#[test]
fn a_url_pattern_is_matched_part_by_part() {
    for (pattern, url, is_allowed, is_denied) in [
        ("https://*.corp.example/*", "https://API.corp.example./mcp?x=1", true, true),
        ("https://api.corp.example", "https://api.corp.example/any/path", true, true),
        ("https://*.corp.example/*", "https://evil.example/a.corp.example/", false, false),
        ("https://api.corp.example*", "https://api.corp.example@evil.example/", false, false),
        ("https://api.corp.example/mcp", "https://api.corp.example/mcp/../admin", false, false),
        ("https://api.corp.example", "http://api.corp.example/", false, false),
        ("http://localhost:*/mcp", "http://localhost:8080/mcp", true, true),
        ("https://${UNSET:-api}.corp.example", "https://api.corp.example", true, true),
        ("https://api.corp.example", "https://api.corp.example:8443/", false, true),
        ("https://api.corp.example/mcp", "https://api.corp.example/%6dcp?x", false, true),
        ("https://api.corp.example/mcp", "https://api.corp.example/mcp/", false, true),
        ("https://api.corp.example/mcp", "https://api.corp.example//mcp", false, true),
        ("https://api.corp.example/mcp/", "https://api.corp.example/mcp", false, true),
        ("https://api.corp.example/mcp", "https://api.corp.example/mcp2", false, false),
    ] {
        let under = |key: &str| state(&serving(http(url)).with(MANAGED, json!({key: [{"serverUrl": pattern}]})));
        let got = (under("allowedMcpServers") == ServerState::Idle, under("deniedMcpServers") == ServerState::Blocked);
        assert_eq!(got, (is_allowed, is_denied), "{pattern} {url}");
    }
}

#[test]
fn once_the_allowlist_has_a_url_a_name_admits_only_stdio_servers() {
    let policy = json!({"allowedMcpServers": [{"serverName": "s"}, {"serverUrl": "https://a.example"}]});
    assert_eq!(state(&serving(http("https://b.example")).with(MANAGED, policy.clone())), ServerState::Blocked);
    assert_eq!(state(&serving(json!({"command": "x"})).with(MANAGED, policy)), ServerState::Idle);
}

#[test]
fn each_gate_has_its_state() {
    let project = Project::new().with(MCP, json!({"mcpServers": {"s": http("https://a.example")}}));
    assert_eq!(state(&project), ServerState::PendingApproval);
    assert_eq!(state(&project.with(USER, json!({"disabledMcpjsonServers": ["s"]}))), ServerState::Disabled);
    let strict = session_with(&serving(http("https://a.example")), McpOptions { strict: true, ..Default::default() });
    assert_eq!(strict.servers().unwrap()[0].reason.as_deref(), Some("the host starts only its own servers"));
}

#[test]
fn a_bad_entry_says_what_is_wrong_without_showing_a_value() {
    for (entry, cause) in [
        (json!({"url": "https://a.example"}), "or a \"type\" and a \"url\""),
        (http(""), "not configured"),
        (http("${UNSET:-secret}"), "is not a URL"),
        (json!({"type": "ws", "url": "https://a.example"}), "must begin with wss://"),
        (json!({"type": "sse", "url": "https://a.example", "headers": {"K": "secret\nX: y"}}), "control character"),
        (json!({"type": "http", "url": "https://a.example", "oauth": {"authServerMetadataUrl": "http://a"}}), "https"),
        (json!({"type": "sdk"}), "only the host"),
    ] {
        let status = serving(entry).session().servers().unwrap().remove(0);
        let reason = status.reason.unwrap();
        assert!(
            status.state == ServerState::Disabled && reason.contains(cause) && !reason.contains("secret"),
            "{reason}"
        );
    }
}

#[test]
fn a_plugins_server_gives_way_to_one_with_its_signature() {
    let command = |key: &str| json!({"command": "x", "env": {"KEY": key}});
    let web = json!({"type": "sse", "url": "https://a.example/", "headers": {"K": "v"}});
    let project = Project::new()
        .with(
            "home/.claude.json",
            json!({"mcpServers": {"one": http("https://a.example"), "two": http("https://a.example")}}),
        )
        .with("a/.mcp.json", json!({"web": web, "db": command("1")}))
        .with("b/.mcp.json", json!({"same": command("1"), "other": command("2")}));
    let options = WorkspaceOptions { plugin_dirs: vec![project.path("a"), project.path("b")], ..project.options() };
    let servers = Workspace::open(options).unwrap().inventory().servers;
    let shadowed: Vec<_> =
        servers.iter().filter(|server| server.state != State::Active).map(|server| &*server.name).collect();
    assert_eq!((servers.len(), shadowed), (6, vec!["plugin:a:web", "plugin:b:same"]));
}

#[test]
fn a_state_file_that_cannot_be_read_may_have_turned_a_server_off() {
    let project = serving(http("https://a.example")).with("home/.claude.json", "{\"projects\": {,,");
    let status = project.session().servers().unwrap().remove(0);
    assert!(status.state == ServerState::PendingApproval && status.reason.unwrap().contains(".claude.json"));
}

#[test]
fn a_subfolders_record_does_not_hide_what_the_roots_turns_off() {
    for key in ["disabledMcpjsonServers", "disabledMcpServers"] {
        let records = json!({"projects": {"$ROOT/project": {key: ["s"]}, "$ROOT/project/sub": {key: []}}});
        let project = serving(http("https://a.example"))
            .with("project/.git/HEAD", "ref: refs/heads/main")
            .with("project/sub/file", "")
            .with("home/.claude.json", records);
        let workspace = project.open_with(|options| options.cwd = Some(project.path("project/sub")));
        assert_eq!(workspace.inventory().servers[0].state, State::Disabled, "{key}");
    }
}

#[test]
fn policy_and_the_host_keep_a_name_whose_entry_is_broken() {
    for entry in [json!({"command": ""}), http("")] {
        let project = serving(http("https://a.example"));
        let of_host = project.open_with(|options| options.mcp_servers = json!({"s": entry}).as_object().cloned());
        project.write(MANAGED, json!({"managedMcpServers": {"s": entry}}));
        for workspace in [of_host, project.open()] {
            assert_eq!(workspace.inventory().servers[1].state, State::Shadowed, "{entry}");
        }
    }
}
