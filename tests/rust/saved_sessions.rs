//! Sessions that each version of the format saved while calls were waiting.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Session, SessionOptions, ToolCall, Trust};
use serde_json::json;

use crate::project::{PROJECT, Project, Recorder, call};

/// In each, the four calls of `each_call_is_decided_as_before_and_no_hook_runs_again` have been decided under these settings.
const SAMPLES: [&str; 2] =
    [include_str!("../formats/session-1-paused.json"), include_str!("../formats/session-2-paused.json")];
const SETTINGS: &str = include_str!("../formats/session-paused-settings.json");

fn resume(state: &str, trust: Trust) -> (Project, Session) {
    let project = Project::new().with(PROJECT, SETTINGS);
    let options = SessionOptions { state: Some(state.into()), ..Default::default() };
    let session = project.open_as(trust).session(options).unwrap();
    (project, session)
}

fn step(id: &str, command: &str) -> ToolCall {
    ToolCall { id: Some(id.into()), ..call("Bash", json!({"command": command})) }
}

#[test]
fn each_call_is_decided_as_before_and_no_hook_runs_again() {
    for sample in SAMPLES {
        let saved_again = resume(sample, Trust::Trusted).1.save().unwrap();
        for state in [sample, &saved_again] {
            let (project, session) = resume(state, Trust::Trusted);
            let calls = [("rewritten", "make"), ("plain", "cargo publish"), ("answered", "npm test"), ("denied", "id")];
            let decisions = calls.map(|(id, command)| session.authorize(step(id, command)).wait().unwrap());
            assert_eq!(decisions.each_ref().map(|decision| decision.behavior), [Ask, Ask, Allow, Deny]);
            assert_eq!(
                (&decisions[0].input["command"], &decisions[0].context[..]),
                (&json!("make all"), &["note".to_owned()][..])
            );
            assert_eq!(project.read("project/ran"), "");
        }
    }
}

#[test]
fn a_pending_approval_runs_what_was_shown_and_nothing_else() {
    for sample in SAMPLES {
        let ((_project, session), run) = (resume(sample, Trust::Trusted), Recorder::default());
        for (id, command) in [("plain", "cargo yank"), ("rewritten", "make"), ("plain", "cargo publish")] {
            session
                .call_tool(ToolCall { approved: true, ..step(id, command) }, Some(run.answering(json!([]))))
                .wait()
                .unwrap();
        }
        assert_eq!(run.calls(), [json!({"command": "make all"}), json!({"command": "cargo publish"})]);
    }
}

#[test]
fn a_hooks_saved_allow_ends_with_the_trust_in_it() {
    for sample in SAMPLES {
        let (_project, session) = resume(sample, Trust::Restricted);
        assert_eq!(session.authorize(step("answered", "npm test")).wait().unwrap().behavior, Ask);
    }
}
