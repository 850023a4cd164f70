//! The conversation of `tests/conversation`, which every language and adapter holds too.

use std::path::Path;

use agentcore::StepStatus;

use super::*;
use crate::project::Project;

fn read(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("conversation").join(name)).unwrap()
}

/// Returns `actual` without the fields that `expected` does not name.
fn narrowed(actual: &Value, expected: &Value) -> Value {
    match (actual, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().map(|(key, field)| (key, narrowed(&actual[key], field))).collect()
        }
        (Value::Array(actual), Value::Array(expected)) if actual.len() == expected.len() => {
            actual.iter().zip(expected).map(|(actual, expected)| narrowed(actual, expected)).collect()
        }
        _ => actual.clone(),
    }
}

#[test]
fn the_scripted_conversation_gives_its_events() {
    let project = Project::new();
    for name in ["settings.json", "log", "block-once", "skills/release/SKILL.md"] {
        let name = format!("project/.claude/{name}");
        project.write(&name, read(&name));
    }
    let [script, expected]: [Value; 2] =
        ["script.json", "events.json"].map(|name| serde_json::from_str(&read(name)).unwrap());
    let (session, outputs, error) = (project.session(), script["outputs"].clone(), script["error"].to_string());
    let run = move |input: &Value| outputs.get(input["command"].as_str().unwrap()).cloned().ok_or(error.clone());
    session.add_tool(serde_json::from_value(script["tool"].clone()).unwrap(), HostFunction::new(run)).unwrap();

    let mut replies = script["replies"].as_array().unwrap().iter().cloned();
    for text in script["prompts"].as_array().unwrap() {
        let mut step = prompt(&session, text.as_str().unwrap());
        while step.status != StepStatus::Done {
            step = match step.pending.first() {
                Some(pending) => resolve(&session, &pending.id, true),
                None => answer(&session, replies.next().unwrap()),
            };
        }
    }
    session.close();
    let logged = transcript(&json!(project.path("project/events.jsonl")));
    assert_eq!(narrowed(&logged.into(), &expected), expected);
}
