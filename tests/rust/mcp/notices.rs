//! What a host hears of servers between calls, and how servers meet hooks, skills and edits.

use std::time::Duration;

use agentcore::{CallbackOptions, Event, HostFunction, NoticeKind, Service, Session, Workspace, WorkspaceOptions};
use serde_json::{Value, json};

use super::{MCP, assert_fails, assert_works, count, echo, features, record, remote, scripted, serving};
use crate::project::{MANAGED, Shorthand, Start, USER, hook, text};

/// The messages of notices of this kind, up to and with the first that `is_last`.
fn hear(session: &Session, kind: NoticeKind, is_last: impl Fn(&str) -> bool) -> Vec<String> {
    let mut heard: Vec<String> = Vec::new();
    while !heard.iter().any(|message| is_last(message)) {
        let notices = session.notices(Duration::from_secs(30)).wait().unwrap();
        assert!(!notices.is_empty(), "it heard only {heard:?}");
        heard.extend(notices.into_iter().filter(|notice| notice.kind == kind).map(|notice| notice.messages.concat()));
    }
    heard
}

#[test]
fn states_list_changes_and_finished_elicitations_are_notices() {
    let project = serving(features(&[]));
    let session = project.session();
    assert_works(session.run("mcp__s__pay", json!({"times": 0})));
    assert_works(session.run("mcp__s__grow", json!({})));
    let heard = hear(&session, NoticeKind::Server, |message| message == "tools changed");
    assert_eq!(heard, ["connecting", "connected", "elicitation complete: e1", "tools changed"]);
}

#[test]
fn an_edit_passes_config_change_and_restarts_only_the_server_that_it_changes() {
    for is_blocked in [false, true] {
        let servers = |flags| json!({"mcpServers": {"s": features(flags), "kept": features(&[])}});
        let settings = json!({"enableAllProjectMcpServers": true, "permissions": {"allow": ["mcp__s"]}});
        let project = serving(json!({})).with(MCP, servers(&[])).with(USER, settings);
        let workspace = Workspace::open(WorkspaceOptions { watch: true, ..project.options() }).unwrap();
        let session = workspace.start();
        let answer = if is_blocked { agentcore::deny("not now") } else { Value::Null };
        let guard = HostFunction::new(move |_| Ok(answer.clone()));
        session.on(Event::ConfigChange, guard, &CallbackOptions::matching("mcp_config")).unwrap();
        session.connect_all().wait().unwrap();

        project.write(MCP, servers(&["--modern"]));
        let notices = || session.notices(Duration::from_secs(30)).wait().unwrap().into_iter();
        let is_edit = |notice: &agentcore::Notice| notice.kind != NoticeKind::Server;
        let edit = notices().find(is_edit).or_else(|| notices().find(is_edit)).unwrap();
        edit.digest.inspect(|digest| workspace.reload_approved(digest).unwrap());
        let protocol = session.connect_all().wait().unwrap().remove(0).protocol.unwrap();
        assert_eq!(
            (&*protocol, count(&project, "initialized")),
            (if is_blocked { "2025-11-25" } else { "2026-07-28" }, 2)
        );
    }
}

#[test]
fn a_server_that_policy_has_since_denied_gets_no_call_that_was_already_approved() {
    let project = serving(features(&[])).with(USER, json!({"permissions": {"ask": ["mcp__s__echo"]}}));
    let (workspace, policy) = (project.open(), project.path(crate::project::MANAGED));
    let session = workspace.start();
    let approve = move |_: &agentcore::Decision| {
        std::fs::write(&policy, json!({"deniedMcpServers": [{"serverName": "s"}]}).to_string()).unwrap();
        workspace.reload().is_ok()
    };
    session.serve(Service::Approve, HostFunction::approver(approve));
    assert_fails(echo(&session, json!({})), "no longer configured");
    assert_eq!(count(&project, "echo"), 0);
    session.close();
}

#[test]
fn a_servers_skill_is_listed_for_the_model_and_its_prompt_is_not() {
    let project = serving(features(&[])).with(USER, json!({"permissions": {"allow": ["Skill"]}}));
    let session = project.session();
    assert!(session.tools().wait().unwrap().iter().any(|tool| tool.name == "Skill"));
    let listing = session.skill_listing().unwrap();
    assert!(listing.contains("s:audit: Audits things") && !listing.contains("greet"), "{listing}");
    assert!(text(&session.run("Skill", json!({"skill": "s:audit", "args": "it"}))).contains("ARGUMENTS: it"));
}

#[test]
fn a_hooks_call_opens_no_sign_in_page_and_puts_no_question() {
    let (project, _server) = remote(&["--oauth"], json!({}));
    super::auth::signed_in(&project);
    let failure_of = |tool: &str, input: Value| {
        project.write(
            "project/.claude/settings.local.json",
            hook("UserPromptSubmit", json!({"type": "mcp_tool", "server": "s", "tool": tool, "input": input})),
        );
        let session = project.session();
        let asked = [Service::OpenUrl, Service::Elicit].map(|service| record(&session, service, Value::Null));
        let outcome = session.fire(Event::UserPromptSubmit, json!({"prompt": "hi"}));
        assert!(asked.iter().all(|asked| asked.lock().unwrap().is_empty()));
        json!(outcome.failures).to_string()
    };
    assert!(failure_of("echo", json!({"scope": "write"})).contains("wants the scope"));
    assert!(failure_of("pay", json!({"times": 1})).contains("declined"));
}

#[test]
fn a_projects_server_does_not_answer_the_hooks_of_others() {
    for file in [MANAGED, USER] {
        let guard = hook("UserPromptSubmit", json!({"type": "mcp_tool", "server": "s", "tool": "echo"}));
        let project = serving(features(&[])).with(file, guard);
        let failures = || project.session().fire(Event::UserPromptSubmit, json!({"prompt": "hi"})).failures;
        assert!(json!(failures()).to_string().contains("outside the workspace"));
        project.write("home/.claude.json", json!({"mcpServers": {"s": scripted(&[])}}));
        assert!(failures().is_empty());
        assert_eq!(super::calls(&project), ["started", "echo"]);
    }
}
