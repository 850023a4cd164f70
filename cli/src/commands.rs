//! Carries out one command in one session.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use agentcore::{
    Behavior, Error, ErrorKind, HostFunction, Object, Operation, Result, ServerState, Service, Session, SessionOptions,
    State, Step, ToolCall, Workspace, WorkspaceOptions,
};
use serde::Serialize;
use serde_json::{Value, json};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::arguments::{Call, Command, Options};
use crate::{show, sign_in};

pub struct Reply {
    pub json: Value,
    pub text: String,
    /// For stderr.
    pub notes: Vec<String>,
    pub is_yes: bool,
}

fn reply<T: Serialize>(result: &T, show: impl Fn(&T) -> String, is_yes: bool) -> Reply {
    Reply { json: json!(result), text: show(result), notes: Vec::new(), is_yes }
}

fn object(argument: &str) -> Result<Object> {
    let text = if argument == "-" {
        &io::read_to_string(io::stdin()).map_err(|error| Error::invalid_input(format!("stdin: {error}")))?
    } else {
        argument
    };
    agentcore::parse_json("the JSON argument", text)
}

fn tool_call(call: Call) -> Result<ToolCall> {
    ToolCall::new(call.tool, object(&call.input)?.into())
}

/// Hooks and servers run in sessions of their own, where Ctrl-C does not reach them, so it is passed on by cancelling.
fn wait<T: 'static>(mut operation: Operation<T>) -> Result<T> {
    let is_interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, is_interrupted.clone())
            .map_err(|error| Error::new(ErrorKind::Internal, error))?;
    }
    while !is_interrupted.load(Ordering::Relaxed) {
        if let Step::Done(result) = operation.step_within(Duration::from_millis(50)) {
            return result;
        }
    }
    Err(Error::new(ErrorKind::Closed, "interrupted"))
}

fn state_error(file: &Path, error: io::Error) -> Error {
    Error::invalid_input(format!("{}: {error}", file.display()))
}

fn read_state(file: &Path) -> Result<Option<String>> {
    match std::fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => Ok(Some(text.map_err(|error| state_error(file, error))?).filter(|text| !text.is_empty())),
    }
}

fn write_state(file: &Path, state: &str) -> io::Result<()> {
    let file = std::path::absolute(file)?;
    let mut fresh = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(&file))?;
    fresh.write_all(state.as_bytes())?;
    fresh.persist(file).map(drop).map_err(Into::into)
}

pub fn run(command: Command, options: &Options) -> Result<Reply> {
    let workspace = Workspace::open(WorkspaceOptions {
        cwd: options.cwd.clone(),
        trust: options.trust,
        approved: options.approved.clone(),
        home: options.home.clone(),
        managed_dir: options.managed_dir.clone(),
        add_dirs: options.add_dir.clone(),
        plugin_dirs: options.plugin_dir.clone(),
        approved_servers: options.approve_server.clone(),
        ..WorkspaceOptions::default()
    })?;
    let session = workspace.session(SessionOptions {
        mode: options.mode,
        state: options.state.as_deref().map(read_state).transpose()?.flatten(),
        // What it prints names these files, and it exits at once.
        output_dir: Some(std::env::temp_dir()),
        ..SessionOptions::default()
    })?;
    if options.yes {
        session.serve(Service::Approve, HostFunction::approver(|_| true));
    }
    let reply = answer(command, &workspace, &session);
    workspace.close().wait()?;
    if let Some(file) = &options.state {
        write_state(file, &session.save()?).map_err(|error| state_error(file, error))?;
    }
    reply
}

fn answer(command: Command, workspace: &Workspace, session: &Session) -> Result<Reply> {
    let decided =
        |decision: agentcore::Decision| reply(&decision, show::decision, decision.behavior == Behavior::Allow);
    Ok(match command {
        Command::List => reply(&workspace.inventory(), show::inventory, true),
        Command::Review => reply(&workspace.review()?, show::review, true),
        Command::Authorize(call) => decided(wait(session.authorize(tool_call(call)?))?),
        Command::Explain(call) => decided(session.explain(tool_call(call)?)?),
        Command::Emit { event, fields } => {
            let outcome = wait(session.emit(event, object(&fields)?))?;
            reply(
                &outcome,
                show::outcome,
                !outcome.blocked && !outcome.stopped && outcome.permission <= Some(Behavior::Allow),
            )
        }
        Command::Listing => {
            let text = session.skill_listing()?;
            reply(&json!({"text": text}), |_| text.clone(), true)
        }
        Command::Skill { name, args, by } => {
            reply(&wait(session.invoke_skill(&name, &args, by))?, |skill| skill.text.clone(), true)
        }
        Command::Tools => {
            let tools = wait(session.tools())?;
            let servers = workspace.inventory().servers.into_iter().filter(|server| server.state != State::Shadowed);
            let notes = servers
                .filter_map(|server| Some(format!("note: no tools from {}: {}", server.name, server.reason?)))
                .collect();
            Reply { notes, ..reply(&tools, |tools| show::tools(tools), true) }
        }
        Command::Call(call) => {
            let result = wait(session.call_tool(tool_call(call)?, None))?;
            reply(&result, show::tool_result, !result.error)
        }
        Command::Servers => {
            let servers = wait(session.connect_all())?;
            let is_well =
                servers.iter().all(|server| !matches!(server.state, ServerState::Failed | ServerState::NeedsAuth));
            reply(&servers, |servers| servers.iter().map(show::server).collect::<Vec<_>>().join("\n"), is_well)
        }
        Command::Login { server, paste } => {
            sign_in::prepare(session, paste);
            reply(&wait(session.login(&server))?, show::server, true)
        }
        Command::Logout { server } => reply(&wait(session.logout(&server))?, |_| format!("{server}: signed out"), true),
    })
}
