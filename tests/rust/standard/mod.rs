//! The standard tools. The expected `tool_response`s are those that Claude Code 2.1.358 gives for the same calls.

mod bash;
mod files;
mod search;

use agentcore::{CallbackOptions, Event, Session, ToolResult};
use serde_json::{Value, json};

use crate::project::*;

/// A session with every standard tool, whose hooks note what they are given.
struct Agent {
    project: Project,
    session: Session,
    before: Recorder,
    after: Recorder,
}

impl Agent {
    /// It needs no approval for anything.
    fn new(project: Project) -> Self {
        Self::in_mode(project, "bypassPermissions")
    }

    fn in_mode(project: Project, mode: &str) -> Self {
        let options = json!({"standard_tools": true, "mode": mode, "output_dir": project.path("output")});
        let (session, before, after) = (project.session_with(options), Recorder::default(), Recorder::default());
        let hooks = [(Event::PreToolUse, &before), (Event::PostToolUse, &after), (Event::PostToolUseFailure, &after)];
        for (event, recorder) in hooks {
            session.on(event, recorder.answering(json!([null])), &CallbackOptions::default()).unwrap();
        }
        Self { project, session, before, after }
    }

    fn run(&self, tool: &str, input: Value) -> ToolResult {
        self.session.run(tool, self.expand(input))
    }

    fn expand(&self, value: Value) -> Value {
        serde_json::from_str(&self.project.expand(&value.to_string())).unwrap()
    }

    /// Returns what the model sees of a call that succeeds.
    #[track_caller]
    fn text(&self, tool: &str, input: Value) -> String {
        let result = self.run(tool, input);
        assert!(!result.error, "{}", text(&result));
        text(&result).to_owned()
    }

    /// Returns what the model sees of a call that fails.
    #[track_caller]
    fn error(&self, tool: &str, input: Value) -> String {
        let result = self.run(tool, input);
        assert!(result.error, "{}", text(&result));
        text(&result).to_owned()
    }

    #[track_caller]
    fn response(&self, tool: &str, input: Value) -> Value {
        let result = self.run(tool, input);
        assert!(!result.error, "{}", text(&result));
        self.after.calls().pop().unwrap()["tool_response"].take()
    }

    #[track_caller]
    fn expect_response(&self, tool: &str, input: Value, expected: Value) {
        assert_eq!(self.response(tool, input), self.expand(expected));
    }

    #[track_caller]
    fn bash(&self, command: &str) -> String {
        self.text("Bash", json!({"command": command}))
    }

    fn on(&self, event: Event, function: agentcore::HostFunction) {
        self.session.on(event, function, &CallbackOptions::default()).unwrap();
    }
}

fn tool_names(session: &Session) -> Vec<String> {
    session.tools().wait().unwrap().into_iter().map(|tool| tool.name).collect()
}

#[test]
fn the_option_chooses_the_tools() {
    let project = Project::new();
    assert!(tool_names(&project.session()).is_empty());
    let all = project.session_with(json!({"standard_tools": true}));
    assert_eq!(tool_names(&all), ["Bash", "Edit", "Glob", "Grep", "Read", "Write"]);
    let some = project.session_with(json!({"standard_tools": ["Read", "Grep"], "mode": "bypassPermissions"}));
    assert_eq!(tool_names(&some), ["Grep", "Read"]);
    assert!(some.run("Bash", json!({"command": "touch ran"})).error);
    assert!(!project.path("project/ran").exists());
    assert!(serde_json::from_value::<agentcore::SessionOptions>(json!({"standard_tools": ["bash"]})).is_err());
}

#[test]
fn a_tool_that_is_denied_as_a_whole_is_not_offered() {
    let session = Project::with_rules(json!({"deny": ["Bash"]})).session_with(json!({"standard_tools": true}));
    assert!(!tool_names(&session).contains(&"Bash".into()));
}

#[test]
fn nothing_runs_without_approval() {
    let agent = Agent::in_mode(Project::new().with("home/notes", "private"), "default");
    agent.error("Bash", json!({"command": "touch made"}));
    agent.error("Write", json!({"file_path": "made", "content": ""}));
    assert!(!agent.error("Read", json!({"file_path": "$ROOT/home/notes"})).contains("private"));
    assert!(
        !agent.error("Grep", json!({"pattern": "p", "path": "../home", "output_mode": "content"})).contains("private")
    );
    assert!(!agent.error("Glob", json!({"pattern": "../home/*"})).contains("notes"));
    assert!(!agent.project.path("project/made").exists());
}

#[test]
fn bad_input_is_named_before_any_hook_runs() {
    let agent = Agent::new(Project::new());
    for (tool, input, named) in [
        ("Bash", json!({}), "command"),
        ("Bash", json!({"command": ["ls"]}), "command"),
        ("Bash", json!({"command": "ls\0; touch x"}), "NUL"),
        ("Bash", json!({"command": "ls", "cwd": "sub"}), "cwd"),
        ("Bash", json!({"command": "ls", "timeout": -1}), "timeout"),
        ("Read", json!({"path": "a"}), "file_path"),
        ("Read", json!({"file_path": ""}), "file_path"),
        ("Read", json!({"file_path": "a", "limit": 0}), "limit"),
        ("Write", json!({"file_path": "a"}), "content"),
        ("Edit", json!({"file_path": "a", "old_string": "x", "new_string": "x"}), "the same"),
        ("Glob", json!({"pattern": "[a"}), "pattern"),
        ("Glob", json!({"pattern": "*/../../*"}), "path"),
        ("Grep", json!({"pattern": "f("}), "pattern"),
        ("Grep", json!({"pattern": "a\\nb"}), "multiline"),
        ("Grep", json!({"pattern": "a", "type": "nothing"}), "type"),
        ("Grep", json!({"pattern": "a", "output_mode": "lines"}), "files_with_matches"),
    ] {
        let error = agent.error(tool, input.clone());
        assert!(error.contains(named), "{input}: {error}");
    }
    assert_eq!((agent.before.calls(), agent.after.calls()), (vec![], vec![]));
}

#[test]
fn null_stands_for_a_field_that_is_left_out() {
    let agent = Agent::new(Project::new().with("project/a", "x"));
    assert_eq!(agent.text("Grep", json!({"pattern": "x", "path": null, "-i": null, "output_mode": null})), "a");
}

#[test]
fn the_input_that_a_hook_rewrote_is_the_one_that_runs() {
    let agent = Agent::new(Project::new().with("project/a", "first").with("project/b", "second"));
    let rewrite = json!({"hookEventName": "PreToolUse", "updatedInput": {"file_path": "b"}});
    agent.on(Event::PreToolUse, Recorder::default().answering(json!([{"hookSpecificOutput": rewrite}])));
    assert_eq!(agent.text("Read", json!({"file_path": "a"})), "1\tsecond");
}

#[test]
fn a_standard_tool_cannot_be_mapped_to_another() {
    let project = Project::new();
    let workspace =
        project.open_with(|options| options.tools = serde_json::from_value(json!({"Bash": "Glob"})).unwrap());
    assert!(
        workspace.session(agentcore::SessionOptions { standard_tools: true.into(), ..Default::default() }).is_err()
    );
}

#[test]
fn a_mentioned_file_is_read_within_the_same_bounds() {
    let project = Project::new().with("project/long", "line\n".repeat(100_000)).with("project/binary", "a\0b");
    let step = project.session().prompt("see @long and @binary").wait().unwrap();
    let history = json!(step.history).to_string();
    assert!(history.contains("give offset 2001") && history.len() < 30_000, "{history:.300}");
    assert!(step.messages[0].contains("binary data"));
}
