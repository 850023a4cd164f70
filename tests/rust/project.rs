//! A temporary home, managed folder and project.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use agentcore::{
    Behavior, Decision, Event, HostFunction, Invocation, Invoker, Mode, Notice, Outcome, Service, Session,
    SessionOptions, ToolCall, ToolResult, Trust, Workspace, WorkspaceOptions,
};
use serde_json::{Value, json};

pub const PROJECT: &str = "project/.claude/settings.json";
pub const LOCAL: &str = "project/.claude/settings.local.json";
pub const USER: &str = "home/.claude/settings.json";
pub const MANAGED: &str = "managed/managed-settings.json";

pub struct Project {
    pub root: PathBuf,
    _folder: Option<tempfile::TempDir>,
}

impl Project {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        ["home", "managed", "project"].iter().for_each(|name| fs::create_dir(root.join(name)).unwrap());
        Self { root, _folder: Some(folder) }
    }

    /// One that another process has made, and will remove.
    pub fn at(root: PathBuf) -> Self {
        Self { root, _folder: None }
    }

    pub fn with_rules(permissions: Value) -> Self {
        Self::new().with(PROJECT, json!({"permissions": permissions}))
    }

    pub fn with(self, name: &str, content: impl Into<Value>) -> Self {
        self.write(name, content);
        self
    }

    /// Text is written as it is, and anything else as JSON. `$ROOT` is the folder that holds all three.
    pub fn write(&self, name: &str, content: impl Into<Value>) {
        let content = content.into();
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(
            self.path(name),
            self.expand(&content.as_str().map_or_else(|| format!("{content:#}"), str::to_owned)),
        )
        .unwrap();
    }

    pub fn link(self, name: &str, target: &str) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.path(target), self.path(name)).unwrap();
        self
    }

    pub fn expand(&self, text: &str) -> String {
        text.replace("$ROOT", self.root.to_str().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn options(&self) -> WorkspaceOptions {
        WorkspaceOptions {
            cwd: Some(self.path("project")),
            home: Some(self.path("home")),
            managed_dir: Some(self.path("managed")),
            trust: Trust::Trusted,
            ..Default::default()
        }
    }

    pub fn open(&self) -> Workspace {
        self.open_as(Trust::Trusted)
    }

    pub fn open_as(&self, trust: Trust) -> Workspace {
        Workspace::open(WorkspaceOptions { trust, ..self.options() }).unwrap()
    }

    pub fn open_with(&self, change: impl FnOnce(&mut WorkspaceOptions)) -> Workspace {
        let mut options = self.options();
        change(&mut options);
        Workspace::open(options).unwrap()
    }

    pub fn session_with(&self, options: Value) -> Session {
        self.open().session(serde_json::from_value(options).unwrap()).unwrap()
    }

    pub fn session(&self) -> Session {
        self.open().start()
    }

    pub fn session_in(&self, mode: Mode) -> Session {
        self.open().session(SessionOptions { mode: Some(mode), ..Default::default() }).unwrap()
    }

    /// Each diagnostic as `line: message`.
    pub fn diagnostics(&self) -> Vec<String> {
        self.open()
            .inventory()
            .diagnostics
            .iter()
            .map(|fault| format!("{}: {}", fault.line.unwrap_or(0), fault.message))
            .collect()
    }
}

pub trait Start {
    fn start(&self) -> Session;
}

impl Start for Workspace {
    fn start(&self) -> Session {
        self.session(SessionOptions::default()).unwrap()
    }
}

pub trait Shorthand {
    fn serving(self, service: Service, function: HostFunction) -> Self;
    fn decide(&self, tool: &str, input: Value) -> Decision;
    fn run(&self, tool: &str, input: Value) -> ToolResult;
    fn fire(&self, event: Event, fields: Value) -> Outcome;
    fn invoke(&self, name: &str, by: Invoker) -> agentcore::Result<Invocation>;
    /// Waits for at least one.
    fn news(&self) -> Vec<Notice>;

    fn bash(&self, command: &str) -> Decision {
        self.decide("Bash", json!({"command": command}))
    }

    fn file(&self, tool: &str, path: &str) -> Behavior {
        self.decide(tool, json!({"file_path": path})).behavior
    }

    #[track_caller]
    fn expect(&self, behavior: Behavior, commands: &[&str]) {
        let decisions = commands.iter().map(|command| (command, self.bash(command)));
        let wrong: Vec<_> = decisions
            .filter(|(_, got)| got.behavior != behavior)
            .map(|(command, got)| (command, got.behavior, got.reason))
            .collect();
        assert!(wrong.is_empty(), "expected {behavior}: {wrong:#?}");
    }
}

pub fn call(tool: &str, input: Value) -> ToolCall {
    ToolCall::new(tool, input).unwrap()
}

impl Shorthand for Session {
    fn serving(self, service: Service, function: HostFunction) -> Self {
        self.serve(service, function);
        self
    }

    fn decide(&self, tool: &str, input: Value) -> Decision {
        self.authorize(call(tool, input)).wait().unwrap()
    }

    fn run(&self, tool: &str, input: Value) -> ToolResult {
        self.call_tool(call(tool, input), None).wait().unwrap()
    }

    fn invoke(&self, name: &str, by: Invoker) -> agentcore::Result<Invocation> {
        self.invoke_skill(name, "", by).wait()
    }

    fn news(&self) -> Vec<Notice> {
        let notices = self.notices(Duration::from_secs(30)).wait().unwrap();
        assert!(!notices.is_empty(), "it never happened");
        notices
    }

    fn fire(&self, event: Event, fields: Value) -> Outcome {
        self.emit(event, serde_json::from_value(fields).unwrap()).wait().unwrap()
    }
}

/// Settings with one handler. Text is a shell command.
pub fn hook(event: &str, handler: impl Into<Value>) -> Value {
    let handler = handler.into();
    let handler = if handler.is_string() { json!({"type": "command", "command": handler}) } else { handler };
    json!({"hooks": {event: [{"hooks": [handler]}]}})
}

/// Adds the fields that `emit` requires for this event, unless `fields` has them.
pub fn with_required_fields(event: Event, mut fields: Value) -> Value {
    let own = match event {
        Event::UserPromptSubmit => Some(("prompt", json!("go"))),
        Event::CwdChanged => Some(("new_cwd", json!("."))),
        _ => (event.matcher_field() == Some("tool_name")).then(|| ("tool_input", json!({}))),
    };
    for (field, value) in own.into_iter().chain(event.matcher_field().map(|field| (field, json!("x")))) {
        fields.as_object_mut().unwrap().entry(field).or_insert(value);
    }
    fields
}

/// A command that prints this `hookSpecificOutput`.
pub fn printing(event: &str, mut specific: Value) -> String {
    specific["hookEventName"] = event.into();
    format!("echo '{}'", json!({"hookSpecificOutput": specific}))
}

/// A host function that gives these answers in turn, the last one for ever, and keeps what it was called with.
#[derive(Clone, Default)]
pub struct Recorder(Arc<Mutex<Vec<Value>>>);

impl Recorder {
    pub fn answering(&self, answers: Value) -> HostFunction {
        let (calls, answers) = (self.0.clone(), answers.as_array().unwrap().clone());
        HostFunction::new(move |argument| {
            let mut calls = calls.lock().unwrap();
            calls.push(argument.clone());
            Ok(answers.get(calls.len() - 1).or(answers.last()).cloned().unwrap_or_default())
        })
    }

    pub fn calls(&self) -> Vec<Value> {
        self.0.lock().unwrap().clone()
    }
}

/// A model's answer that calls one tool.
pub fn tool_use(name: &str, input: Value) -> Value {
    json!({"content": [{"type": "tool_use", "id": "use_1", "name": name, "input": input}]})
}

pub fn text(result: &ToolResult) -> &str {
    result.content[0]["text"].as_str().unwrap()
}

#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A zombie that waits for init has ended.
pub fn is_running(pid: &str) -> bool {
    assert!(pid.trim().parse::<u32>().is_ok(), "{pid:?} is not a process id");
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}
