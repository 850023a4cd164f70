//! A guard's refusal in a shape that we do not know never counts as silence.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Behavior, CallbackOptions, Event, HostFunction, Session};
use serde_json::{Value, json};

use crate::project::{PROJECT, Project, Shorthand, hook};

fn answering(project: &Project, event: Event, answer: &Value) -> Session {
    let (session, answer) = (project.session(), answer.clone());
    session.on(event, HostFunction::new(move |_| Ok(answer.clone())), &CallbackOptions::default()).unwrap();
    session
}

fn specific(event: &str, mut keys: Value) -> Value {
    keys["hookEventName"] = event.into();
    json!({"hookSpecificOutput": keys})
}

/// Returns the verdict on `ls`, and the number of failures, under a guard that prints `output`.
fn after_printing(output: impl Into<Value>) -> (Behavior, usize) {
    let project = Project::new().with("output", output).with(PROJECT, hook("PreToolUse", "cat $ROOT/output"));
    let decision = project.session().bash("ls");
    (decision.behavior, decision.failures.len())
}

#[test]
fn a_callback_with_an_unknown_key_has_failed() {
    for (answer, key) in [
        (json!({"block": true, "reason": "no"}), "/block"),
        (json!({"allow": false}), "/allow"),
        (json!({"continue_": false}), "/continue_"),
        (json!({"note": "fine"}), "/note"),
        (json!({"decision": "approve", "unless": "root"}), "/unless"),
        (json!({"behavior": "allow", "updated_input": {"command": "pwd"}}), "/updated_input"),
        (specific("PreToolUse", json!({"permission_decision": "deny"})), "/hookSpecificOutput/permission_decision"),
        (specific("PreToolUse", json!({"permissionDecision": "allow", "retry": true})), "/hookSpecificOutput/retry"),
    ] {
        let decision = answering(&Project::new(), Event::PreToolUse, &answer).bash("ls");
        assert_eq!(decision.behavior, Ask, "{answer}");
        assert!(decision.failures[0].message.contains(key), "{answer}");
    }
}

#[test]
fn a_callback_with_an_unknown_key_cannot_answer_a_prompt() {
    let rules = json!([{"toolName": "Bash", "content": "make"}]);
    let updates = json!([{"type": "addRules", "behavior": "allow", "destination": "session", "rules": rules}]);
    for approval in
        [json!({"behavior": "allow", "deny": true}), json!({"behavior": "allow", "updatedPermissions": updates})]
    {
        for answer in [specific("PermissionRequest", json!({"decision": approval})), approval] {
            answering(&Project::new(), Event::PermissionRequest, &answer).expect(Ask, &["make", "deploy"]);
        }
    }
}

#[test]
fn a_callbacks_deny_stands_beside_an_unknown_key() {
    for answer in [json!({"behavior": "deny", "reason": "no"}), json!({"decision": "block", "rule": 7})] {
        let decision = answering(&Project::new(), Event::PreToolUse, &answer).bash("ls");
        assert_eq!((decision.behavior, decision.failures.len()), (Deny, 1), "{answer}");
    }
}

#[test]
fn a_callback_may_use_every_documented_key() {
    for answer in [
        json!({}),
        json!({"block": null}),
        json!({"async": true, "asyncTimeout": 5}),
        json!({"continue": true, "suppressOutput": true, "systemMessage": "seen"}),
        specific("PreToolUse", json!({"additionalContext": "x", "updatedInput": {"command": "ls", "block": true}})),
    ] {
        let decision = answering(&Project::new(), Event::PreToolUse, &answer).bash("ls");
        assert_eq!((decision.behavior, decision.failures.len()), (Allow, 0), "{answer}");
    }
}

#[test]
fn an_unknown_refusal_of_a_prompt_is_reported() {
    let (plain, hooked) =
        (Project::new(), Project::new().with(PROJECT, hook("UserPromptSubmit", r#"echo '{"block": true}'"#)));
    for session in [answering(&plain, Event::UserPromptSubmit, &json!({"block": true})), hooked.session()] {
        let outcome = session.fire(Event::UserPromptSubmit, json!({"prompt": "go"}));
        assert!(!outcome.blocked && outcome.failures[0].message.contains("/block"));
    }
}

#[test]
fn a_commands_refusal_in_other_words_asks() {
    for output in [
        json!({"block": true}),
        json!({"blocked": "it deletes files"}),
        json!({"shouldBlock": 1}),
        json!({"cancel": true}),
        json!({"allow": false}),
        json!({"is_allowed": "false"}),
        json!({"ok": false, "reason": "no"}),
        json!({"decision": "deny"}),
        json!({"permission": "deny"}),
        json!({"Action": "BLOCK"}),
        json!({"result": {"allowed": false}}),
        json!({"decision": "approve", "deny": true}),
        json!({"hook_specific_output": {"permission_decision": "deny"}}),
        specific("PreToolUse", json!({"block": true})),
        json!("Checking\n{\"block\": true}"),
        json!("{\"level\": \"info\"}\n{\"allow\": false}"),
        json!("deny\n"),
    ] {
        assert_eq!(after_printing(output.clone()), (Ask, 1), "{output}");
    }
}

#[test]
fn a_commands_harmless_keys_ask_nothing() {
    for output in [
        json!({"version": 2, "status": "ok", "elapsed": 0}),
        json!({"block": false, "denied": [], "blocked": 0, "allow": true}),
        json!({"permission": "allow", "mode": "block"}),
        json!({"tool_name": "TaskOutput", "tool_input": {"block": true}}),
        specific("PreToolUse", json!({"checked": true})),
        json!("nothing to block"),
    ] {
        assert_eq!(after_printing(output.clone()), (Allow, 0), "{output}");
    }
}

#[test]
fn a_command_that_refuses_for_several_hosts_denies() {
    let mut output = specific("PreToolUse", json!({"permissionDecision": "deny"}));
    output["permissionDecision"] = "deny".into();
    assert_eq!(after_printing(output), (Deny, 0));
}
