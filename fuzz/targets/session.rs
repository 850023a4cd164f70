//! A saved session.
#![no_main]

use std::sync::LazyLock;

use agentcore::Behavior::Allow;
use agentcore::{BundledSkill, CallbackOptions, Event, HostFunction, SessionOptions, ToolCall, Workspace};
use agentcore_fuzz::{options, session_options};
use serde_json::{Value, json};

static WORKSPACE: LazyLock<Workspace> = LazyLock::new(|| {
    let mut options = options(json!({"permissions": {"deny": ["Bash(bad *)"]}}));
    let text = "---\nallowed-tools: Bash\n---\nText".into();
    options.skills.bundled.push(BundledSkill { name: "s".into(), text, ..Default::default() });
    let workspace = Workspace::open(options).unwrap();
    for (event, answer) in [(Event::PreToolUse, Value::Null), (Event::Stop, agentcore::deny("go on"))] {
        workspace.on(event, HostFunction::new(move |_| Ok(answer.clone())), &CallbackOptions::default()).unwrap();
    }
    workspace
});

libfuzzer_sys::fuzz_target!(|state: &str| {
    let resume = |state: &str| WORKSPACE.session(SessionOptions { state: Some(state.into()), ..session_options() });
    let Ok(session) = resume(state) else { return };
    let saved = session.save().unwrap();
    assert_eq!(resume(&saved).unwrap().save().unwrap(), saved, "it changes on the way through");

    let call = ToolCall { id: Some("1".into()), ..ToolCall::new("Bash", json!({"command": "bad x"})).unwrap() };
    let decision = session.authorize(call).wait().unwrap();
    assert!(decision.behavior != Allow || decision.input["command"] != "bad x", "it beats a deny rule");
    session.emit(Event::Stop, Default::default()).wait().unwrap();
    session.skills().unwrap();
    resume(&session.save().unwrap()).unwrap();
});
