//! Prompt and agent hooks, on a model and tools that the host serves.

use std::task::Waker;

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Event, HostFunction, Service, Session, Yield};
use serde_json::{Value, json};

use crate::project::{LOCAL, PROJECT, Project, Recorder, Shorthand, USER, hook, tool_use, with_required_fields};

const NO: &str = r#"{"ok": false, "reason": "no"}"#;

fn judged(project: &Project, answers: Value) -> (Session, Recorder, Recorder) {
    let (model, tools) = (Recorder::default(), Recorder::default());
    let offered = ["Read", "Bash"].map(|name| json!({"name": name, "description": "", "schema": {}}));
    let session = project.session_with(json!({"agent_tools": offered, "mode": "bypassPermissions"}));
    (
        session
            .serving(Service::Model, model.answering(answers))
            .serving(Service::RunTool, tools.answering(json!(["3 failing"]))),
        model,
        tools,
    )
}

fn with_prompt(event: Event, mut handler: Value) -> Project {
    handler["type"] = handler.get("type").cloned().unwrap_or("prompt".into());
    handler["prompt"] = handler.get("prompt").cloned().unwrap_or("Is it fine?".into());
    Project::new().with(PROJECT, hook(event.name(), handler))
}

#[test]
fn the_prompt_holds_the_event_once_as_text() {
    for (prompt, start) in
        [(r"For \$ARGUMENTS see $ARGUMENTS", "For $ARGUMENTS see {"), ("Safe?", "Safe?\n\nARGUMENTS: {")]
    {
        let project = with_prompt(Event::PreToolUse, json!({"prompt": prompt, "model": "haiku"}));
        let (session, model, _) = judged(&project, json!([tool_use("StructuredOutput", json!({"ok": true}))]));
        session.expect(Allow, &["echo '$ARGUMENTS'"]);
        let request = &model.calls()[0];
        let text = request["messages"][0]["content"][0]["text"].as_str().unwrap();
        assert!(
            text.starts_with(start) && text.matches("echo '$ARGUMENTS'").count() == 1 && request["model"] == "haiku",
            "{request}"
        );
    }
}

#[test]
fn an_objection_does_what_its_event_says() {
    for (event, handler, answer, expected) in [
        (Event::Stop, json!({}), NO, "blocked"),
        (Event::Stop, json!({}), r#"{"ok": false, "reason": "no", "impossible": true}"#, ""),
        (Event::Stop, json!({}), "```json\n{\"ok\": true}\n```", ""),
        (Event::PreToolUse, json!({}), NO, "stopped"),
        (Event::PreToolUse, json!({"continueOnBlock": true}), NO, "blocked"),
        (Event::PostToolUse, json!({}), NO, "stopped"),
        (Event::TeammateIdle, json!({"continueOnBlock": true}), NO, "blocked"),
        (Event::UserPromptSubmit, json!({}), NO, "blocked"),
        (Event::TaskCreated, json!({}), NO, "blocked"),
        (Event::PermissionRequest, json!({}), NO, ""),
    ] {
        let project = with_prompt(event, handler);
        let outcome = judged(&project, json!([answer])).0.fire(event, with_required_fields(event, json!({})));
        let effect = [(outcome.blocked, "blocked"), (outcome.stopped, "stopped")]
            .map(|(is, name)| if is { name } else { "" })
            .concat();
        assert_eq!(
            (&*effect, outcome.reason.is_some(), outcome.failures.len()),
            (expected, !expected.is_empty(), 0),
            "{event} {answer}"
        );
    }
}

#[test]
fn ok_is_no_allow_and_no_answer_is_no_ok() {
    let project = with_prompt(Event::PreToolUse, json!({}));
    let model =
        |answer: &str| project.session().serving(Service::Model, Recorder::default().answering(json!([answer])));
    model(r#"{"ok": true}"#).expect(Ask, &["make"]);
    model(NO).expect(Deny, &["ls"]);
    for answer in ["Looks fine", r#"It says {"ok": true}"#, r#"{"ok": "yes"}"#, ""] {
        model(answer).expect(Ask, &["ls"]);
    }
    project.session().serving(Service::Model, HostFunction::new(|_| Err("offline".into()))).expect(Ask, &["ls"]);
}

#[test]
fn twelve_run_at_once_and_the_clock_of_the_next_starts_with_its_turn() {
    let handlers: Vec<_> =
        (0..13).map(|index| json!({"type": "prompt", "prompt": index.to_string(), "timeout": 0.5})).collect();
    let project = Project::new().with(PROJECT, json!({"hooks": {"Stop": [{"hooks": handlers}]}}));
    let mut operation =
        project.session().serving(Service::Model, HostFunction::Foreign(1)).emit(Event::Stop, Default::default());
    let asked = std::iter::from_fn(|| matches!(operation.step(Waker::noop()), Yield::Call(_)).then_some(())).count();
    let Yield::Call(last) = operation.step_within(std::time::Duration::from_secs(30)) else {
        panic!("the last never ran")
    };
    operation.answer(last.ticket, Ok(NO.into()));
    let outcome = operation.wait().unwrap();
    assert_eq!((asked, outcome.failures.len(), outcome.blocked), (12, 12, true));
}

#[test]
fn an_agent_hook_uses_tools_behind_the_gate_and_is_made_to_answer() {
    let project = with_prompt(Event::Stop, json!({"type": "agent"}))
        .with(USER, json!({"hooks": {
            "PreToolUse": [{"hooks": [{"type": "prompt", "prompt": "again?"}, {"type": "command", "command": "grep -o 'dontAsk\\|agent_id' >> $ROOT/guard"}]}],
            "SubagentStop": [{"hooks": [{"type": "command", "command": "touch $ROOT/stopped"}]}],
        }}))
        .with(LOCAL, json!({"permissions": {"deny": ["Read(.env)"]}}));
    let steps = json!([
        tool_use("Read", json!({"file_path": "tests.log"})),
        tool_use("Read", json!({"file_path": ".env"})),
        tool_use("Bash", json!({"command": "make"})),
        "It is not done.",
        tool_use("StructuredOutput", json!({"ok": false, "reason": "fix the tests"})),
    ]);
    let (session, model, tools) = judged(&project, steps);
    let outcome = session.fire(Event::Stop, json!({}));
    assert_eq!((outcome.blocked, outcome.reason.unwrap().as_str()), (true, "fix the tests"));
    assert_eq!(tools.calls(), [json!({"tool": "Read", "input": {"file_path": "tests.log"}})]);
    let messages = &model.calls()[4]["messages"];
    assert_eq!(messages[2]["content"][0]["content"], "3 failing");
    assert!(messages[4]["content"][0]["is_error"] == true && messages[6].to_string().contains("dontAsk"));
    assert!(messages[8].to_string().contains("Call StructuredOutput"));
    assert!(project.read("guard") == "dontAsk\nagent_id\n".repeat(3) && !project.path("stopped").exists());
}

#[test]
fn an_agent_hook_that_never_answers_has_failed() {
    let project = with_prompt(Event::PreToolUse, json!({"type": "agent"}));
    for (answer, turns) in [(tool_use("Read", json!({"file_path": "x"})), 50), ("Fine.".into(), 9)] {
        let (session, model, _) = judged(&project, json!([answer]));
        assert_eq!((session.bash("ls").behavior, model.calls().len()), (Ask, turns));
    }
}
