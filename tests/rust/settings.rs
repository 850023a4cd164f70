//! Loading: where files are found, and what a bad one costs.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{ErrorKind, Mode, Source, State, TraceKind, Workspace, WorkspaceOptions};
use serde_json::json;

use crate::project::{LOCAL, MANAGED, PROJECT, Project, Shorthand, Start, USER, call, hook};

#[test]
fn a_bad_value_is_located_and_drops_only_itself() {
    let text = "{\n  \"env\": 3,\n  \"permissions\": {\n    \"allow\": [\n      \"Bash(make\",\n      \"Bash(npm *)\"\n    ]\n  }\n}";
    let project = Project::new().with(PROJECT, text);
    assert_eq!(
        project.diagnostics(),
        [
            "2: env: must be an object",
            "5: permissions.allow[0]: \"Bash(make\" is skipped: it lacks its closing parenthesis"
        ]
    );
    let fault = &project.open().inventory().diagnostics[1];
    assert_eq!((fault.file.as_deref(), fault.column), (project.path(PROJECT).to_str(), Some(7)));
    project.session().expect(Allow, &["npm test"]);
}

#[test]
fn a_lost_restriction_turns_allow_into_ask_for_its_tool() {
    for (deny, bash, read, fetch) in [
        (json!(["Bash(rm *"]), Ask, Allow, Allow),
        (json!("Bash(rm *)"), Ask, Allow, Allow),
        (json!(["Bash:*"]), Ask, Allow, Allow),
        (json!(["Bash(git\u{a0}push *)"]), Ask, Allow, Allow),
        (json!(["Read(.env"]), Ask, Ask, Allow),
        (json!(["WebFetch(https://a.test)"]), Allow, Allow, Ask),
        (json!(["Bash(curl *), Bash(wget *)"]), Ask, Allow, Allow),
        (json!(["Cd(~/secret)"]), Allow, Allow, Allow),
        (json!([7]), Ask, Ask, Ask),
        (json!(["rm -rf"]), Ask, Ask, Ask),
    ] {
        let session = Project::with_rules(json!({"deny": deny})).session_in(Mode::BypassPermissions);
        let got = [
            session.bash("cat x").behavior,
            session.file("Read", "x"),
            session.decide("WebFetch", json!({"url": "https://b.test"})).behavior,
        ];
        assert_eq!(got, [bash, read, fetch], "{deny}");
    }
}

#[test]
fn a_file_that_cannot_be_read_turns_every_allow_into_ask() {
    let deep = "[".repeat(100_000);
    for content in [&b"{\"permissions\": "[..], b"[]", b"{\0}\0", deep.as_bytes()] {
        let project = Project::new().with(LOCAL, "");
        std::fs::write(project.path(LOCAL), content).unwrap();
        let decision = project.session().bash("ls");
        assert_eq!((decision.behavior, project.diagnostics().len()), (Ask, 1));
        assert!(decision.reason.unwrap().contains("settings.local.json"));
    }
    let project = Project::new().with("project/.claude/x", "");
    assert!(std::process::Command::new("mkfifo").arg(project.path(LOCAL)).status().unwrap().success());
    project.session().expect(Ask, &["ls"]);
}

#[test]
fn files_as_people_save_them_keep_their_rules() {
    for text in [
        "\u{feff}{\r\n\"permissions\": {\"deny\": [\"Bash(ls)\"]}\r\n}\r\n",
        "{ // mine\n\"permissions\": {\"deny\": [\"Bash(ls)\",],}}",
        "{\"permissions\": {\"deny\": [\"Bash(ls)\"]}, \"permissions\": {\"allow\": []}}",
        "{\"note\": \"\\ud83d\", \"permissions\": {\"deny\": [\"Bash(ls)\"], \"ask\": null}}",
    ] {
        let session = Project::new().with(PROJECT, text).session();
        assert_eq!([session.bash("ls").behavior, session.bash("pwd").behavior], [Deny, Allow], "{text}");
    }
}

#[test]
fn an_unreadable_managed_file_fails_the_load_and_a_reload_keeps_what_it_had() {
    let project = Project::new().with(MANAGED, json!({"permissions": {"deny": ["Bash(ls)"]}}));
    let workspace = project.open();
    project.write("managed/managed-settings.d/10.json", "{");
    assert_eq!(workspace.reload().unwrap_err().kind, ErrorKind::InvalidSettings);
    workspace.start().expect(Deny, &["ls"]);
    assert!(Workspace::open(project.options()).err().unwrap().message.contains("10.json:1"));
}

#[test]
fn edits_count_only_after_a_reload_and_then_reach_live_sessions() {
    let project = Project::new();
    let workspace = project.open();
    let session = workspace.start();
    project.write(PROJECT, hook("PreToolUse", "exit 2"));
    session.expect(Allow, &["ls"]);
    workspace.reload().unwrap();
    session.expect(Deny, &["ls"]);
}

#[test]
fn the_local_file_is_at_the_main_checkout_of_a_worktree() {
    let project = Project::new()
        .with("main/.git/worktrees/w/commondir", "../..\n")
        .with("main/.git/worktrees/w/gitdir", "$ROOT/project/.git\n")
        .with("main/.claude/settings.local.json", json!({"permissions": {"deny": ["Bash(ls)"]}}))
        .with("project/.git", "gitdir: $ROOT/main/.git/worktrees/w\n")
        .with(LOCAL, json!({"permissions": {"deny": ["Bash(pwd)"]}}));
    project.session().expect(Deny, &["ls", "pwd"]);
}

#[test]
fn the_host_picks_the_sources_but_not_policy() {
    let deny = |command: &str| json!({"permissions": {"deny": [format!("Bash({command})")]}});
    let project = Project::new().with(USER, deny("ls")).with(PROJECT, deny("pwd")).with(MANAGED, deny("id"));
    let session = Workspace::open(WorkspaceOptions { sources: Some(vec![Source::Project]), ..project.options() })
        .unwrap()
        .start();
    assert_eq!(["ls", "pwd", "id"].map(|command| session.bash(command).behavior), [Allow, Deny, Deny]);
}

#[test]
fn a_disabled_mode_starts_as_default_with_a_diagnostic() {
    let project = Project::new().with(MANAGED, json!({"permissions": {"disableBypassPermissionsMode": "disable"}}));
    let workspace = project.open();
    let session = workspace
        .session(agentcore::SessionOptions { mode: Some(Mode::BypassPermissions), ..Default::default() })
        .unwrap();
    assert_eq!((session.mode(), session.bash("make").behavior), (Ok(Mode::Default), Ask));
    assert!(workspace.inventory().diagnostics[0].message.contains("bypassPermissions"));
}

#[test]
fn a_malformed_lock_takes_grants_away_and_no_restriction() {
    let project = Project::with_rules(json!({"allow": ["Bash(make)"], "deny": ["Bash(ls)"]}))
        .with(MANAGED, json!({"allowManagedPermissionRulesOnly": "yes"}));
    assert_eq!(["make", "ls"].map(|command| project.session().bash(command).behavior), [Ask, Deny]);
}

#[test]
fn dead_shadowed_and_broad_rules_get_warnings() {
    let project = Project::with_rules(
        json!({"allow": ["Bash(git push origin *)", "Write(src/**)", "Bash(git * main)"], "deny": ["Bash(git push *)", "bash"]}),
    );
    let diagnostics = project.diagnostics().join("\n");
    for expected in ["write Edit(src/**)", "before the subcommand", "case-sensitive", "the deny rule Bash(git push *)"]
    {
        assert!(diagnostics.contains(expected), "{expected} in {diagnostics}");
    }
    assert_eq!(project.open().inventory().rules.iter().filter(|rule| rule.state == State::Shadowed).count(), 1);
}

#[test]
fn explain_names_the_rule_its_place_its_part_and_the_hooks_and_runs_nothing() {
    let project =
        Project::with_rules(json!({"ask": ["Bash(git push *)"]})).with(USER, hook("PreToolUse", "touch $ROOT/ran"));
    let decision = project.session().explain(call("Bash", json!({"command": "ls && git push origin"}))).unwrap();
    let [hook, rule] = &decision.trace[..] else { panic!("{:?}", decision.trace) };
    assert_eq!((decision.behavior, hook.kind, hook.source), (Ask, TraceKind::Hook, Source::User));
    assert_eq!((&*rule.text, rule.part.as_deref(), rule.line), ("Bash(git push *)", Some("git push origin"), Some(4)));
    assert_eq!(rule.file.as_deref(), project.path(PROJECT).to_str());
    assert!(!project.path("ran").exists());
}

#[test]
fn a_reload_of_a_half_written_file_keeps_its_last_good_rules() {
    for half in ["", "{\"permissions\": {"] {
        let project = Project::with_rules(json!({"deny": ["Bash(ls)"]}));
        let workspace = project.open();
        project.write(PROJECT, half);
        (0..2).for_each(|_| workspace.reload().unwrap());
        assert_eq!(["ls", "pwd"].map(|command| workspace.start().bash(command).behavior), [Deny, Ask]);
        assert_eq!(workspace.inventory().diagnostics.len(), 1);
        project.write(PROJECT, "{}");
        workspace.reload().unwrap();
        workspace.start().expect(Allow, &["ls"]);
    }
}
