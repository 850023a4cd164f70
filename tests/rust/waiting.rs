//! What changes while a call waits for an answer.

use agentcore::Behavior::Deny;
use agentcore::{CallbackOptions, Event, HostFunction, Mode, Service, Session};
use serde_json::json;

use crate::project::{Project, Recorder, call};

/// Says yes, but only after the host has added a guard that refuses every call.
fn slow_yes(session: &Session) -> HostFunction {
    let session = session.clone();
    HostFunction::new(move |_| {
        let guard = HostFunction::new(|_| Ok(agentcore::deny("not any more")));
        session.on(Event::PreToolUse, guard, &CallbackOptions::default()).unwrap();
        Ok(agentcore::allow())
    })
}

#[test]
fn a_guard_that_is_added_meanwhile_holds_whoever_answers() {
    let project = Project::new();
    let [person, classifier, hook] = [Mode::Default, Mode::Auto, Mode::Default].map(|mode| project.session_in(mode));
    person.serve(Service::Approve, slow_yes(&person));
    classifier.serve(Service::Classify, slow_yes(&classifier));
    hook.on(Event::PermissionRequest, slow_yes(&hook), &CallbackOptions::default()).unwrap();
    let behaviors = [person, classifier, hook].map(|session| {
        let run = Recorder::default().answering(json!([]));
        session.call_tool(call("Bash", json!({"command": "make"})), Some(run)).wait().unwrap().decision.behavior
    });
    assert_eq!(behaviors, [Deny; 3]);
}
