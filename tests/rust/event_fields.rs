//! `emit` refuses a misspelt field, and keeps the host's own.

use agentcore::Behavior::Deny;
use agentcore::{ErrorKind, Event, Invoker, Outcome, Session};
use serde_json::{Value, json};

use crate::project::{Project, Shorthand};

fn emit(session: &Session, event: Event, fields: &Value) -> agentcore::Result<Outcome> {
    session.emit(event, fields.as_object().unwrap().clone()).wait()
}

#[test]
fn a_misspelt_or_missing_field_is_named_in_the_error() {
    let project = Project::new();
    for (event, fields, named) in [
        (Event::UserPromptSubmit, json!({"promt": "x"}), ["promt", "prompt"]),
        (Event::UserPromptSubmit, json!({"text": "x"}), ["text", "prompt"]),
        (Event::UserPromptSubmit, json!({"prompt": null}), ["prompt"; 2]),
        (Event::PreToolUse, json!({"tool_name": "Bash", "toolInput": {}}), ["toolInput", "tool_input"]),
        (Event::PreToolUse, json!({"tool_name": "Bash"}), ["tool_input"; 2]),
        (
            Event::PostToolUse,
            json!({"tool_name": "A", "tool_input": {}, "tool_reponse": 1}),
            ["tool_reponse", "tool_response"],
        ),
        (Event::Stop, json!({"lastAssistantMessage": "x"}), ["lastAssistantMessage", "last_assistant_message"]),
        (Event::CwdChanged, json!({"cwd": "sub"}), ["cwd", "new_cwd"]),
        (Event::MessageDisplay, json!({"finl": true}), ["finl", "final"]),
    ] {
        let error = emit(&project.session(), event, &fields).unwrap_err();
        assert_eq!(error.kind, ErrorKind::InvalidInput);
        assert!(named.iter().all(|name| error.message.contains(&format!("{name:?}"))), "{}", error.message);
    }
}

#[test]
fn fields_may_be_left_out_and_the_host_may_add_its_own() {
    let project = Project::new();
    for (event, fields) in [
        (Event::Stop, json!({})),
        (Event::Stop, json!({"tenant": 7})),
        (Event::PostCompact, json!({"trigger": "auto"})),
        (Event::UserPromptSubmit, json!({"prompt": "", "prompts": 3, "prompt_id": "p", "resource": "r", "mode": "m"})),
        (Event::PreToolUse, json!({"tool_name": "Bash", "tool_input": {}, "tool_id": "t", "server": "s"})),
        (Event::Elicitation, json!({"mcp_server_name": "s", "model": "m"})),
    ] {
        assert!(emit(&project.session(), event, &fields).is_ok(), "{fields}");
    }
}

#[test]
fn a_refused_prompt_does_not_end_the_turn() {
    let project = Project::new().with("project/.claude/commands/c.md", "---\ndisallowed-tools: Bash\n---\n");
    let session = project.session();
    session.invoke("c", Invoker::User).unwrap();
    assert!(emit(&session, Event::UserPromptSubmit, &json!({"promt": "x"})).is_err());
    session.expect(Deny, &["ls"]);
}
