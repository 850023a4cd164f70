//! The conversation API, driven as a host with a scripted model would drive it.

mod approvals;
mod delegation;
mod formats;
mod frameworks;
mod scripted;
mod shapes;
mod turns;

use agentcore::{CallbackOptions, Event, HostFunction, Resolution, Session, Step, ToolDefinition};
use serde_json::{Value, json};

use crate::project::Recorder;

/// Returns a reply that runs each command, with the ids `c0`, `c1` and so on.
fn running(commands: &[&str]) -> Value {
    calling(commands.iter().map(|command| ("Bash", json!({"command": command}))))
}

fn calling<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let block = |(at, (name, input))| json!({"type": "tool_use", "id": format!("c{at}"), "name": name, "input": input});
    json!({"role": "assistant", "content": Vec::from_iter(calls.into_iter().enumerate().map(block))})
}

/// Gives the session a Bash tool that answers `ran`, and returns what it is called with.
fn add_bash(session: &Session) -> Recorder {
    let (ran, schema) =
        (Recorder::default(), json!({"properties": {"command": {"type": "string"}}, "required": ["command"]}));
    let definition = ToolDefinition { name: "Bash".into(), schema: schema.as_object().cloned(), ..Default::default() };
    session.add_tool(definition, ran.answering(json!(["ran"]))).unwrap();
    ran
}

fn commands(ran: &Recorder) -> Vec<String> {
    ran.calls().iter().map(|input| input["command"].as_str().unwrap().to_owned()).collect()
}

fn on(session: &Session, event: Event, function: HostFunction) {
    session.on(event, function, &CallbackOptions::default()).unwrap();
}

fn watch(session: &Session, events: &[Event]) -> Recorder {
    let seen = Recorder::default();
    events.iter().for_each(|event| on(session, *event, seen.answering(json!([null]))));
    seen
}

fn names(seen: &Recorder) -> Vec<String> {
    seen.calls().iter().map(|event| event["hook_event_name"].as_str().unwrap().to_owned()).collect()
}

fn prompt(session: &Session, text: &str) -> Step {
    session.prompt(text).wait().unwrap()
}

fn answer(session: &Session, reply: impl Into<Value>) -> Step {
    session.answer(reply.into()).wait().unwrap()
}

fn resolve(session: &Session, id: &str, approve: bool) -> Step {
    session.resolve(id, Resolution { approve, ..Default::default() }).wait().unwrap()
}

fn sent(step: &Step) -> String {
    json!(step.history).to_string()
}

/// Returns the id, the text and the error flag of each result in a step's history.
fn results(step: &Step) -> Vec<(String, String, bool)> {
    let blocks = step.history.iter().flat_map(|message| message["content"].as_array().unwrap());
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let results = blocks.filter(|block| block["type"] == "tool_result");
    results.map(|block| (text(&block["tool_use_id"]), text(&block["content"]), block["is_error"] == true)).collect()
}

fn errors(step: &Step) -> Vec<bool> {
    results(step).into_iter().map(|(_, _, is_error)| is_error).collect()
}

fn transcript(path: &Value) -> Vec<Value> {
    let text = std::fs::read_to_string(path.as_str().unwrap()).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
