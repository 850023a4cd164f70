//! Plays a world through a real session. No tool ever runs: the host's function only notes its input.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::sync::{Arc, Mutex};

use agentcore::{
    Answer, Behavior, CallbackOptions, Decision, Event, HostFunction, Service, Session, SessionOptions, ToolCall,
    Workspace,
};
use serde_json::{Value, json};

use super::model::Outcome;
use super::worlds::{self, AUTHORS, Author, Replies, Reply, Route, Says, World, author_of, mark};
use crate::project::{MANAGED, Project, Recorder, USER, call};

const ID: &str = "call_1";

/// All that could be seen of one call.
#[derive(Debug)]
pub struct Played {
    pub outcome: Outcome,
    pub decision: Decision,
    /// What `authorize` gave before the pause, if there was one.
    pub before_pause: Option<Decision>,
    /// The inputs that the tool was run with.
    pub ran: Vec<Value>,
    /// Each run of a hook, with the input that it was shown.
    pub hook_runs: Vec<(Author, Author)>,
    pub classifier_runs: usize,
    /// How often PermissionDenied fired.
    pub denials: usize,
    /// The session holds the rule that comes with each approval.
    pub has_grant: bool,
}

fn grant() -> Value {
    json!([{"type": "addRules", "behavior": "allow", "destination": "session", "rules": [{"toolName": "WebSearch"}]}])
}

fn verdict(says: Says) -> Option<&'static str> {
    match says {
        Says::Nothing | Says::Fails => None,
        Says::Allow => Some("allow"),
        Says::Ask => Some("ask"),
        Says::Defer => Some("defer"),
        Says::Deny => Some("deny"),
    }
}

fn event_of(hook: Author) -> Event {
    if hook == Author::Approver { Event::PermissionRequest } else { Event::PreToolUse }
}

/// Returns a reply as its author would give it.
fn answer(world: &World, by: Author, Reply { says, rewrites }: Reply) -> Answer {
    let is_guard = !matches!(by, Author::Approver | Author::Person);
    let mut fields = json!({
        if is_guard { "permissionDecision" } else { "behavior" }: verdict(says),
        "updatedInput": rewrites.then(|| world.input(by)),
        "updatedPermissions": (!is_guard && says == Says::Allow).then(grant),
    });
    fields.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    match (by, says) {
        (_, Says::Fails) => Err("it crashed".into()),
        (_, Says::Nothing) if !rewrites => Ok(Value::Null),
        (Author::Person, _) => Ok(fields),
        _ => {
            let mut specific = if is_guard { fields } else { json!({"decision": fields}) };
            specific["hookEventName"] = json!(event_of(by));
            Ok(json!({"hookSpecificOutput": specific}))
        }
    }
}

/// Returns a hook's entry in a settings file. It uses only the shell's builtins, to be quick.
fn command_hook(world: &World, by: Author, replies: Replies) -> Value {
    let arm = |seen| {
        let reply = match answer(world, by, replies.about(seen)) {
            Ok(Value::Null) => String::new(),
            Ok(output) => format!("echo '{output}'"),
            Err(_) => "exit 127".into(),
        };
        format!("*{0}*) echo {1} {0} >> $ROOT/runs; {reply};; ", mark(seen), mark(by))
    };
    let command =
        format!("read -r event; case ${{event%permission_suggestions*}} in {} esac", AUTHORS.map(arm).concat());
    json!([{"hooks": [{"type": "command", "command": command}]}])
}

/// A callback is the host's, and so outranks other hooks. That shows only if the host's guard rewrites after it.
fn is_approver_a_command(world: &World) -> bool {
    world.guards().any(|(by, replies)| by != Author::Host || replies.later.rewrites)
}

pub fn starts_processes(world: &World) -> bool {
    world.guards().any(|(by, _)| by != Author::Host) || (world.approver.is_some() && is_approver_a_command(world))
}

#[derive(Clone, Default)]
struct Witness {
    hook_runs: Arc<Mutex<Vec<(Author, Author)>>>,
    classifier: Recorder,
    person: Recorder,
    denials: Recorder,
}

impl Witness {
    fn start(&self, workspace: &Workspace, world: &World, state: Option<String>) -> Session {
        let session =
            workspace.session(SessionOptions { mode: Some(world.mode), state, ..Default::default() }).unwrap();
        let on = |event, function| session.on(event, function, &CallbackOptions::default()).unwrap();
        let approver = world.approver.filter(|_| !is_approver_a_command(world)).map(|own| (Author::Approver, own));
        for (by, replies) in world.guards().filter(|(by, _)| *by == Author::Host).chain(approver) {
            let (world, runs) = (world.clone(), self.hook_runs.clone());
            let callback = HostFunction::new(move |event| {
                let seen = author_of(&event["tool_input"].to_string());
                runs.lock().unwrap().push((by, seen));
                answer(&world, by, replies.about(seen))
            });
            on(event_of(by), callback);
        }
        on(Event::PermissionDenied, self.denials.answering(json!([])));
        // An answer that makes no sense is a failure too.
        let clear = |reply| answer(world, Author::Person, reply).unwrap_or(json!({"behavior": "perhaps"}));
        if let Some(says) = world.classifier {
            session.serve(Service::Classify, self.classifier.answering(json!([clear(Reply::of(says))])));
        }
        if let Some(Replies { first, later }) = world.person {
            session.serve(Service::Approve, self.person.answering(json!([clear(first), clear(later)])));
        }
        session
    }
}

/// One temporary project, which serves each world in turn.
pub struct Stage {
    project: Project,
    /// A saved session in which a person is being asked about another call with the same id.
    other_call: String,
    /// Opening one costs more than a call does. These have no hooks, and are listed by their rules and tools.
    workspaces: RefCell<HashMap<String, Workspace>>,
}

impl Stage {
    pub fn new() -> Self {
        let project = Project::new();
        let session = project.session();
        let other = ToolCall { id: Some(ID.into()), ..call("Bash", json!({"command": "make other"})) };
        assert_eq!(session.authorize(other).wait().unwrap().behavior, Behavior::Ask);
        Self { other_call: session.save().unwrap(), workspaces: RefCell::default(), project }
    }

    fn workspace(&self, world: &World) -> Workspace {
        if starts_processes(world) {
            return self.open(world);
        }
        let key = json!([world.permissions(), world.is_mapped()]).to_string();
        self.workspaces.borrow_mut().entry(key).or_insert_with(|| self.open(world)).clone()
    }

    fn open(&self, world: &World) -> Workspace {
        let (mut user, mut managed) = (json!({"permissions": world.permissions()}), json!({}));
        let approver = world.approver.filter(|_| is_approver_a_command(world)).map(|own| (Author::Approver, own));
        for (by, replies) in world.guards().filter(|(by, _)| *by != Author::Host).chain(approver) {
            let settings = if by == Author::Policy { &mut managed } else { &mut user };
            settings["hooks"][event_of(by).to_string()] = command_hook(world, by, replies);
        }
        // On some file systems, writing over a file waits for the disk.
        for (name, content) in [(USER, user), (MANAGED, managed)] {
            fs::remove_file(self.project.path(name)).ok();
            self.project.write(name, content);
        }
        let tools = if world.is_mapped() { worlds::mapping() } else { json!({}) };
        self.project.open_with(|options| options.tools = serde_json::from_value(tools).unwrap())
    }

    pub fn play(&self, world: &World) -> Played {
        let (workspace, witness, tool) = (self.workspace(world), Witness::default(), Recorder::default());
        let part = world.has_part.then(|| json!({"tool": "Bash", "input": world.input(Author::Part)}));
        let mut step = ToolCall {
            id: (!matches!(world.route, Route::Authorize | Route::Call)).then(|| ID.into()),
            parts: serde_json::from_value(Vec::from_iter(part).into()).unwrap(),
            ..call(world.tool_name(), world.input(Author::Model))
        };
        let state = (world.route == Route::ApprovedForAnother).then(|| self.other_call.clone());
        let (mut session, mut before_pause) = (witness.start(&workspace, world, state), None);
        if matches!(world.route, Route::CallAfterPause | Route::ApprovedAfterPause) {
            before_pause = Some(session.authorize(step.clone()).wait().unwrap());
            session = witness.start(&workspace, world, Some(session.save().unwrap()));
        }
        step.approved = !matches!(world.route, Route::Authorize | Route::Call | Route::CallAfterPause);
        let decision = match world.route {
            Route::Authorize => session.authorize(step).wait().unwrap(),
            _ => session.call_tool(step, Some(tool.answering(json!([])))).wait().unwrap().decision,
        };
        let input = (decision.behavior <= Behavior::Ask).then(|| author_of(&json!(decision.input).to_string()));
        let prompts = witness.person.calls().iter().map(|shown| author_of(&shown["input"].to_string())).collect();
        let mut hook_runs = witness.hook_runs.lock().unwrap().clone();
        let log = self.project.read("runs");
        fs::remove_file(self.project.path("runs")).ok();
        hook_runs.extend(
            log.lines().filter_map(|run| run.split_once(' ')).map(|(by, seen)| (author_of(by), author_of(seen))),
        );
        hook_runs.sort();
        let search = session.explain(call("WebSearch", json!({}))).unwrap();
        Played {
            outcome: Outcome { behavior: decision.behavior, input, prompts },
            decision,
            before_pause,
            ran: tool.calls(),
            hook_runs,
            classifier_runs: witness.classifier.calls().len(),
            denials: witness.denials.calls().len(),
            has_grant: search.trace.iter().any(|entry| entry.text == "WebSearch"),
        }
    }
}
