//! Our side of a job, in Rust. `sides.mjs` states the protocol.

use std::io::{self, Write};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;
use std::{env, fs, thread};

use agentcore::{
    AgentOptions, CallbackOptions, Event, HostFunction, Invoker, Object, Session, SessionOptions, ToolCall, ToolResult,
    Workspace, WorkspaceOptions,
};
use futures::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Deserialize)]
struct Job {
    op: String,
    options: WorkspaceOptions,
    calls: Vec<(String, Value)>,
    callbacks: Vec<String>,
    threads: usize,
    in_flight: usize,
}

fn length(result: &ToolResult) -> Value {
    if result.error { json!(result.content) } else { result.content[0]["text"].as_str().map(str::len).into() }
}

fn new_session(job: &Job, workspace: &Workspace) -> Result<Session> {
    let session = workspace.session(SessionOptions::default())?;
    for denies in job.callbacks.iter().map(|kind| kind == "deny") {
        let callback = HostFunction::new(move |_| Ok(if denies { agentcore::deny("not now") } else { Value::Null }));
        session.on(Event::PreToolUse, callback, &CallbackOptions::default())?;
    }
    Ok(session)
}

fn run(job: &Job, workspace: &Workspace, session: &Session, (name, input): &(String, Value)) -> Result<Value> {
    static IDS: AtomicUsize = AtomicUsize::new(0);
    let call = || ToolCall::new(name, input.clone());
    let fresh = || Workspace::open(job.options.clone())?.session(SessionOptions::default());
    Ok(match &*job.op {
        "authorize" => json!(session.authorize(call()?).wait()?.behavior),
        "emit" => {
            let fields: Object = input.as_object().ok_or("no fields")?.clone();
            let outcome = session.emit(name.parse()?, fields).wait()?;
            if outcome.failures.is_empty() { outcome.blocked.into() } else { json!(outcome.failures) }
        }
        "explain" => json!(session.explain(call()?)?.behavior),
        "turn" => {
            let id = Some(IDS.fetch_add(1, Ordering::Relaxed).to_string());
            let decision = session.authorize(ToolCall { id, ..call()? }).wait()?;
            session.finish((&decision).into(), Ok("done".into())).wait()?;
            json!(decision.behavior)
        }
        "call" => length(&session.call_tool(call()?, None).wait()?),
        "run" => length(&session.call_tool(call()?, Some(HostFunction::new(|_| Ok("done".into())))).wait()?),
        "tools" => session.tools().wait()?.len().into(),
        "servers" => session.connect_all().wait()?.len().into(),
        "connect" => {
            let workspace = Workspace::open(job.options.clone())?;
            let count = workspace.session(SessionOptions::default())?.tools().wait()?.len();
            workspace.close().wait().map(|()| count.into())?
        }
        "start" => json!(fresh()?.explain(call()?)?.behavior),
        "load" => fresh()?.skill_listing()?.lines().count().into(),
        "reload" => workspace.reload().map(|()| true.into())?,
        "inventory" => workspace.inventory().skills.len().into(),
        "review" => workspace.review()?.entries.len().into(),
        "listing" => session.skill_listing()?.lines().count().into(),
        "skills" => session.skills()?.len().into(),
        "invoke" => session.invoke_skill(name, "parser", Invoker::User).wait()?.text.contains("Fix parser").into(),
        "touch" => session.touch(name)?.len().into(),
        "session" => json!(workspace.session(SessionOptions::default())?.mode()?),
        "resume" => {
            json!(workspace.session(SessionOptions { state: Some(session.save()?), ..Default::default() })?.mode()?)
        }
        "agent" => json!(session.agent(name, AgentOptions::default())?.mode()?),
        "apply" => session.apply(&Vec::deserialize(input)?).and_then(|()| session.mode()).map(|mode| json!(mode))?,
        "record" => session.record(name, input.clone()).map(|()| true.into())?,
        "notices" => session.notices(Default::default()).wait()?.len().into(),
        // With a full path and nothing else set, this is one `posix_spawn` and one `waitpid`.
        "posix_spawn" => (!Command::new("/bin/sh").args(["-c", "true"]).status()?.success()).into(),
        other => return Err(format!("there is no job {other}").into()),
    })
}

fn main() -> Result<()> {
    let job: Job = serde_json::from_str(&fs::read_to_string(env::args().nth(1).ok_or("name a job's file")?)?)?;
    let workspace = Workspace::open(job.options.clone())?;
    let sessions = (0..job.threads).map(|_| new_session(&job, &workspace)).collect::<Result<Vec<_>>>()?;
    let gist = run(&job, &workspace, &sessions[0], &job.calls[0])?;
    for line in io::stdin().lines() {
        let (count, start) = (line?.parse::<usize>()?, Instant::now());
        let work = |session: &Session| {
            let calls = || job.calls.iter().cycle().take(count / job.threads / job.in_flight);
            let in_turn = async |_| {
                for (name, input) in calls() {
                    let result = session.call_tool(ToolCall::new(name, input.clone()).expect("an object"), None).await;
                    assert_eq!(length(&result.expect("a valid call")), gist);
                }
            };
            match job.in_flight {
                1 => calls()
                    .for_each(|call| assert_eq!(run(&job, &workspace, session, call).expect("a valid job"), gist)),
                more => drop(futures::executor::block_on(join_all((0..more).map(in_turn)))),
            }
        };
        thread::scope(|scope| {
            sessions[1..].iter().for_each(|session| drop(scope.spawn(|| work(session))));
            work(&sessions[0]);
        });
        writeln!(io::stdout(), "{}", json!([start.elapsed().as_secs_f64(), gist]))?;
    }
    Ok(workspace.close().wait()?)
}
