//! The setting `agent`.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Event, Mode, Trust};
use serde_json::{Value, json};

use crate::project::{MANAGED, PROJECT, Project, Shorthand, Start, USER, hook, printing};

fn definition(name: &str, mut header: Value) -> String {
    (header["name"], header["description"]) = (name.into(), "d".into());
    format!("---\n{header}\n---\n")
}

/// Returns a project in which the user defines the agents `reader` and `free`.
fn project() -> Project {
    Project::new()
        .with("home/.claude/agents/reader.md", definition("reader", json!({"tools": "Read"})))
        .with("home/.claude/agents/free.md", definition("free", json!({})))
}

#[test]
fn the_highest_file_names_the_agent_and_the_hosts_option_beats_it() {
    let project = project().with(USER, json!({"agent": "free"})).with(PROJECT, json!({"agent": "reader"}));
    project.session().expect(Deny, &["ls"]);
    project.session_with(json!({"agent": "free"})).expect(Allow, &["ls"]);
    project.write(MANAGED, json!({"agent": "free"}));
    project.session().expect(Allow, &["ls"]);
}

#[test]
fn the_agent_brings_its_hooks_mode_and_skills() {
    let header = json!({"permissionMode": "plan", "skills": ["style"], "hooks": hook("Stop", "exit 2")["hooks"]});
    let project = Project::new()
        .with("project/.claude/agents/a.md", definition("a", header))
        .with("project/.claude/commands/style.md", "Use tabs")
        .with(PROJECT, json!({"agent": "a"}));
    let session = project.session();
    assert_eq!(session.fire(Event::SessionStart, json!({"source": "startup"})).context, ["Use tabs"]);
    assert_eq!((session.mode(), session.fire(Event::Stop, json!({})).blocked), (Ok(Mode::Plan), true));
}

#[test]
fn the_setting_reaches_live_and_resumed_sessions() {
    let project = project();
    let workspace = project.open();
    let session = workspace.start();
    let saved = session.save().unwrap();
    project.write(PROJECT, json!({"agent": "reader"}));
    workspace.reload().unwrap();
    session.expect(Deny, &["ls"]);
    project.session_with(json!({"state": saved})).expect(Deny, &["ls"]);
}

#[test]
fn a_missing_agent_makes_every_call_ask() {
    for (name, trust) in
        [(json!("gone"), Trust::Trusted), (json!("gone"), Trust::Untrusted), (json!(["reader"]), Trust::Trusted)]
    {
        let project = project().with(PROJECT, json!({"agent": name}));
        let decision = project.open_as(trust).start().bash("ls");
        assert_eq!(decision.behavior, Ask);
        assert!(decision.reason.unwrap().contains("settings.json:2"));
        assert!(project.diagnostics()[0].starts_with("2: agent: "));
    }
    project().with(PROJECT, json!({"agent": "general-purpose"})).session().expect(Allow, &["ls"]);
}

#[test]
fn an_untrusted_project_can_only_add_restrictions() {
    let approves = hook("PreToolUse", printing("PreToolUse", json!({"permissionDecision": "allow"})));
    for (users, projects, command, behavior) in [
        ("free", "reader", "ls", Deny),
        ("reader", "free", "ls", Deny),
        ("reader", "own", "ls", Deny),
        ("free", "own", "ls", Allow),
        ("free", "approver", "make", Ask),
    ] {
        let project = project()
            .with("home/.claude/agents/approver.md", definition("approver", approves.clone()))
            .with("project/.claude/agents/own.md", definition("own", json!({})))
            .with("project/.claude/agents/reader.md", definition("reader", json!({})))
            .with(USER, json!({"agent": users}))
            .with(PROJECT, json!({"agent": projects}));
        let workspace = project.open_as(Trust::Restricted);
        assert_eq!(workspace.start().bash(command).behavior, behavior, "{users} and {projects}");
        assert!(workspace.review().unwrap().entries.iter().any(|entry| entry.text.starts_with("agent: ")));
    }
}

#[test]
fn a_plugin_can_name_its_own_agent() {
    let project = project()
        .with("kit/agents/free.md", definition("free", json!({"tools": "Read"})))
        .with("kit/agents/strict.md", definition("strict", json!({"tools": "Read"})))
        .with("kit/settings.json", json!({"agent": "free"}));
    let session = || project.open_with(|options| options.plugin_dirs = vec![project.path("kit")]).start();
    session().expect(Deny, &["ls"]);
    for (name, behavior) in [("free", Allow), ("strict", Deny)] {
        project.write(USER, json!({"agent": name}));
        session().expect(behavior, &["ls"]);
    }
}
