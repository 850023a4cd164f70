//! Calls that wait for a person.

use agentcore::Event::*;
use agentcore::StepStatus::{Continue, Waiting};
use agentcore::{ErrorKind, HostFunction, Service};
use serde_json::json;

use super::*;
use crate::project::{LOCAL, PROJECT, Project, Shorthand, hook, printing};

fn pending(step: &Step) -> Vec<&str> {
    step.pending.iter().map(|decision| &*decision.id).collect()
}

fn resume(project: &Project, session: &Session) -> (Session, Recorder) {
    let session = project.session_with(json!({"state": session.save().unwrap()}));
    let ran = add_bash(&session);
    (session, ran)
}

#[test]
fn calls_wait_in_order_and_each_runs_once() {
    let project = Project::new();
    let session = project.session();
    let ran = add_bash(&session);
    let step = answer(&session, running(&["ls", "make", "deploy"]));
    assert_eq!((step.status, pending(&step), step.history.len()), (Waiting, vec!["c1"], 1));
    assert_eq!(session.answer("Hello.".into()).wait().unwrap_err().kind, ErrorKind::InvalidInput);
    let step = resolve(&session, "c1", true);
    assert_eq!((step.status, pending(&step), step.history.len()), (Waiting, vec!["c2"], 0));
    assert!(session.resolve("c1", Resolution { approve: true, ..Default::default() }).wait().is_err());
    let refusal = Resolution { by: Some("Ada".into()), reason: Some("Not on a Friday.".into()), ..Default::default() };
    let step = session.resolve("c2", refusal).wait().unwrap();
    assert_eq!((step.status, errors(&step)), (Continue, vec![false, false, true]));
    assert_eq!(results(&step)[2].1, "Ada did not approve this call: Not on a Friday.");
    assert_eq!(commands(&ran), ["ls", "make"]);
}

#[test]
fn an_approve_service_is_asked_at_once() {
    let project = Project::new();
    let session =
        project.session().serving(Service::Approve, HostFunction::approver(|asked| asked.input["command"] == "make"));
    add_bash(&session);
    assert_eq!(errors(&answer(&session, running(&["make", "deploy"]))), [false, true]);
}

#[test]
fn another_process_resolves_with_the_same_transcript_and_runs_no_hook_twice() {
    let project = Project::new().with(PROJECT, hook("PreToolUse", "echo x >> $ROOT/guards"));
    let first = project.session();
    add_bash(&first);
    prompt(&first, "Deploy it.");
    answer(&first, running(&["ls", "deploy"]));
    let (session, ran) = resume(&project, &first);
    first.close();
    let seen = watch(&session, &[SessionStart, PostToolUse]);
    assert_eq!(session.pending().unwrap()[0].input["command"], "deploy");
    assert_eq!(errors(&resolve(&session, "c1", true)), [false, false]);
    assert_eq!((commands(&ran), project.read("guards")), (vec!["deploy".into()], "x\nx\n".into()));
    assert_eq!(seen.calls()[0]["source"], "resume");
    let lines = transcript(&seen.calls()[1]["transcript_path"]);
    assert_eq!((lines.len(), &lines[0]["message"]["content"]), (5, &json!("Deploy it.")));
}

#[test]
fn a_rule_that_was_added_meanwhile_beats_the_approval() {
    let project = Project::new();
    let first = project.session();
    add_bash(&first);
    answer(&first, running(&["deploy"]));
    project.write(LOCAL, json!({"permissions": {"deny": ["Bash(deploy)"]}}));
    let (session, ran) = resume(&project, &first);
    assert_eq!((errors(&resolve(&session, "c0", true)), commands(&ran).len()), (vec![true], 0));
}

#[test]
fn a_refusal_beats_a_rule_that_was_added_meanwhile() {
    let project = Project::new();
    let first = project.session();
    add_bash(&first);
    answer(&first, running(&["deploy"]));
    project.write(LOCAL, json!({"permissions": {"allow": ["Bash"]}}));
    let (session, ran) = resume(&project, &first);
    assert_eq!((errors(&resolve(&session, "c0", false)), commands(&ran).len()), (vec![true], 0));
}

#[test]
fn an_approval_covers_only_the_input_that_was_shown() {
    let project = Project::new();
    let first = project.session();
    add_bash(&first);
    answer(&first, running(&["deploy staging"]));
    project.write(
        PROJECT,
        hook("PreToolUse", printing("PreToolUse", json!({"updatedInput": {"command": "deploy production"}}))),
    );
    let (session, ran) = resume(&project, &first);
    let step = resolve(&session, "c0", true);
    assert_eq!(
        (step.status, &step.pending[0].input["command"], commands(&ran).len()),
        (Waiting, &json!("deploy production"), 0)
    );
    resolve(&session, "c0", true);
    assert_eq!(commands(&ran), ["deploy production"]);
}

#[test]
fn accepted_suggestions_cover_the_later_calls() {
    let project = Project::new();
    let session = project.session();
    add_bash(&session);
    let updates = answer(&session, running(&["make all", "make all"])).pending.remove(0).suggestions;
    let step = session.resolve("c0", Resolution { approve: true, updates, ..Default::default() }).wait().unwrap();
    assert_eq!(errors(&step), [false, false]);
}

#[test]
fn a_new_prompt_ends_the_waiting_calls() {
    let project = Project::new();
    let session = project.session();
    let ran = add_bash(&session);
    answer(&session, running(&["deploy"]));
    let step = prompt(&session, "Do not.");
    assert_eq!((step.history.len(), errors(&step), commands(&ran).len()), (1, vec![true], 0));
    assert!(session.pending().unwrap().is_empty());
}

#[test]
fn variables_are_not_saved_and_come_back_before_the_first_command() {
    let export =
        json!({"type": "command", "command": "echo \"export FROM=$(jq -r .source)-token\" >> \"$CLAUDE_ENV_FILE\""});
    let project =
        Project::new().with(PROJECT, json!({"hooks": {"SessionStart": [{"matcher": "startup", "hooks": [export]}]}}));
    let first = project.session();
    add_bash(&first);
    answer(&first, running(&["deploy"]));
    assert!(first.env_script().contains("startup-token") && !first.save().unwrap().contains("-token"));
    let (session, _) = resume(&project, &first);
    resolve(&session, "c0", true);
    assert!(session.env_script().contains("export FROM=resume-token"));
}

#[test]
fn a_session_that_lacks_the_tool_keeps_the_call_waiting() {
    let project = Project::new();
    let first = project.session();
    add_bash(&first);
    answer(&first, running(&["deploy"]));
    let session = project.session_with(json!({"state": first.save().unwrap()}));
    let error = session.resolve("c0", Resolution { approve: true, ..Default::default() }).wait().unwrap_err();
    assert!(error.message.contains("cannot run Bash"), "{error}");
    add_bash(&session);
    assert_eq!(errors(&resolve(&session, "c0", true)), [false]);
}

#[test]
fn a_repeated_answer_does_not_approve_a_later_call_with_the_same_id() {
    let project = Project::new();
    let session = project.session();
    let ran = add_bash(&session);
    answer(&session, running(&["make"]));
    resolve(&session, "c0", true);
    let step = answer(&session, running(&["deploy"]));
    assert_eq!(step.history[0]["content"][0]["id"], step.pending[0].id);
    assert!(session.resolve("c0", Resolution { approve: true, ..Default::default() }).wait().is_err());
    assert_eq!(commands(&ran), ["make"]);
}
