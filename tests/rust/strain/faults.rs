//! Killed hooks, full disks, missing descriptors and killed saves. Nothing stored is lost, and the next call works.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Event, HostFunction, Operation, Service, Session, State, ToolResult};
use serde_json::{Value, json};

use super::process::{apart, as_rival, children, limit, rival, succeeds};
use crate::project::{LOCAL, MANAGED, PROJECT, Project, Shorthand, Start, USER, call, eventually, hook};

fn always_allow(session: &Session, command: &str) -> agentcore::Result<()> {
    let rules = json!([{"toolName": "Bash", "ruleContent": command}]);
    let update = json!({"type": "addRules", "destination": "userSettings", "behavior": "allow", "rules": rules});
    session.apply(&[serde_json::from_value(update).unwrap()])
}

fn saved_rules(project: &Project) -> Vec<Value> {
    serde_json::from_str::<Value>(&project.read(USER)).unwrap()["permissions"]["allow"].as_array().unwrap().clone()
}

fn files_beside_settings(project: &Project) -> usize {
    fs::read_dir(project.path("home/.claude")).unwrap().count() - 1
}

#[test]
fn a_guard_that_is_killed_at_any_point_is_no_yes() {
    let output = r#"{"decision": "approve"}"#;
    for killing in ["kill -9 $$", "kill -15 0", "sh -c 'kill -9 $$'"] {
        let script = format!("printf '{output}' | head -c $(cat $ROOT/length); [ -e $ROOT/spared ] || {killing}");
        let project = Project::new().with(PROJECT, hook("PreToolUse", script));
        let session = project.session();
        for length in 0..=output.len() {
            project.write("length", length);
            session.expect(Ask, &["ls"]);
        }
        project.write("spared", "");
        session.expect(Allow, &["make"]);
    }
}

#[test]
fn a_full_disk_changes_no_file_and_no_verdict() {
    apart("trap '' XFSZ", || {
        let project = Project::new()
            .with(USER, json!({"permissions": {"allow": ["Bash(old)"]}}))
            .with(PROJECT, hook("PreToolUse", "grep -q long || exit 0; seq 9000 >&2; exit 2"));
        let options = json!({"transcript_path": project.path("transcript")});
        let (session, before) = (project.session_with(options), project.read(USER));
        for room in ["0", "20"] {
            limit("fsize", room);
            assert!(always_allow(&session, "new").unwrap_err().message.contains("was left as it is"));
            assert!(session.record("user", "lost".into()).is_err());
            session.expect(Ask, &["new"]);
            let decision = session.bash("long");
            assert!(decision.behavior == Deny && decision.reason.unwrap().contains("cannot be saved"));
            limit("fsize", "unlimited");
            assert_eq!((project.read(USER), files_beside_settings(&project)), (before.clone(), 0));
        }
        always_allow(&session, "new").unwrap();
        session.record("user", "kept".into()).unwrap();
        project.session().expect(Allow, &["old", "new"]);
        assert_eq!(serde_json::from_str::<Value>(&project.read("transcript")).unwrap()["message"]["content"], "kept");
    });
}

#[test]
fn a_read_only_home_and_temporary_folder_cost_only_what_would_be_written() {
    apart("", || {
        let project = Project::new().with(USER, hook("PreToolUse", "! tee seen | grep -q bad || exit 2"));
        let (session, folders) = (project.session(), [project.path("home/.claude"), std::env::temp_dir()]);
        let set_mode =
            |mode| folders.iter().for_each(|own| fs::set_permissions(own, Permissions::from_mode(mode)).unwrap());
        set_mode(0o555);
        let (refusal, recorded) = (always_allow(&session, "new"), session.record("user", "kept".into()));
        let verdicts = ["ls", "new", "bad"].map(|command| session.bash(command).behavior);
        set_mode(0o755);
        assert!(refusal.unwrap_err().message.contains("denied"));
        assert_eq!(verdicts, [Allow, Ask, Deny]);
        always_allow(&session, "new").unwrap();
        session.expect(Allow, &["new"]);
        // The message has waited in memory until a file could be made.
        recorded.unwrap();
        let seen: serde_json::Value = serde_json::from_slice(&fs::read(project.path("project/seen")).unwrap()).unwrap();
        assert!(fs::read_to_string(seen["transcript_path"].as_str().unwrap()).unwrap().contains("kept"));
    });
}

#[test]
fn without_descriptors_nothing_more_is_allowed() {
    apart("ulimit -n 64", || {
        let mut settings = hook("PreToolUse", "exit 2");
        settings["hooks"]["PreToolUse"][0]["matcher"] = "WebSearch".into();
        settings["permissions"] = json!({"allow": ["Bash(cat *)", "WebSearch"], "deny": ["Read(secret)"]});
        let project = Project::new().with(PROJECT, settings).with("project/sub/deep/secret", "");
        let workspace = project.open();
        let calls = [
            ("WebSearch", json!({})),
            ("Bash", json!({"command": "cat sub/*/s*"})),
            ("Bash", json!({"command": "grep -r x sub"})),
            ("Grep", json!({"path": "sub"})),
        ];
        for spare in 0..16 {
            let mut hoard: Vec<_> = std::iter::from_fn(|| File::open(&project.root).ok()).collect();
            hoard.truncate(hoard.len() - spare);
            for _ in 0..2 {
                for (tool, input) in &calls {
                    assert_ne!(workspace.start().decide(tool, input.clone()).behavior, Allow, "{input} with {spare}");
                }
                drop(workspace.reload());
            }
            drop(hoard);
            eventually(|| children() == 0);
        }
        assert_eq!(workspace.start().decide("WebSearch", json!({})).behavior, Deny);
        workspace.start().expect(Allow, &["cat x"]);
    });
}

#[test]
fn a_file_that_is_cut_short_anywhere_loses_no_restriction_at_a_reload() {
    let text = r#"{"permissions": {"allow": ["Bash"], "deny": ["Bash(bad é)"]}, "env": {"A": "b"}}"#;
    for file in [USER, PROJECT, LOCAL, MANAGED] {
        let project = Project::new().with(file, text);
        let workspace = project.open();
        let session = workspace.start();
        for length in 0..=text.len() {
            fs::write(project.path(file), &text.as_bytes()[..length]).unwrap();
            assert_eq!(workspace.reload().is_err(), file == MANAGED && length < text.len());
            session.expect(Deny, &["bad é"]);
        }
        session.expect(Allow, &["make"]);
    }
}

#[test]
fn a_file_that_cannot_be_read_and_may_turn_hooks_off_holds_them() {
    let state = |file: &str, text: &str| {
        let project = Project::new().with(LOCAL, hook("Stop", "true")).with(MANAGED, hook("Stop", "false"));
        let hooks = project.with(file, text).open().inventory().hooks;
        [hooks[0].state, hooks[1].state]
    };
    assert_eq!(state(PROJECT, r#"{"disableAllHooks": false"#), [State::Active, State::Active]);
    assert_eq!(state(USER, r#"{"disableAllHooks": true"#), [State::Held, State::Active]);
    assert_eq!(state(PROJECT, r#"{"disableAllHooks": true"#), [State::Held, State::Active]);
    assert_eq!(state(USER, r#"{"model": "x""#), [State::Active; 2]);

    let project = Project::new().with(USER, hook("Stop", "exit 2")).with(PROJECT, r#"{"disableAllHooks": true"#);
    assert!(project.session().fire(Event::Stop, json!({})).blocked);
}

#[test]
fn processes_that_save_at_once_lose_no_rule() {
    if let Some((project, name)) = as_rival() {
        let session = project.session();
        return (0..25).for_each(|count| always_allow(&session, &format!("{name} {count}")).unwrap());
    }
    let project = Project::new();
    ["a", "b", "c"].map(|name| rival(&project, name)).into_iter().for_each(|child| drop(succeeds(child)));
    assert_eq!(saved_rules(&project).len(), 75);
}

#[test]
fn a_process_that_is_killed_while_it_saves_loses_nothing() {
    if let Some((project, name)) = as_rival() {
        let session = project.session();
        return (0..1000).for_each(|count| always_allow(&session, &format!("{name} {count}")).unwrap());
    }
    let project = Project::new().with(USER, json!({"padding": "x".repeat(1 << 18), "permissions": {"allow": []}}));
    let (mut count, mut interrupted) = (0, 0);
    for round in 0..200 {
        let mut saver = rival(&project, &round.to_string());
        // Its temporary file shows that a save is under way.
        while project.read(USER).matches("Bash(").count() == count && saver.try_wait().unwrap().is_none() {}
        while files_beside_settings(&project) == 0 && saver.try_wait().unwrap().is_none() {}
        saver.kill().and_then(|()| saver.wait()).unwrap();
        assert!(saved_rules(&project).len() > std::mem::replace(&mut count, saved_rules(&project).len()));
        interrupted += files_beside_settings(&project);
        if interrupted >= 5 {
            break;
        }
    }
    always_allow(&project.session(), "last").unwrap();
    assert_eq!((interrupted, saved_rules(&project).len(), files_beside_settings(&project)), (5, count + 1, 0));
}

#[test]
#[ignore = "it waits a minute"]
fn a_prompt_that_waits_for_a_call_like_its_own_is_not_stuck() {
    let (project, runs) = (Project::new(), Arc::new(Mutex::new(0)));
    let (session, counted) = (project.session(), runs.clone());
    let run = HostFunction::new(move |_| Ok(json!(*counted.lock().unwrap())));
    let make = move |session: &Session| -> Operation<ToolResult> {
        session.call_tool(call("Bash", json!({"command": "make"})), Some(run.clone()))
    };
    let (inner, make_again, asked) = (session.clone(), make.clone(), runs.clone());
    let approve = HostFunction::approver(move |_| {
        let is_first = std::mem::replace(&mut *asked.lock().unwrap(), 1) == 0;
        !is_first || !futures::executor::block_on(make_again(&inner)).unwrap().error
    });
    session.serve(Service::Approve, approve);
    assert!(!make(&session).wait().unwrap().error);
    session.close();
}
