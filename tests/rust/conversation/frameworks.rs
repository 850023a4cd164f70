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
