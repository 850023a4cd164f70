//! The same turn, one call at a time.

use agentcore::Event::*;
use agentcore::{StepStatus, ToolCall, ToolResult};
use serde_json::json;

use super::*;
use crate::project::{Project, call};

fn bash(id: &str, command: &str) -> ToolCall {
    ToolCall { id: Some(id.into()), ..call("Bash", json!({"command": command})) }
}

fn run(session: &Session, call: ToolCall) -> ToolResult {
    session.run_call(call, None).wait().unwrap()
}

#[test]
fn a_framework_gives_the_same_events_as_answer() {
    let project = Project::with_rules(json!({"deny": ["Bash(rm *)"]}));
    let [own, framework] = [(); 2].map(|()| project.session());
    let [own_events, framework_events] = [&own, &framework].map(|session| {
        add_bash(session);
        let seen = watch(session, agentcore::Event::ALL);
        prompt(session, "Go.");
        seen
    });
    answer(&own, running(&["make", "rm a"]));
    resolve(&own, "c0", true);
    answer(&own, "Done.");

    assert!(framework.observe(running(&["make", "rm a"])).wait().unwrap().history.is_empty());
    assert!(framework.question(bash("c0", "make")).wait().unwrap().is_some());
    assert!(!run(&framework, ToolCall { approved: true, ..bash("c0", "make") }).error);
    assert!(framework.question(bash("c1", "rm a")).wait().unwrap().is_none());
    assert!(run(&framework, bash("c1", "rm a")).error);
    assert_eq!(framework.observe("Done.".into()).wait().unwrap().status, StepStatus::Done);
    assert_eq!(names(&framework_events), names(&own_events));
}

#[test]
fn context_travels_in_the_results() {
    let project = Project::new();
    let session = project.session();
    add_bash(&session);
    for (event, text) in [(PostToolUse, "After the call."), (PostToolBatch, "After the batch.")] {
        let said = json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}});
        on(&session, event, HostFunction::new(move |_| Ok(said.clone())));
    }
    session.observe(running(&["ls", "pwd"])).wait().unwrap();
    let [first, last] =
        [bash("c0", "ls"), bash("c1", "pwd")].map(|call| json!(run(&session, call).content).to_string());
    assert!(first.contains("After the call.") && !first.contains("After the batch."));
    assert_eq!((last.matches("After the call.").count(), last.matches("After the batch.").count()), (1, 1));
}

#[test]
fn a_refusal_in_the_framework_gives_the_same_events_as_resolve() {
    let project = Project::new();
    let [own, framework] = [(); 2].map(|()| project.session());
    let [own_events, framework_events] = [&own, &framework].map(|session| {
        add_bash(session);
        let said = json!({"hookSpecificOutput": {"hookEventName": PostToolBatch, "additionalContext": "Lint it."}});
        on(session, PostToolBatch, HostFunction::new(move |_| Ok(said.clone())));
        watch(session, agentcore::Event::ALL)
    });
    answer(&own, running(&["make"]));
    resolve(&own, "c0", false);

    framework.observe_only(running(&["make"])).wait().unwrap();
    assert!(framework.question(bash("c0", "make")).wait().unwrap().is_some());
    let outcome = framework.proceed().wait().unwrap();
    assert!(!outcome.stopped && outcome.context.concat().contains("Lint it."));
    assert_eq!(names(&framework_events), names(&own_events));
}

#[test]
fn no_call_runs_between_a_stop_and_the_next_prompt() {
    let project = Project::new();
    let session = project.session();
    let (ran, stops) = (add_bash(&session), watch(&session, &[Stop]));
    let stop = json!({"continue": false, "stopReason": "Out of budget."});
    let guard = move |event: &Value| Ok(if event["tool_use_id"] == "c1" { stop.clone() } else { Value::Null });
    on(&session, PreToolUse, HostFunction::new(guard));
    session.observe_only(running(&["ls", "pwd"])).wait().unwrap();
    assert!(session.question(bash("c1", "pwd")).wait().unwrap().is_none());
    assert!(run(&session, bash("c0", "ls")).stopped);
    assert_eq!(run(&session, bash("c1", "pwd")).messages, ["Out of budget."]);
    assert_eq!(session.proceed().wait().unwrap().reason.as_deref(), Some("Out of budget."));
    assert_eq!(session.stop("").wait().unwrap().status, StepStatus::Done);
    assert!(ran.calls().is_empty() && stops.calls().is_empty());

    prompt(&session, "Go on.");
    assert!(!session.proceed().wait().unwrap().stopped);
    assert!(!run(&session, bash("c2", "ls")).error);
}

#[test]
fn a_tool_that_always_asks_is_not_asked_about_when_it_is_denied() {
    let project = Project::with_rules(json!({"deny": ["Bash(rm *)"]}));
    let session = project.session();
    let asks = |command| session.question_always(bash(command, command)).wait().unwrap().is_some();
    assert_eq!(["ls", "make", "rm a"].map(asks), [true, true, false]);
}

#[test]
fn the_transcript_has_a_denied_call_once() {
    let project = Project::with_rules(json!({"deny": ["Bash(rm *)"]}));
    let session = project.session();
    add_bash(&session);
    let stops = watch(&session, &[Stop]);
    session.observe_only(running(&["rm a"])).wait().unwrap();
    session.question(bash("c0", "rm a")).wait().unwrap();
    run(&session, bash("c0", "rm a"));
    session.observe_only("Done.".into()).wait().unwrap();
    assert!(stops.calls().is_empty());
    session.stop("Done.").wait().unwrap();
    let lines = transcript(&stops.calls()[0]["transcript_path"]);
    let kinds = Vec::from_iter(lines.iter().map(|line| line["message"]["content"][0]["type"].clone()));
    assert_eq!(kinds, ["tool_use", "tool_result", "text"]);
}

#[test]
fn a_skill_restricts_the_calls_that_a_framework_starts_beside_it() {
    let project = Project::with_rules(json!({"allow": ["Skill"]}))
        .with("project/.claude/skills/calm/SKILL.md", "---\ndescription: d\ndisallowed-tools: Bash\n---\nBe calm.")
        .with(crate::project::USER, crate::project::hook("PreToolUse", "! grep -q Skill || sleep 0.3"));
    let (session, skill) = (project.session(), json!({"skill": "calm"}));
    let ran = add_bash(&session);
    session.observe(calling([("Skill", skill.clone()), ("Bash", json!({"command": "ls"}))])).wait().unwrap();
    let calls = [ToolCall { id: Some("c0".into()), ..call("Skill", skill) }, bash("c1", "ls")];
    futures::executor::block_on(futures::future::join_all(calls.map(|call| session.run_call(call, None))));
    assert!(commands(&ran).is_empty());
}

#[test]
fn an_approved_question_about_a_standard_tool_runs() {
    let project = Project::new();
    let session = project.session_with(json!({"standard_tools": true}));
    let write = ToolCall { id: Some("w".into()), ..call("Write", json!({"file_path": "a", "content": "b"})) };
    assert!(session.question(write.clone()).wait().unwrap().is_some());
    assert!(!run(&session, ToolCall { approved: true, ..write }).error);
    assert_eq!(project.read("project/a"), "b");
}
