//! What hooks read of a call: its `tool_response`, and the transcript.

use agentcore::Event::*;
use agentcore::{ReplyDetails, SessionOptions, ToolCall};
use serde_json::json;

use super::*;
use crate::project::{Project, Shorthand, call, text};

fn returning(output: Value) -> Option<HostFunction> {
    Some(HostFunction::new(move |_| Ok(output.clone())))
}

/// Returns a hook that gives the response back with a secret hidden, wherever in it that is.
fn redactor() -> HostFunction {
    HostFunction::new(|event| {
        let hidden: Value =
            serde_json::from_str(&event["tool_response"].to_string().replace("hunter2", "***")).unwrap();
        Ok(json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": hidden}}))
    })
}

#[test]
fn text_reaches_hooks_in_the_known_field_and_comes_back_from_it() {
    let project = Project::new();
    for (tool, input, field, expected) in [
        ("Bash", json!({"command": "ls"}), "/stdout", "a hunter2"),
        ("Read", json!({"file_path": "a"}), "/file/content", "a hunter2"),
        ("Glob", json!({"pattern": "*"}), "/filenames/0", "a hunter2"),
        ("Grep", json!({"pattern": "a", "output_mode": "content"}), "/content", "a hunter2"),
        ("WebFetch", json!({"url": "https://example.com"}), "/result", "a hunter2"),
        ("Agent", json!({"prompt": "p"}), "/content/0/text", "a hunter2"),
    ] {
        let session = project.session_with(json!({"mode": "bypassPermissions"}));
        let seen = watch(&session, &[PostToolUse]);
        on(&session, PostToolUse, redactor());
        let result = session.call_tool(call(tool, input), returning("a hunter2".into())).wait().unwrap();
        assert_eq!(
            (seen.calls()[0]["tool_response"].pointer(field), text(&result)),
            (Some(&json!(expected)), "a ***"),
            "{tool}"
        );
    }
}

#[test]
fn a_host_may_give_the_shape_itself() {
    let project = Project::new();
    let session = project.session();
    let seen = watch(&session, &[PostToolUse]);
    let shown = |output| {
        text(&session.call_tool(call("Bash", json!({"command": "ls"})), returning(output)).wait().unwrap()).to_owned()
    };
    assert_eq!(shown(json!({"stdout": "a", "stderr": "b"})), "a\nb");
    assert_eq!(shown(json!({"stdout": "a", "code": 3})), r#"{"stdout":"a","code":3}"#);
    assert_eq!(shown(json!({"content": "short", "response": {"stdout": "long"}})), "short");
    assert_eq!(
        Vec::from_iter(seen.calls().iter().map(|event| event["tool_response"]["stdout"].clone())),
        ["a", "a", "long"]
    );
}

#[test]
fn a_misshapen_replacement_never_shows_the_original() {
    let project = Project::new();
    let session = project.session();
    let said = json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": {"output": "gone"}}});
    on(&session, PostToolUse, HostFunction::new(move |_| Ok(said.clone())));
    let result = session.call_tool(call("Bash", json!({"command": "ls"})), returning("hunter2".into())).wait().unwrap();
    assert_eq!(text(&result), r#"{"output":"gone"}"#);
}

#[test]
fn the_transcript_has_each_call_once_under_its_known_name_with_its_redacted_result() {
    let project = Project::with_rules(json!({"deny": ["Bash(rm *)"]}));
    let tools = serde_json::from_value(json!({"sh": {"tool": "Bash", "fields": {"cmd": "command"}}})).unwrap();
    let session = project.open_with(|options| options.tools = tools).session(SessionOptions::default()).unwrap();
    on(&session, PostToolUse, redactor());
    let seen = watch(&session, &[Stop]);
    let details = ReplyDetails { model: Some("m".into()), usage: json!({"output_tokens": 2}).as_object().cloned() };
    let reply = json!([{"type": "text", "text": "Looking."}, {"type": "tool_use", "id": "1", "name": "sh", "input": {"cmd": "ls"}}]);
    session.record_with("assistant", reply, details).unwrap();
    let sh = |id: &str, command| ToolCall { id: Some(id.into()), ..call("sh", json!({"cmd": command})) };
    let decision = session.authorize(sh("1", "ls")).wait().unwrap();
    let outcome = session.finish((&decision).into(), Ok("hunter2".into())).wait().unwrap();
    assert_eq!(outcome.values["updatedToolOutput"], "***");
    session.authorize(sh("2", "rm a")).wait().unwrap();
    session.fire(Stop, json!({}));

    let path = &seen.calls()[0]["transcript_path"];
    assert!(path.as_str().unwrap().ends_with(&format!("/{}.jsonl", session.id())));
    let lines = transcript(path);
    let blocks: Vec<_> = lines.iter().map(|line| &line["message"]["content"][0]).collect();
    assert_eq!(blocks.len(), 5);
    assert_eq!(*blocks[1], json!({"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "ls"}}));
    assert_eq!(*blocks[2], json!({"type": "tool_result", "tool_use_id": "1", "content": "***", "is_error": false}));
    assert_eq!((&blocks[3]["id"], &blocks[4]["is_error"]), (&json!("2"), &json!(true)));
    assert_eq!(lines.iter().filter_map(|line| line["message"]["usage"]["output_tokens"].as_u64()).sum::<u64>(), 2);
    assert_eq!((&lines[1]["parentUuid"], &lines[0]["message"]["model"]), (&lines[0]["uuid"], &json!("m")));
    session.close();
    assert!(!std::path::Path::new(path.as_str().unwrap()).parent().unwrap().exists());
}

#[test]
fn an_error_can_be_redacted_too() {
    let project = Project::new();
    let session = project.session();
    let said = json!({"hookSpecificOutput": {"hookEventName": "PostToolUseFailure", "updatedToolOutput": "key ***"}});
    on(&session, PostToolUseFailure, HostFunction::new(move |_| Ok(said.clone())));
    let failing = HostFunction::new(|_| Err("key hunter2".into()));
    let result = session.call_tool(call("Bash", json!({"command": "ls"})), Some(failing)).wait().unwrap();
    assert_eq!((result.error, text(&result)), (true, "key ***"));
}

#[test]
fn the_output_is_withheld_if_a_hook_that_must_not_fail_does() {
    let hook =
        crate::project::hook("PostToolUse", json!({"type": "command", "command": "exit 1", "onFailure": "block"}));
    let project = Project::new().with(crate::project::PROJECT, hook);
    let result = project.session().call_tool(call("Bash", json!({"command": "ls"})), returning("hunter2".into()));
    assert!(text(&result.wait().unwrap()).contains("withheld"));
}

#[test]
fn a_redacted_read_keeps_its_line_numbers() {
    let project = Project::new().with("project/a", "hunter2\nb\nc\n");
    let session = project.session_with(json!({"standard_tools": true}));
    on(&session, PostToolUse, redactor());
    let result = session.run("Read", json!({"file_path": project.path("project/a"), "limit": 2}));
    assert_eq!(text(&result), "1\t***\n2\tb\n[The file goes on. To read more, give offset 3.]");
}
