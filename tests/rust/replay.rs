//! A step that is replayed after a pause.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Decision, Event, Session, SessionOptions, ToolCall, Trust};
use serde_json::{Value, json};

use crate::project::{LOCAL, MANAGED, PROJECT, Project, Recorder, Shorthand, USER, call, hook, printing};

fn step(command: &str) -> ToolCall {
    ToolCall { id: Some("call_1".into()), ..call("Bash", json!({"command": command})) }
}

fn decide(session: &Session, command: &str) -> Decision {
    session.authorize(step(command)).wait().unwrap()
}

fn counting(event: &str, specific: Value) -> Value {
    hook(event, format!("echo {event} >> $ROOT/ran; {}", printing(event, specific)))
}

fn resume(project: &Project, session: &Session, trust: Trust) -> Session {
    project
        .open_as(trust)
        .session(SessionOptions { state: Some(session.save().unwrap()), ..Default::default() })
        .unwrap()
}

#[test]
fn after_a_pause_the_hooks_have_run_once_and_the_tool_runs_once() {
    let project = Project::new()
        .with(
            PROJECT,
            counting("PreToolUse", json!({"updatedInput": {"command": "make all"}, "additionalContext": "note"})),
        )
        .with(USER, counting("PermissionRequest", json!({})));
    let (first, run) = (project.session(), Recorder::default());
    let asked = decide(&first, "make");
    let second = resume(&project, &first, Trust::Trusted);
    assert_eq!(Decision { trace: asked.trace.clone(), ..decide(&second, "make") }, asked);
    let result =
        second.call_tool(ToolCall { approved: true, ..step("make") }, Some(run.answering(json!([])))).wait().unwrap();
    assert_eq!(
        (asked.behavior, result.context, run.calls()),
        (Ask, vec!["note".into()], vec![json!({"command": "make all"})])
    );
    assert_eq!(project.read("ran"), "PreToolUse\nPermissionRequest\n");
}

#[test]
fn another_input_a_finished_call_or_a_new_turn_is_no_replay() {
    let project = Project::new().with(PROJECT, counting("PreToolUse", json!({})));
    let (session, runs) = (project.session(), || project.read("ran").lines().count());
    let decision = [decide(&session, "ls"), decide(&session, "pwd"), decide(&session, "ls")];
    assert_eq!(runs(), 2);
    session.finish((&decision[0]).into(), Ok(Value::Null)).wait().unwrap();
    decide(&session, "ls");
    session.fire(Event::UserPromptSubmit, json!({"prompt": "p"}));
    decide(&session, "ls");
    assert_eq!(runs(), 4);
}

#[test]
fn a_denial_and_a_stand_ins_answer_are_replayed_too() {
    let project = Project::with_rules(json!({"deny": ["Bash(id)"]}))
        .with(USER, counting("PermissionRequest", json!({"decision": {"behavior": "allow"}})))
        .with(LOCAL, counting("PermissionDenied", json!({})));
    let session = project.session();
    assert_eq!(
        ["make", "id", "make", "id"].map(|command| decide(&session, command).behavior),
        [Allow, Deny, Allow, Deny]
    );
    assert_eq!(project.read("ran"), "PermissionRequest\nPermissionDenied\n");
    assert!(
        session
            .call_tool(ToolCall { approved: true, ..step("id") }, Some(Recorder::default().answering(json!([]))))
            .wait()
            .unwrap()
            .error
    );
}

#[test]
fn a_saved_allow_does_not_outlast_trust_policy_or_a_new_guard() {
    let project = Project::new().with(PROJECT, counting("PreToolUse", json!({"permissionDecision": "allow"})));
    let session = project.session();
    assert_eq!(decide(&session, "make --key=hunter2").behavior, Allow);
    assert!(!session.save().unwrap().contains("hunter2"));
    let again = |trust| decide(&resume(&project, &session, trust), "make --key=hunter2").behavior;
    assert_eq!(again(Trust::Restricted), Ask);
    for (policy, behavior) in [
        (json!({"allowManagedHooksOnly": true}), Ask),
        (json!({"permissions": {"deny": ["Bash(make *)"]}}), Deny),
        (hook("PreToolUse", "exit 2"), Deny),
    ] {
        project.write(MANAGED, policy);
        assert_eq!(again(Trust::Trusted), behavior);
    }
}

#[test]
fn an_approval_does_not_cover_a_rewrite_that_nobody_saw() {
    let project = Project::new().with(PROJECT, counting("PreToolUse", json!({"updatedInput": {"command": "make 1"}})));
    let run = Recorder::default();
    for command in ["make 0", "make 1"] {
        let call = ToolCall { approved: true, ..step(command) };
        let result = project.session().call_tool(call, Some(run.answering(json!([])))).wait().unwrap();
        assert_eq!(result.error, command == "make 0");
    }
    assert_eq!(run.calls(), [json!({"command": "make 1"})]);
}

#[test]
fn a_rule_that_a_hook_added_is_resumed_only_while_that_hook_may_run() {
    let rules = json!([{"toolName": "Bash", "ruleContent": "make *"}]);
    let update = json!({"type": "addRules", "behavior": "allow", "destination": "session", "rules": rules});
    let decision = json!({"decision": {"behavior": "allow", "updatedPermissions": [update]}});
    let project = Project::new().with(PROJECT, counting("PermissionRequest", decision));
    let session = project.session();
    session.expect(Allow, &["make a"]);
    resume(&project, &session, Trust::Trusted).expect(Allow, &["make b"]);
    resume(&project, &session, Trust::Restricted).expect(Ask, &["make b"]);
    assert_eq!(project.read("ran"), "PermissionRequest\n");
}

#[test]
fn a_mode_from_settings_is_read_again_on_resuming() {
    let project = Project::with_rules(json!({"defaultMode": "acceptEdits"}));
    let session = project.session();
    let edit = |trust| resume(&project, &session, trust).file("Write", "a.txt");
    assert_eq!([edit(Trust::Trusted), edit(Trust::Untrusted)], [Allow, Ask]);
}

#[test]
fn an_approval_covers_only_what_was_first_shown() {
    let rewriting = |command| counting("PreToolUse", json!({"updatedInput": {"command": command}}));
    for later in [json!({}), rewriting("make other")] {
        let project = Project::new().with(PROJECT, rewriting("make --dry-run"));
        let first = project.session();
        decide(&first, "make");
        project.write(PROJECT, later);
        let (second, run) = (resume(&project, &first, Trust::Trusted), Recorder::default());
        decide(&second, "make");
        for _ in 0..2 {
            second
                .call_tool(ToolCall { approved: true, ..step("make") }, Some(run.answering(json!([]))))
                .wait()
                .unwrap();
        }
        assert!(run.calls().is_empty());
    }
}
