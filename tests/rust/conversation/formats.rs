//! The providers' shapes, as their API references give them.

use agentcore::ErrorKind;
use serde_json::json;

use super::*;
use crate::project::Project;

const PICTURE: &str = "data:image/png;base64,AAAA";

fn session(project: &Project, format: &str) -> Session {
    let session = project.session_with(json!({"format": format, "mode": "bypassPermissions"}));
    let picture = HostFunction::new(|_| Ok(json!([{"type": "image", "data": "AAAA", "mimeType": "image/png"}])));
    session
        .add_tool(ToolDefinition { name: "snap".into(), description: "Snaps.".into(), ..Default::default() }, picture)
        .unwrap();
    session
}

#[test]
fn anthropic_gets_its_reasoning_back_and_no_empty_block() {
    let project = Project::new();
    let session = session(&project, "anthropic");
    let schema = json!({"type": "object", "properties": {}});
    assert_eq!(
        json!(session.start(None).wait().unwrap().tools),
        json!([{"name": "snap", "description": "Snaps.", "input_schema": schema}])
    );
    let (thinking, call) = (
        json!({"type": "thinking", "thinking": "Hm.", "signature": "s"}),
        json!({"type": "tool_use", "id": "1", "name": "snap", "input": {}}),
    );
    let step = answer(
        &session,
        json!({"id": "m", "role": "assistant", "content": [thinking, {"type": "text", "text": ""}, call]}),
    );
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}});
    let result = json!({"type": "tool_result", "tool_use_id": "1", "content": [image], "is_error": false});
    assert_eq!(
        json!(step.history),
        json!([{"role": "assistant", "content": [thinking, call]}, {"role": "user", "content": [result]}])
    );
    assert!(answer(&session, json!({"content": []})).history.is_empty());
}

#[test]
fn chat_completions_gets_a_message_for_each_result() {
    let project = Project::new();
    let session = session(&project, "openai-chat");
    assert_eq!(session.start(None).wait().unwrap().tools[0]["function"]["name"], "snap");
    assert_eq!(json!(prompt(&session, "Go.").history), json!([{"role": "user", "content": "Go."}]));
    let call =
        |id, arguments| json!({"id": id, "type": "function", "function": {"name": "snap", "arguments": arguments}});
    let calls = json!([call("1", "{}"), call("2", "{\"cut")]);
    let message = json!({"role": "assistant", "content": null, "annotations": [], "tool_calls": calls});
    let history = answer(&session, json!({"choices": [{"message": message}]})).history;
    assert_eq!(json!(history[0]), json!({"role": "assistant", "tool_calls": calls}));
    assert_eq!(
        Vec::from_iter(history[1..].iter().map(|message| message["role"].as_str().unwrap())),
        ["tool", "tool", "user"]
    );
    assert!(history[2]["content"].as_str().unwrap().starts_with("Error: The input of snap is not a JSON object"));
    assert_eq!(history[3]["content"], json!([{"type": "image_url", "image_url": {"url": PICTURE}}]));
}

#[test]
fn responses_gets_every_item_back() {
    let project = Project::new();
    let session = session(&project, "openai-responses");
    assert_eq!(session.start(None).wait().unwrap().tools[0]["strict"], false);
    let reasoning = json!({"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "e"});
    let call = json!({"type": "function_call", "id": "f", "call_id": "1", "name": "snap", "arguments": "{}"});
    let output = json!({"type": "function_call_output", "call_id": "1", "output": [{"type": "input_image", "image_url": PICTURE, "detail": "auto"}]});
    assert_eq!(json!(answer(&session, json!({"output": [reasoning, call]})).history), json!([reasoning, call, output]));
    let message =
        json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]});
    assert_eq!(answer(&session, json!({"output": [message]})).text, "Done.");
}

#[test]
fn a_reply_in_another_format_is_an_error() {
    let project = Project::new();
    let chat = json!({"role": "assistant", "content": "", "tool_calls": [{"id": "1", "function": {"name": "snap", "arguments": ""}}]});
    for (format, reply, needed) in [
        ("anthropic", chat, "openai-chat"),
        ("openai-chat", running(&["ls"]), "anthropic"),
        ("anthropic", json!({"output": []}), "openai-responses"),
    ] {
        let error = session(&project, format).answer(reply).wait().unwrap_err();
        assert!(error.kind == ErrorKind::InvalidInput && error.message.contains(needed), "{error}");
    }
}
