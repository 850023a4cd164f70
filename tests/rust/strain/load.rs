//! Many sessions on one workspace that is being reloaded. `LOAD_SESSIONS`, `LOAD_EVENTS` and `LOAD_HOOKS` set the size.

use std::time::{Duration, Instant};
use std::{env, fs, thread};

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{CallbackOptions, Event, HostFunction, Session, Workspace};
use futures::executor::block_on;
use futures::future::join_all;
use serde_json::{Value, json};

use super::process::{apart, children};
use crate::project::{PROJECT, Project, Shorthand, Start, call, eventually};

const THREADS: usize = 4;
const ROUNDS: usize = 5;

fn size(variable: &str, default: usize) -> usize {
    env::var(variable).map_or(default, |text| text.parse().unwrap())
}

/// The rule `Bash(bad *)` is in every version, though never in the same place.
fn write_settings(project: &Project, version: usize) {
    let mut deny = [format!("Bash(version {version})"), "Bash(bad *)".into()];
    deny.rotate_left(version % 2);
    let script = r#"read -r event; case $event in *"\"query\":\"$CLAUDE_CODE_SESSION_ID\""*) exit 2;; esac"#;
    let guard = json!([{"matcher": "WebSearch", "hooks": [{"type": "command", "command": script}]}]);
    project
        .write("next", json!({"permissions": {"allow": ["WebSearch"], "deny": deny}, "hooks": {"PreToolUse": guard}}));
    fs::rename(project.path("next"), project.path(PROJECT)).unwrap();
}

/// A session with a rule and a callback that no other has.
fn start(workspace: &Workspace) -> Session {
    let session = workspace.start();
    let (id, rules) =
        (session.id().to_owned(), json!([{"toolName": "Bash", "ruleContent": format!("run {}", session.id())}]));
    let grant = json!({"type": "addRules", "destination": "session", "behavior": "allow", "rules": rules});
    session.apply(&[serde_json::from_value(grant).unwrap()]).unwrap();
    let refuse_own =
        HostFunction::new(move |event| Ok(if event["task_id"] == id { agentcore::deny(&id) } else { Value::Null }));
    session.on(Event::TaskCreated, refuse_own, &CallbackOptions::default()).unwrap();
    session
}

/// One event or decision about the session itself or its neighbour.
fn check_event(session: &Session, neighbour: &str, number: usize) {
    let (is_own, kind) = (number.is_multiple_of(2), number / 2 % 8);
    let id = if is_own { session.id() } else { neighbour };
    match kind {
        0 => session.expect(if is_own { Allow } else { Ask }, &[&format!("run {id}")]),
        1 if is_own => session.expect(Deny, &["bad x"]),
        _ => {
            assert_eq!(session.fire(Event::TaskCreated, json!({"task_id": id})).reason.as_deref(), is_own.then_some(id))
        }
    }
}

async fn check_hook(session: &Session, neighbour: &str, number: usize) {
    let (id, expected) = if number.is_multiple_of(2) { (session.id(), Deny) } else { (neighbour, Allow) };
    let decision = session.authorize(call("WebSearch", json!({"query": id}))).await.unwrap();
    assert_eq!(decision.behavior, expected, "{decision:?}");
}

/// Each thread starts a hook in all of its sessions at once, and fires their events in turn.
fn round(workspace: &Workspace, sessions: &mut [Session], events: usize, hooks: usize) {
    thread::scope(|scope| {
        for own in sessions.chunks_mut(sessions.len().div_ceil(THREADS)) {
            scope.spawn(move || {
                own.iter_mut().step_by(2).for_each(|session| *session = start(workspace));
                let pair = |number: usize| (&own[number % own.len()], own[(number + 1) % own.len()].id());
                for wave in 0..(hooks / THREADS).div_ceil(own.len()) {
                    block_on(join_all((0..own.len()).map(|at| check_hook(pair(at).0, pair(at).1, wave + at))));
                }
                (0..events / THREADS).for_each(|number| check_event(pair(number / 16).0, pair(number / 16).1, number));
            });
        }
    });
}

fn kilobytes_in_use() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

/// Descriptors, threads, children and temporary files.
fn held() -> [usize; 4] {
    let entries = |folder: &std::path::Path| fs::read_dir(folder).unwrap().count();
    [entries("/proc/self/fd".as_ref()), entries("/proc/self/task".as_ref()), children(), entries(&env::temp_dir())]
}

#[test]
#[expect(clippy::print_stdout, reason = "the figures of a long run")]
fn every_verdict_is_right_and_nothing_piles_up() {
    apart("ulimit -n 1024", || {
        let (count, events, hooks) =
            (size("LOAD_SESSIONS", 100), size("LOAD_EVENTS", 50_000), size("LOAD_HOOKS", 1000));
        let project = Project::new().with(PROJECT, "{}");
        write_settings(&project, 0);
        let (workspace, start_time) = (project.open(), Instant::now());
        let mut sessions: Vec<_> = (0..count).map(|_| start(&workspace)).collect();
        let (mut reloads, mut memory, mut usual) = (0, Vec::new(), None);
        for _ in 0..ROUNDS {
            thread::scope(|scope| {
                let load = scope.spawn(|| round(&workspace, &mut sessions, events / ROUNDS, hooks / ROUNDS));
                while !load.is_finished() {
                    reloads += 1;
                    write_settings(&project, reloads);
                    workspace.reload().unwrap();
                    thread::sleep(Duration::from_millis(20));
                }
            });
            // The test's own two threads and ours, and a transcript for each session beside the project.
            eventually(|| held()[1..] == [3, 0, count + 1]);
            assert_eq!(*usual.get_or_insert(held()), held());
            memory.push(kilobytes_in_use());
        }
        println!("{count} sessions, {events} events, {hooks} hooks, {reloads} reloads, {:?}", start_time.elapsed());
        println!("descriptors, threads, children, temporary files: {:?}; KiB after each round: {memory:?}", held());
        assert!(memory[ROUNDS - 1] < memory[1] + memory[1] / 4 + 2048);
        drop(sessions);
        assert_eq!(held()[3], 1);
    });
}
